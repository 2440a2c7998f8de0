"""The reports of `check`."""

import os
from collections.abc import Sequence

from lsr.api import Check, Client, FunctionCheck, LsrError, Target, Verdict
from lsr.reports.report import CommandReport, worded, worst_status


def is_of_one_function(
    client: Client, targets: Sequence[Target], changed: str | None, *, has_a_body: bool
) -> bool:
    """Otherwise it has a report for each function, and one for all."""
    is_one = len(targets) == 1 and not (changed or client.holds_functions(targets[0]))
    if has_a_body and not is_one:
        raise LsrError("A body belongs to one function", "name only that")
    return is_one


def report_of_check(check: Check, target: Target, *, was_to_write: bool) -> CommandReport:
    message = check.message
    if check.is_written:
        message = f"{message.removesuffix('.')}; written to {os.path.relpath(target.path)}."
    elif was_to_write and check.verdict.status == "unconfirmed" and not check.code:
        message += " Nothing was written."
    return _report_of(check, check.verdict.status, message)


def report_of_one_among_several(each: FunctionCheck) -> CommandReport:
    return _report_of(each.check, each.status, each.check.message, target=each.target)


def report_of_all(reports: Sequence[CommandReport], changed: str | None) -> CommandReport:
    passing = [report for report in reports if report.status == "passed"]
    functions = "function passes" if len(reports) == 1 else "functions pass"
    message = (
        f"{len(passing)} of {len(reports)} {functions}." if reports else nothing_to_check(changed)
    )
    extra = {"imports": [], "written": False}
    return CommandReport(worst_status(reports), Verdict(), message, extra)


def nothing_to_check(changed: str | None) -> str:
    if not changed:
        raise LsrError("There is no function to check there", "name code, and not its tests")
    return f"No function differs from {changed}."


def _report_of(check: Check, status: str, message: str, **more: str) -> CommandReport:
    extra = {"imports": list(check.imports), "written": check.is_written, **more}
    message = worded(message, check.code)
    return CommandReport(status, check.verdict, message, extra, check.warnings, check.review)
