"""Reading pytest's items and reports."""

from __future__ import annotations

import unittest
from typing import Any

import pytest

from lsr_sandbox.cases import Ending
from lsr_sandbox.watch import watch


def real_ending(
    item: Any, call: Any, raised: Any, report: Any, compared: tuple[Any, Any] | None
) -> Ending | None:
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
        missing = getattr(error, "argname", "") if isinstance(error, LookupError) else ""
        return Ending(
            "failed", error, f"fixture {missing!r} not found" if missing else "", compared
        )
    if report.skipped:
        error = _first_skip(raised.value if raised else error)
        return Ending("skipped", error, str(error or "") or "Skipped.")
    return Ending("passed") if call.when == "call" else None


def _first_skip(error: BaseException | None) -> BaseException | None:
    """pytest puts a skip of its own in place of unittest's, whose traceback tells who skipped."""
    is_second = error is not None and isinstance(error.__context__, unittest.SkipTest)
    return error.__context__ if error and is_second else error


def _despite_the_mark(
    item: Any, phase: str, error: BaseException | None, compared: tuple[Any, Any] | None
) -> Ending | None:
    """The server decides whether such a test counts."""
    if isinstance(error, pytest.xfail.Exception) and "Unexpected" not in str(error):
        if phase != "call" or getattr(item, "_testcase", None) is None:
            return Ending("skipped", error, "Marked as expected to fail.")
        return Ending("failed", watch.raised or AssertionError(), "It fails.", xfail=str(error))
    options = getattr(item.get_closest_marker("xfail"), "kwargs", {})
    reason = f"{options.get('reason') or ''} {options.get('raises') or ''}".strip()
    if error and "Unexpected success" not in str(error):
        return Ending("failed", error, "", compared, reason)
    return Ending("passed", xfail=reason) if phase == "call" else None


def path_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def cause(error: BaseException) -> BaseException:
    wraps = type(error).__name__ in ("CollectError", "ConftestImportFailure")
    return error.__cause__ if wraps and error.__cause__ else error
