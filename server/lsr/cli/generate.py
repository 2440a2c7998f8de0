"""`lsr generate`."""

import argparse
import contextlib
import functools
import os
import shlex
from dataclasses import asdict, replace

from lsr.api import (
    Attempt,
    Client,
    FunctionResult,
    LsrError,
    Mode,
    NoTestsError,
    Plan,
    PlanResult,
    Program,
    Progress,
    Search,
    Target,
    Verdict,
)
from lsr.api.editing import function_of
from lsr.cli import dialog, report
from lsr.cli.live import follow, showing_tests
from lsr.cli.options import targets_from
from lsr.cli.searching import fields, finish, on_interrupt, save, show_diff


def run(options: argparse.Namespace) -> int:
    targets = targets_from(options)
    mode = _mode(options)
    with Client(functools.cache(report.say)) as client:
        if options.show_prompt:
            return _show_prompt(client, targets, mode, as_json=options.json)
        kept = _passing_already(client, targets, options)
        targets = [target for target in targets if target not in kept]
        if not targets:
            return _report_kept(list(kept.values()), options)
        is_alone = len(options.targets) == 1 and not options.create
        if is_alone and client.is_one_function(targets[0]):
            return _one(client.generate(targets[0], mode=mode, seed=options.seed), options)
        plan = client.plan(targets, mode=mode, create=options.create, seed=options.seed)
        return _several(plan, list(kept.values()), options)


def _passing_already(
    client: Client, targets: list[Target], options: argparse.Namespace
) -> dict[Target, report.Outcome]:
    """`--write` asks nobody, so it replaces only a body that is known to fail."""
    kept = {}
    for name, target in zip(options.targets, targets, strict=True):
        if not options.write or options.create or not client.is_one_function(target):
            continue
        function = function_of(target, {})
        if function.is_stub:
            continue
        with showing_tests(), contextlib.suppress(NoTestsError):  # The search says that.
            check = client.check(target)
            if check.verdict.status in ("passed", "unconfirmed") and not check.verdict.failures:
                end = Progress("finished", Attempt(Program(function.body), check.verdict))
                message = f"{check.message} Its body was left as it is."
                extra = {"target": name, **fields(end), "written": False}
                kept[target] = report.Outcome(
                    check.verdict.status, check.verdict, message, extra, check.warnings
                )
    return kept


def _report_kept(kept: list[report.Outcome], options: argparse.Namespace) -> int:
    if len(options.targets) == 1:
        return report.one(kept[0], as_json=options.json, beside_a_diff=True)
    whole = report.Outcome(
        report.worst_of(kept), Verdict(), "Nothing to write.", {"written": False}
    )
    return report.several(whole, kept, as_json=options.json, beside_a_diff=True)


def _mode(options: argparse.Namespace) -> Mode:
    return "fix" if options.fix else "generate"


def _show_prompt(client: Client, targets: list[Target], mode: Mode, *, as_json: bool) -> int:
    if len(targets) > 1 or not client.is_one_function(targets[0]):
        raise LsrError("A prompt belongs to one function", "name it as PATH::NAME")
    prompt = client.prompt(targets[0], mode=mode)
    if not as_json:
        print(report.plain(prompt), end="")
        return 0
    extra = {**fields(Progress("finished")), "written": False, "prompt": prompt}
    return report.one(
        report.Outcome("passed", Verdict(), "No search was made.", extra), as_json=True
    )


def _one(search: Search, options: argparse.Namespace) -> int:
    if dialog.is_possible() and not (options.json or options.write):
        return dialog.review(search)
    # Nothing may come between a write and its report.
    with on_interrupt(search.cancel):
        outcome = finish(search).outcome()
        diff = search.diff()
        patch = search.patch()
        if diff and options.write and outcome.status == "passed":
            try:
                message = f"{outcome.message.removesuffix('.')}; written to {save(search)}."
                extra = {**outcome.extra, "written": True}
                outcome = replace(outcome, message=message, extra=extra)
            except LsrError as error:
                outcome = report.Outcome("error", Verdict(), str(error), outcome.extra)
        # Only now: output that lands in the workspace, through `tee` say, is a change to it.
        if not options.json:
            show_diff(diff, patch)
        return report.one(outcome, as_json=options.json, beside_a_diff=True)


def _several(plan: Plan, kept: list[report.Outcome], options: argparse.Namespace) -> int:
    result = _finish(plan)
    while result.choices and dialog.is_possible() and not options.json and _choose(plan, result):
        result = _finish(plan)
    with on_interrupt(plan.cancel):
        diff = plan.diff()
        patch = plan.patch()
        whole = _write(plan, result, is_asked=options.write)
        outcomes = [*kept, *(_outcome_of(each, whole) for each in result.functions)]
        if whole.status == "passed":
            whole = replace(whole, status=report.worst_of(outcomes))
        if not options.json:
            _show_choices(result)
            show_diff(diff, patch)
        return report.several(whole, outcomes, as_json=options.json, beside_a_diff=True)


def _finish(plan: Plan) -> PlanResult:
    with on_interrupt(plan.cancel):
        follow(((event.name, event.progress) for event in plan), names_each=True)
    result = plan.wait()
    if result.status == "cancelled" and not result.functions:
        raise KeyboardInterrupt
    return result


def _show_choices(result: PlanResult) -> None:
    for choice in result.choices:
        command = f"lsr generate {shlex.quote(choice.target)} --fix"
        report.say(f"For a fix like this one, run `{command}`:\n{choice.diff}")


def _choose(plan: Plan, result: PlanResult) -> bool:
    by_key = {str(number): each for number, each in enumerate(result.choices, 1)}
    for choice in result.choices:
        show_diff(choice.diff, b"")
    report.say(result.message)
    with contextlib.suppress(EOFError):
        key = dialog.ask({**{key: f"fix {by_key[key].target}" for key in by_key}, "n": "neither"})
        if key in by_key:
            plan.choose(by_key[key].target)
            return True
    return False


def _write(plan: Plan, result: PlanResult, *, is_asked: bool) -> report.Outcome:
    status: str = result.status
    message = result.message
    written = False
    if result.status == "cancelled":
        is_done = all(each.status == "passed" for each in result.functions)
        status = "passed" if is_done else "failed"
        message = f"Interrupted. {message}"
    try:
        if result.status == "stale":
            raise LsrError("The workspace kept changing", "run again once it has stopped")
        if is_asked and plan.texts():
            plan.write()
            written = True
            message += f" Written to {', '.join(map(os.path.relpath, plan.texts()))}."
        elif is_asked and status != "passed":
            message += " Nothing was written."
    except LsrError as error:
        status = "error"
        message = str(error)
    extra = {"written": written, "choices": [asdict(each) for each in result.choices]}
    return report.Outcome(status, Verdict(not_run=result.not_run), message, extra)


def _outcome_of(result: FunctionResult, whole: report.Outcome) -> report.Outcome:
    end = result.progress
    is_written = whole.extra["written"] and result.status == "passed"
    verdict = end.best.verdict if end.best else Verdict()
    extra = {"target": result.target, **fields(end), "written": is_written}
    return report.Outcome(
        result.status, verdict, result.message, extra, end.warnings, result.review
    )
