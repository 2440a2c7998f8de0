"""A test as the session sees it, whichever runner it came from, and how its end is described."""

from __future__ import annotations

import doctest
import linecache
import reprlib
import traceback
import types
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol

from lsr_sandbox import guard, variables
from lsr_sandbox.messages import CaseRecord, Failure, Outcome
from lsr_sandbox.unpatched import os
from lsr_sandbox.watch import Flag, Tripwire, came_from_the_function, is_the_function, watch

LONGEST_MESSAGE = 500
_SKIPS = {"Skipped", "SkipTest", "XFailed"}
_STATELESS = (types.ModuleType, staticmethod, classmethod, str, bytes, int, float, bool, tuple)
_NOT_THE_PROJECT = ("<", os.path.dirname(doctest.__file__), os.path.dirname(__file__))
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 160
_brief.maxlist = _brief.maxtuple = _brief.maxdict = _brief.maxset = 20


@dataclass
class Ending:
    outcome: Outcome = "passed"
    error: BaseException | None = None
    message: str = ""
    compared: tuple[Any, Any] | None = None  # Actual, then expected.
    xfail: str | None = None  # The reason for which it is expected to fail, if it is.


def _only_listed(_following: Case | None) -> Ending:
    raise TypeError("This test is run by its own runner")


@dataclass
class Case:
    id: str
    key: str  # The id without parameters, which is the same in every collection.
    path: str
    line: int
    # Takes the case that runs next, so that shared fixtures can stay up.
    run: Callable[[Case | None], Ending] = _only_listed
    item: Any = None
    # Names of what it uses that lives on for the next test.
    shares: frozenset[str] = frozenset()
    is_context: bool = False
    examples: Any = None  # If it is the function's own docstring.


class Listener(Protocol):
    """What a runner tells while it collects."""

    def relative(self, path: str) -> str: ...

    def importing(self, path: str) -> None: ...

    def import_failed(self, path: str, error: BaseException) -> None: ...

    def file_skipped(self, path: str, reason: str) -> None: ...

    def setting_up(self, *, has_begun: bool) -> None: ...

    def serve(self, collected: list[Case], can_fork: bool = True) -> NoReturn: ...


def state_used_by(test: Any, owner: type | None) -> frozenset[str]:
    """The module's and the class's variables that a test function names."""
    names = getattr(getattr(test, "__code__", None), "co_names", ())
    own = getattr(test, "__globals__", {})
    scopes = [own, vars(owner) if owner else {}]
    # Another module's containers count too, under a dotted name.
    modules = (own[name] for name in names if type(own.get(name)) is types.ModuleType)
    dotted = (
        f"{module.__name__}.{name}"
        for module in modules
        for name in names
        if type(vars(module).get(name)) in (dict, list, set) and module.__name__ != "sys"
    )
    return frozenset(dotted) | {
        name
        for name in names
        for scope in scopes
        if name in scope and not (callable(scope[name]) or type(scope[name]) in _STATELESS)
    }


def cause_of(error: BaseException | None) -> Failure:
    """Where a failure or a skip arose, and what the sandbox withheld that may be behind it."""
    found: Failure = {"refusal": guard.refusal_behind(error)}
    if (names := variables.missed()) and found["refusal"] in ("", "env"):
        found = {"refusal": "env", "variables": names}
    if error is None:
        return found
    found["error"] = type(error).__name__
    for frame, line in traceback.walk_tb(error.__traceback__):
        path = frame.f_code.co_filename
        if not (path.startswith(_NOT_THE_PROJECT) or "site-packages" in path):
            found["origin"] = path, line, frame.f_code.co_name
    return found


def listed(cases: list[Case]) -> list[CaseRecord]:
    seen: Counter[str] = Counter()
    listing: list[CaseRecord] = []
    for number, case in enumerate(cases):
        seen[case.key] += 1
        entry = CaseRecord(id=case.id, key=case.key, path=case.path, line=case.line, number=number)
        entry["ordinal"] = seen[case.key]
        entry["shares"] = sorted(case.shares)
        listing.append({**entry, "is_context": case.is_context})
    return listing


def error_text(error: BaseException) -> str:
    try:
        text = str(error).strip()
    except Exception:
        text = ""
    if isinstance(error, AssertionError) and text.startswith("assert "):
        return text.partition("\n")[0][:LONGEST_MESSAGE]
    return f"{type(error).__name__}: {text}".rstrip(": ").partition("\n")[0][:LONGEST_MESSAGE]


def describe(case: Case, ending: Ending) -> CaseRecord:
    result: CaseRecord = {"outcome": ending.outcome, "message": ending.message[:LONGEST_MESSAGE]}
    error = ending.error
    if ending.xfail is not None:
        result["xfail"] = ending.xfail
    if case.examples:
        result["held"] = case.examples.held
    is_bodys = error is not None and came_from_the_function(error)
    if ending.outcome == "skipped" and (is_bodys or type(watch.raised).__name__ in _SKIPS):
        return {"outcome": "failed", "message": "The body skipped the test.", "called": True}
    # A shared fixture that met the tripwire fails later tests without being run again.
    result["called"] = watch.has(Flag.CALLED) or is_bodys or isinstance(error, Tripwire)
    if ending.outcome != "passed":
        result.update(cause_of(error))  # type: ignore[typeddict-item]
    if ending.outcome == "skipped" and not result["refusal"] and guard.has_tried_the_network():
        result["refusal"] = "network"
    if ending.outcome != "failed" or error is None:
        return result
    failures = getattr(error, "failures", None)
    error = failures[0] if isinstance(failures, list) and failures else error
    if isinstance(error, (doctest.DocTestFailure, doctest.UnexpectedException)):
        result["statement"] = error.example.source.strip()
        result["expected"] = error.example.want.strip()
        if isinstance(error, doctest.DocTestFailure):
            result["actual"] = error.got.strip()[:LONGEST_MESSAGE] or "None"
            if result["actual"] == result["expected"]:  # They differ only in white space.
                result["actual"] = repr(error.got)
                result["expected"] = repr(error.example.want)
            result["message"] = "{statement} gave {actual}, expected {expected}".format(**result)
            return result
        error = error.exc_info[1]
    else:
        result.update(_locate(case, error, ending.compared))
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_the_function(frame) and line:
            result["raised_on"] = line - watch.first_line
    result["message"] = result["message"] or error_text(error)
    result["raised"] = type(error).__name__ if "raised_on" in result else ""
    result["called"] |= "raised_on" in result
    result.update(cause_of(error))  # type: ignore[typeddict-item]
    return result


def _locate(case: Case, error: BaseException, compared: tuple[Any, Any] | None) -> CaseRecord:
    found: CaseRecord = {}
    for frame, line in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        if os.path.abspath(code.co_filename) == case.path and "line" not in found and line:
            found["line"] = line
            found["statement"] = linecache.getline(code.co_filename, line).strip()[:200]
        elif code.co_name == "assertEqual" and {"first", "second"} <= set(frame.f_locals):
            compared = frame.f_locals["first"], frame.f_locals["second"]
    if compared and isinstance(error, AssertionError):
        found["actual"], found["expected"] = map(_shown, compared)
    return found


def _shown(value: Any) -> str:
    try:
        return _brief.repr(value)[:LONGEST_MESSAGE]
    except Exception:
        return f"<{type(value).__name__}>"
