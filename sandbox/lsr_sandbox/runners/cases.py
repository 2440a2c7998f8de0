"""A test as the session sees it, whichever runner it came from."""

from __future__ import annotations

import types
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, Protocol

from lsr_sandbox.messages import CaseRecord, Outcome

LONGEST_MESSAGE = 500
_STATELESS = (types.ModuleType, staticmethod, classmethod, str, bytes, int, float, bool, tuple)


class Comparison(NamedTuple):
    """The two sides of an assertion."""

    actual: Any
    expected: Any


@dataclass
class CaseEnding:
    outcome: Outcome = "passed"
    error: BaseException | None = None
    message: str = ""
    compared: Comparison | None = None
    xfail: str | None = None  # The reason for which it is expected to fail, if it is.


NO_RESULT = CaseEnding("failed", message="The test reported no result.")


def _only_listed(_following: Case | None) -> CaseEnding:
    raise TypeError("This test is run by its own runner")


@dataclass
class Case:
    id: str
    key: str  # The id without parameters, which is the same in every collection.
    path: str
    line: int
    # Takes the case that runs next, so that shared fixtures can stay up.
    run: Callable[[Case | None], CaseEnding] = _only_listed
    item: Any = None  # The runner's own object for it.
    # Names of what it uses that lives on for the next test.
    shares: frozenset[str] = frozenset()
    is_context: bool = False
    examples: Any = None  # If it is the function's own docstring.


class CollectionListener(Protocol):
    """What a runner tells the session."""

    def relative(self, path: str) -> str:
        """The path as it is spelled in a test's id."""

    def importing(self, path: str) -> None:
        """Each import has its own deadline, and is blamed if it hangs."""

    def import_failed(self, path: str, error: BaseException) -> None: ...

    def file_skipped(self, path: str, reason: str) -> None: ...

    def setting_up(self, *, has_begun: bool) -> None:
        """What many tests share, such as a database, may take longer than any one of them."""

    def serve(self, collected: list[Case], *, can_fork: bool = True) -> NoReturn:
        """Takes over once all are collected. It never returns, so the runner writes no reports."""


def state_used_by(test: Any, owner: type | None) -> frozenset[str]:
    """The module's and the class's variables that a test function names."""
    names = getattr(getattr(test, "__code__", None), "co_names", ())
    own = getattr(test, "__globals__", {})
    scopes = [own, vars(owner)] if owner else [own]
    used = set()
    for name in names:
        if any(name in scope and _is_state(scope[name]) for scope in scopes):
            used.add(name)
        if type(own.get(name)) is types.ModuleType:
            used |= _containers_in(own[name], names)
    return frozenset(used)


def _is_state(value: object) -> bool:
    return not callable(value) and type(value) not in _STATELESS


def _containers_in(module: types.ModuleType, names: tuple[str, ...]) -> set[str]:
    """Those of another module count too, under a dotted name."""
    found = (name for name in names if type(vars(module).get(name)) in (dict, list, set))
    return {f"{module.__name__}.{name}" for name in found if module.__name__ != "sys"}


def identity_of(case: Case) -> CaseRecord:
    return CaseRecord(id=case.id, key=case.key, path=case.path, line=case.line)


def listed(cases: list[Case]) -> list[CaseRecord]:
    seen: Counter[str] = Counter()
    listing = []
    for number, case in enumerate(cases):
        seen[case.key] += 1
        entry = identity_of(case)
        entry["number"] = number
        entry["ordinal"] = seen[case.key]
        entry["shares"] = sorted(case.shares)
        entry["is_context"] = case.is_context
        listing.append(entry)
    return listing


def error_text(error: BaseException) -> str:
    try:
        text = str(error).strip()
    except Exception:  # noqa: BLE001 - its `__str__` is the user's code
        text = ""
    is_assertion = isinstance(error, AssertionError) and text.startswith("assert ")
    if not is_assertion:
        text = f"{type(error).__name__}: {text}".rstrip(": ")
    first_line, _, _ = text.partition("\n")
    return first_line[:LONGEST_MESSAGE]
