"""`lsr generate` for several functions: running the plan, choosing a fix, and writing."""

import argparse
import shlex
from collections.abc import Callable, Iterator

from lsr.api import Plan, PlanResult, Progress, Results
from lsr.cli import asking, dialog
from lsr.cli.live import follow
from lsr.cli.printing import show_several
from lsr.cli.searching import show_diff
from lsr.cli.terminal import on_interrupt, say
from lsr.reports.plans import report_of_plan, reports_of_plan
from lsr.reports.report import CommandReport


def carry_out(plan: Plan, kept: list[CommandReport], options: argparse.Namespace) -> int:
    """`kept` tells of the functions that were left out because they pass. Gives the exit status."""
    result = _finish(plan)
    if asking.is_possible() and not options.json:
        result = _settle_choices(plan, result)
    # Nothing may come between a write and its report.
    with on_interrupt(plan.cancel):
        diff = plan.diff()
        patch = plan.patch()
        whole, parts = reports_of_plan(plan, result, kept, writes=options.write)
        if not options.json:
            _show_choices(result)
            show_diff(diff, patch)
        return show_several(whole, parts, as_json=options.json, beside_a_diff=True)


def carry_out_and_review(plan: Plan, results: Results) -> int:
    """With a person at the terminal. Each body is kept as soon as it passes."""
    with results.following(plan) as ids:
        result = _settle_choices(plan, _finish(plan, on_event=results.states))
    whole = report_of_plan(result)
    say(whole.message)
    if not ids or result.choices:
        for each in ids:
            results.drop(each, answers=False)
        return whole.exit_status
    status = dialog.review(results, ids)
    all_pass = all(each.status == "passed" for each in result.functions)
    has_another_cause = result.error or (whole.exit_status and all_pass)
    return whole.exit_status if has_another_cause else status


def _finish(plan: Plan, on_event: Callable[[], object] = lambda: None) -> PlanResult:
    def events() -> Iterator[tuple[str, Progress]]:
        for event in plan:
            on_event()
            yield event.name, event.progress

    with on_interrupt(plan.cancel):
        follow(events(), names_each=True)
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
        return targets.get(asking.ask({**fixes, "n": "neither"}))
    except EOFError:
        return None


def _show_choices(result: PlanResult) -> None:
    for choice in result.choices:
        command = f"lsr generate {shlex.quote(choice.target)} --fix"
        say(f"For a fix like this one, run `{command}`:\n{choice.diff}")
