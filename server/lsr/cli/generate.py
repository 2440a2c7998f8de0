"""`lsr generate`."""

import argparse
import functools
import os
from dataclasses import replace

from lsr.api import Client, LsrError, Mode, Plan, Progress, Search, Target, Verdict
from lsr.cli import dialog, report
from lsr.cli.live import follow
from lsr.cli.options import targets_from
from lsr.cli.searching import cancel_on_interrupt, fields, finish, save, show_diff


def run(options: argparse.Namespace) -> int:
    targets, mode = targets_from(options), _mode(options)
    with Client(functools.cache(report.say)) as client:
        if options.show_prompt:
            return _show_prompt(client, targets, mode, options.json)
        if len(targets) == 1 and not options.create and client.is_one_function(targets[0]):
            return _one(client.generate(targets[0], mode=mode, seed=options.seed), options)
        plan = client.plan(targets, mode=mode, create=options.create, seed=options.seed)
        return _several(plan, options)


def _mode(options: argparse.Namespace) -> Mode:
    return "fix" if options.fix else "generate"


def _show_prompt(client: Client, targets: list[Target], mode: Mode, as_json: bool) -> int:
    if len(targets) > 1 or not client.is_one_function(targets[0]):
        raise LsrError("A prompt belongs to one function", "name it as PATH::NAME")
    prompt = client.prompt(targets[0], mode=mode)
    if not as_json:
        print(report.plain(prompt), end="")
        return 0
    extra = {**fields(Progress("finished")), "written": False, "prompt": prompt}
    return report.one(report.Outcome("passed", Verdict(), "No search was made.", extra), True)


def _one(search: Search, options: argparse.Namespace) -> int:
    if dialog.is_possible() and not (options.json or options.write):
        return dialog.review(search)
    outcome, diff, patch = finish(search).outcome(), search.diff(), search.patch()
    if diff and options.write and outcome.status == "passed":
        try:
            message = f"{outcome.message.removesuffix('.')}; written to {save(search)}."
            outcome = replace(outcome, message=message, extra={**outcome.extra, "written": True})
        except LsrError as error:
            outcome = report.Outcome("error", Verdict(), str(error), outcome.extra)
    # Only now: output that lands in the workspace, through `tee` say, is a change to it.
    if not options.json:
        show_diff(diff, patch)
    return report.one(outcome, options.json, beside_a_diff=True)


def _several(plan: Plan, options: argparse.Namespace) -> int:
    with cancel_on_interrupt(plan):
        follow(((event.name, event.progress) for event in plan), names_each=True)
    result, diff, patch, written = plan.wait(), plan.diff(), plan.patch(), False
    if result.status == "cancelled" and not result.functions:
        raise KeyboardInterrupt
    status, message = "passed" if result.status == "passed" else "failed", result.message
    try:
        if result.status == "stale":
            raise LsrError("The workspace kept changing", "run again once it has stopped")
        if diff and options.write:
            plan.write()
            written = True
            message += f" Written to {', '.join(map(os.path.relpath, plan.texts()))}."
    except LsrError as error:
        status, message = "error", str(error)
    if not options.json:
        show_diff(diff, patch)
    outcomes = [
        report.Outcome(
            each.status,
            each.progress.best.verdict if each.progress.best else Verdict(),
            each.message,
            {
                "target": each.target,
                **fields(each.progress),
                "written": written and each.status == "passed",
            },
            each.progress.warnings,
            each.review,
        )
        for each in result.functions
    ]
    whole = report.Outcome(status, Verdict(not_run=result.not_run), message, {"written": written})
    return report.several(whole, outcomes, options.json, beside_a_diff=True)
