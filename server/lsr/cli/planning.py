"""`lsr generate` for several functions: running the plan, choosing a fix, and writing."""

import argparse
import os
import shlex
from dataclasses import asdict, replace

from lsr.api import FunctionResult, LsrError, Plan, PlanResult, Verdict
from lsr.cli import dialog
from lsr.cli.live import follow
from lsr.cli.printing import show_several
from lsr.cli.report import CommandReport, fields_of_no_search, search_fields, worst_status
from lsr.cli.searching import show_diff
from lsr.cli.terminal import on_interrupt, say


def carry_out(plan: Plan, kept: list[CommandReport], options: argparse.Namespace) -> int:
    """`kept` tells of the functions that were left out because they pass. Gives the exit status."""
    result = _finish(plan)
    if dialog.is_possible() and not options.json:
        result = _settle_choices(plan, result)
    # Nothing may come between a write and its report.
    with on_interrupt(plan.cancel):
        diff = plan.diff()
        patch = plan.patch()
        whole = _report_of_plan(result)
        if result.status == "stale":
            error = LsrError("The workspace kept changing", "run again once it has stopped")
            whole = replace(whole, status="error", message=str(error))
        elif options.write:
            whole = _write(plan, whole)
        parts = kept + [_report_of_function(each, whole) for each in result.functions]
        if whole.status == "passed":
            whole = replace(whole, status=worst_status(parts))
        if not options.json:
            _show_choices(result)
            show_diff(diff, patch)
        return show_several(whole, parts, as_json=options.json, beside_a_diff=True)


def _finish(plan: Plan) -> PlanResult:
    with on_interrupt(plan.cancel):
        follow(((event.name, event.progress) for event in plan), names_each=True)
    result = plan.wait()
    if result.status == "cancelled" and not result.functions:
        raise KeyboardInterrupt
    return result


def _settle_choices(plan: Plan, result: PlanResult) -> PlanResult:
    while result.choices:
        target = _ask_which_to_fix(result)
        if target is None:
            break
        result = _finish(plan.choose(target))
    return result


def _ask_which_to_fix(result: PlanResult) -> str | None:
    for choice in result.choices:
        show_diff(choice.diff)
    say(result.message)
    targets = {str(number): choice.target for number, choice in enumerate(result.choices, 1)}
    fixes = {key: f"fix {target}" for key, target in targets.items()}
    try:
        return targets.get(dialog.ask({**fixes, "n": "neither"}))
    except EOFError:
        return None


def _show_choices(result: PlanResult) -> None:
    for choice in result.choices:
        command = f"lsr generate {shlex.quote(choice.target)} --fix"
        say(f"For a fix like this one, run `{command}`:\n{choice.diff}")


def _write(plan: Plan, whole: CommandReport) -> CommandReport:
    try:
        paths = list(plan.texts())
        if paths:
            plan.write()
    except LsrError as error:
        return replace(whole, status="error", message=str(error))
    if paths:
        names = ", ".join(os.path.relpath(path) for path in paths)
        message = f"{whole.message} Written to {names}."
        return replace(whole, message=message, extra={**whole.extra, "written": True})
    if whole.status == "passed":
        return whole
    return replace(whole, message=f"{whole.message} Nothing was written.")


def _report_of_plan(result: PlanResult) -> CommandReport:
    status: str = result.status
    message = result.message
    if result.status == "cancelled":
        is_done = all(each.status == "passed" for each in result.functions)
        status = "passed" if is_done else "failed"
        message = f"Interrupted. {message}"
    choices = [asdict(choice) for choice in result.choices]
    extra = {"written": False, "choices": choices, **fields_of_no_search()}
    return CommandReport(status, Verdict(not_run=result.not_run), message, extra)


def _report_of_function(result: FunctionResult, whole: CommandReport) -> CommandReport:
    end = result.progress
    is_written = whole.extra["written"] and result.status == "passed"
    verdict = end.best.verdict if end.best else Verdict()
    extra = {"target": result.target, **search_fields(end), "written": is_written}
    return CommandReport(result.status, verdict, result.message, extra, end.warnings, result.review)
