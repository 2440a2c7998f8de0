"""Reading pytest's items and reports."""

from __future__ import annotations

import unittest
from typing import Any

import pytest

from lsr_sandbox.inject.watch import watch
from lsr_sandbox.runners.cases import CaseEnding, Comparison


def real_ending(
    item: Any, call: Any, raised: Any, report: Any, compared: Comparison | None
) -> CaseEnding | None:
    """Of one phase of a test, whatever an xfail mark makes of it. None if the test goes on.

    `raised` is `call.excinfo` as it was before the report was made.
    """
    error = call.excinfo.value if call.excinfo else None
    is_marked = (
        hasattr(report, "wasxfail")
        or (isinstance(report.longrepr, str) and report.longrepr.startswith("[XPASS(strict)]"))
        or (report.failed and "Unexpected success" in str(error))
    )
    if is_marked:
        return _despite_the_mark(item, call.when, error, compared)
    if report.failed:
        return CaseEnding("failed", error, _about_a_missing_fixture(error), compared)
    if report.skipped:
        error = _first_skip(raised.value if raised else error)
        return CaseEnding("skipped", error, str(error or "") or "Skipped.")
    return CaseEnding("passed") if call.when == "call" else None


def comparison(operator: str, left: Any, right: Any) -> Comparison | None:
    return Comparison(actual=left, expected=right) if operator in ("==", "is") else None


def _about_a_missing_fixture(error: BaseException | None) -> str:
    name = getattr(error, "argname", "") if isinstance(error, LookupError) else ""
    return f"fixture {name!r} not found" if name else ""


def _first_skip(error: BaseException | None) -> BaseException | None:
    """pytest puts a skip of its own in place of unittest's, whose traceback tells who skipped."""
    if error and isinstance(error.__context__, unittest.SkipTest):
        return error.__context__
    return error


def _despite_the_mark(
    item: Any, phase: str, error: BaseException | None, compared: Comparison | None
) -> CaseEnding | None:
    """The server decides whether such a test counts."""
    if isinstance(error, pytest.xfail.Exception) and "Unexpected" not in str(error):
        if phase != "call" or getattr(item, "_testcase", None) is None:
            return CaseEnding("skipped", error, "Marked as expected to fail.")
        return CaseEnding("failed", watch.raised or AssertionError(), "It fails.", xfail=str(error))
    options = getattr(item.get_closest_marker("xfail"), "kwargs", {})
    reason = f"{options.get('reason') or ''} {options.get('raises') or ''}".strip()
    if error and "Unexpected success" not in str(error):
        return CaseEnding("failed", error, compared=compared, xfail=reason)
    return CaseEnding("passed", xfail=reason) if phase == "call" else None


def path_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def line_of(item: Any) -> int:
    _, from_zero, _ = item.location
    return int(from_zero or 0) + 1


def unwrapped(error: BaseException) -> BaseException:
    """pytest wraps the error of an import in one of its own."""
    wraps = type(error).__name__ in ("CollectError", "ConftestImportFailure")
    return error.__cause__ if wraps and error.__cause__ else error
