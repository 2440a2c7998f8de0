"""A test as the session sees it, whichever runner it came from, and how its end is described."""

from __future__ import annotations

import doctest
import linecache
import os
import reprlib
import traceback
import types
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol

from lsr_sandbox import guard, variables
from lsr_sandbox.messages import Failure, Outcome, Result
from lsr_sandbox.watch import Flag, Tripwire, is_the_function, watch

LONGEST_MESSAGE = 500
_SKIPS = {"Skipped", "SkipTest", "XFailed"}
_STATELESS = (types.ModuleType, staticmethod, classmethod, str, bytes, int, float, bool, tuple)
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


@dataclass
class Case:
    id: str
    key: str  # The id without parameters, which is the same in every collection.
    path: str
    line: int
    # Takes the case that runs next, so that shared fixtures can stay up.
    run: Callable[[Case | None], Ending]
    item: Any = None
    # Names of what it uses that lives on for the next test.
    shares: frozenset[str] = frozenset()
    is_context: bool = False


class Listener(Protocol):
    """What a runner tells while it collects."""

    def relative(self, path: str) -> str: ...

    def importing(self, path: str) -> None: ...

    def import_failed(self, path: str, error: BaseException) -> None: ...

    def file_skipped(self, path: str, reason: str) -> None: ...

    def setting_up(self, has_begun: bool) -> None: ...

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
    """What the sandbox withheld that may be behind a failure or a skip."""
    refusal, names = guard.refusal_behind(error), variables.missed()
    if names and refusal in ("", "env"):
        return {"refusal": "env", "variables": names}
    return {"refusal": refusal}


def listed(cases: list[Case]) -> list[Result]:
    seen: Counter[str] = Counter()
    listing: list[Result] = []
    for number, case in enumerate(cases):
        seen[case.key] += 1
        entry = Result(id=case.id, key=case.key, path=case.path, line=case.line, number=number)
        entry["ordinal"], entry["shares"] = seen[case.key], sorted(case.shares)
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


def describe(case: Case, ending: Ending) -> Result:
    result: Result = {"outcome": ending.outcome, "message": ending.message[:LONGEST_MESSAGE]}
    error = ending.error
    if ending.xfail is not None:
        result["xfail"] = ending.xfail
    if ending.outcome == "skipped" and type(watch.raised).__name__ in _SKIPS:
        return {"outcome": "failed", "message": "The body skipped the test.", "called": True}
    # A shared fixture that met the tripwire fails later tests without being run again.
    result["called"] = watch.has(Flag.CALLED) or isinstance(error, Tripwire)
    if ending.outcome != "passed":
        result.update(cause_of(None))  # type: ignore[typeddict-item]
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
                result["actual"], result["expected"] = repr(error.got), repr(error.example.want)
            result["message"] = "{statement} gave {actual}, expected {expected}".format(**result)
            return result
        error = error.exc_info[1]
    else:
        result.update(_locate(case, error, ending.compared))
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_the_function(frame) and line:
            result["raised_on"] = line - watch.first_line
    result["message"] = result["message"] or error_text(error)
    result["raised"] = type(error).__name__ if error is watch.raised else ""
    result.update(cause_of(error))  # type: ignore[typeddict-item]
    return result


def _locate(case: Case, error: BaseException, compared: tuple[Any, Any] | None) -> Result:
    found: Result = {}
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
