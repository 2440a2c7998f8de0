"""Describes how a test has ended, or why a file does not load."""

from __future__ import annotations

import linecache
import reprlib
import sys
import traceback
from typing import Any

from lsr_sandbox import places
from lsr_sandbox.confine import guard, variables
from lsr_sandbox.confine.refusals import refusal_behind
from lsr_sandbox.inject.watch import Flag, Tripwire, came_from_the_function, is_the_function, watch
from lsr_sandbox.messages import CaseRecord, Failure
from lsr_sandbox.observe.user_code import ignoring_its_errors
from lsr_sandbox.runners.cases import LONGEST_MESSAGE, Case, CaseEnding, Comparison, error_text
from lsr_sandbox.unpatched import os

_SKIPS = {"Skipped", "SkipTest", "XFailed"}
_LONGEST_STATEMENT = 200
_brief = reprlib.Repr()
vars(_brief).update(maxstring=160, maxother=160, maxlist=20, maxtuple=20, maxdict=20, maxset=20)


def load_failure(path: str, error: BaseException) -> Failure:
    return {"path": path, "message": error_text(error), **cause_of(error)}


def cause_of(error: BaseException | None) -> Failure:
    """Where a failure or a skip arose, and what the sandbox withheld that may be behind it."""
    cause: Failure = {"refusal": refusal_behind(error)}
    missed = variables.missed()
    if missed and cause["refusal"] in ("", "env"):
        cause = {"refusal": "env", "variables": missed}
    if error is None:
        return cause
    cause["error"] = type(error).__name__
    for frame, line in traceback.walk_tb(error.__traceback__):
        path = frame.f_code.co_filename
        if not (places.is_of_a_library(path) or path.startswith(places.PACKAGE_FOLDER)):
            cause["origin"] = (path, line, frame.f_code.co_name)
    return cause


def describe(case: Case, ending: CaseEnding) -> CaseRecord:
    error = ending.error
    is_the_bodys = error is not None and came_from_the_function(error)
    if ending.outcome == "skipped" and (is_the_bodys or type(watch.raised).__name__ in _SKIPS):
        return {"outcome": "failed", "message": "The body skipped the test.", "called": True}
    result: CaseRecord = {"outcome": ending.outcome, "message": ending.message[:LONGEST_MESSAGE]}
    # A shared fixture that met the tripwire fails later tests without being run again.
    result["called"] = watch.has(Flag.CALLED) or is_the_bodys or isinstance(error, Tripwire)
    if ending.xfail is not None:
        result["xfail"] = ending.xfail
    if case.examples:
        result["held"] = case.examples.held
    if ending.outcome == "passed":
        return result
    result = {**result, **cause_of(error)}
    if ending.outcome == "skipped" and not result["refusal"] and guard.has_tried_the_network():
        result["refusal"] = "network"
    if ending.outcome == "failed" and error is not None:
        return _with_evidence(result, case, _first_of(error), ending.compared)
    return result


def _first_of(error: BaseException) -> Any:
    """pytest can gather the failures of a doctest's examples in one error."""
    failures = getattr(error, "failures", None)
    return failures[0] if isinstance(failures, list) and failures else error


def _with_evidence(
    result: CaseRecord, case: Case, error: Any, compared: Comparison | None
) -> CaseRecord:
    if _is_doctests(error, "DocTestFailure"):
        return {**result, **_wrong_answer(error)}
    if _is_doctests(error, "UnexpectedException"):
        result["statement"] = error.example.source.strip()
        result["expected"] = error.example.want.strip()
        _, error, _ = error.exc_info
    else:
        result.update(_failed_statement(case, error, compared))
    result["message"] = result["message"] or error_text(error)
    result["raised"] = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_the_function(frame) and line:
            result["raised_on"] = line - watch.first_line
            result["raised"] = type(error).__name__
            result["called"] = True
    return {**result, **cause_of(error)}


def _is_doctests(error: object, class_name: str) -> bool:
    """It does not import doctest, which is slow and which most plain runs never need."""
    return isinstance(error, getattr(sys.modules.get("doctest"), class_name, ()))


def _wrong_answer(failure: Any) -> CaseRecord:
    statement = failure.example.source.strip()
    expected = failure.example.want.strip()
    actual = failure.got.strip()[:LONGEST_MESSAGE] or "None"
    if actual == expected:  # They differ only in white space.
        actual = repr(failure.got)
        expected = repr(failure.example.want)
    message = f"{statement} gave {actual}, expected {expected}"
    return {"statement": statement, "expected": expected, "actual": actual, "message": message}


def _failed_statement(case: Case, error: BaseException, compared: Comparison | None) -> CaseRecord:
    found: CaseRecord = {}
    for frame, line in traceback.walk_tb(error.__traceback__):
        path = frame.f_code.co_filename
        if os.path.abspath(path) == case.path and "line" not in found and line:
            found["line"] = line
            found["statement"] = linecache.getline(path, line).strip()[:_LONGEST_STATEMENT]
        elif frame.f_code.co_name == "assertEqual" and {"first", "second"} <= set(frame.f_locals):
            compared = Comparison(frame.f_locals["first"], frame.f_locals["second"])
    if compared and isinstance(error, AssertionError):
        found["actual"] = _shown(compared.actual)
        found["expected"] = _shown(compared.expected)
    return found


def _shown(value: Any) -> str:
    with ignoring_its_errors():
        return _brief.repr(value)[:LONGEST_MESSAGE]
    return f"<{type(value).__name__}>"
