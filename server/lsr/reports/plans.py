"""The reports of the work on several functions."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from lsr.api import FunctionResult, LsrError, Plan, PlanResult, Verdict
from lsr.reports.report import (
    CommandReport,
    fields_of_no_search,
    names_of,
    search_fields,
    worst_status,
)


def reports_of_plan(
    plan: Plan, result: PlanResult, kept: Sequence[CommandReport], *, writes: bool
) -> tuple[CommandReport, list[CommandReport]]:
    """Of the whole, and of each function. `kept` tells of those that were left out as passing."""
    whole = report_of_plan(result)
    if result.status == "stale":
        error = LsrError("The workspace kept changing", "run again once it has stopped")
        whole = replace(whole, status="error", message=str(error))
    elif writes:
        whole = _write(plan, whole)
    parts = [*kept, *(_report_of_function(each, whole) for each in result.functions)]
    if whole.status == "passed":
        whole = replace(whole, status=worst_status(parts))
    return whole, parts


def _write(plan: Plan, whole: CommandReport) -> CommandReport:
    try:
        paths = list(plan.texts())
        if paths:
            plan.write()
    except LsrError as error:
        return replace(whole, status="error", message=str(error))
    if paths:
        message = f"{whole.message} Written to {names_of(paths)}."
        return replace(whole, message=message, extra={**whole.extra, "written": True})
    if whole.status == "passed":
        return whole
    return replace(whole, message=f"{whole.message} Nothing was written.")


def report_of_plan(result: PlanResult) -> CommandReport:
    status: str = result.status
    message = result.message
    if result.status == "cancelled":
        is_done = all(each.status == "passed" for each in result.functions)
        status = "passed" if is_done else "failed"
        message = f"Interrupted. {message}"
    elif result.error and status != "stale":
        status = "error"
    choices = [asdict(choice) for choice in result.choices]
    extra = {"written": False, "choices": choices, **fields_of_no_search()}
    return CommandReport(status, Verdict(not_run=result.not_run), message, extra)


def _report_of_function(result: FunctionResult, whole: CommandReport) -> CommandReport:
    end = result.progress
    is_written = whole.extra["written"] and result.status == "passed"
    verdict = end.best.verdict if end.best else Verdict()
    extra = {"target": result.target, **search_fields(end), "written": is_written}
    return CommandReport(result.status, verdict, result.message, extra, end.warnings, result.review)
