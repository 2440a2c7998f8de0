"""`lsr generate`."""

import argparse
import contextlib
import functools
import os
import signal
import sys
from collections.abc import Iterator
from typing import Any

from lsr.api import Client, LsrError, Mode, Plan, Progress, Search, Target, Verdict
from lsr.cli import report
from lsr.cli.live import follow
from lsr.cli.options import targets_from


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
    fields = {**_fields(Progress("finished")), "written": False, "prompt": prompt}
    return report.one(report.Outcome("passed", Verdict(), "No search was made.", fields), True)


def _one(search: Search, options: argparse.Namespace) -> int:
    with _cancel_on_interrupt(search):
        follow((search.name, progress) for progress in search)
    result, target = search.wait(), search.target
    if result.status == "cancelled" and not result.progress.best:
        raise KeyboardInterrupt
    end, message, written = result.progress, result.message, False
    diff, patch = search.diff(), search.patch()
    verdict = end.best.verdict if end.best else Verdict()
    status = verdict.status if end.best else "failed"
    try:
        if verdict.is_pass and not end.verified:
            raise LsrError(message.removesuffix("."), "run again once it has stopped changing")
        if diff and options.write and end.verified:
            search.write()
            written, message = True, _with_place(message, target)
    except LsrError as error:
        status, verdict, message = "error", Verdict(), str(error)
    # Only now: output that lands in the workspace, through `tee` say, is a change to it.
    if not options.json:
        _show(diff, patch)
    outcome = report.Outcome(status, verdict, message, {**_fields(end), "written": written})
    return report.one(outcome, options.json, beside_a_diff=True)


def _with_place(message: str, target: Target) -> str:
    return f"{message.removesuffix('.')}; written to {os.path.relpath(target.path)}."


def _several(plan: Plan, options: argparse.Namespace) -> int:
    with _cancel_on_interrupt(plan):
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
        _show(diff, patch)
    outcomes = [
        report.Outcome(
            each.status,
            each.progress.best.verdict if each.progress.best else Verdict(),
            each.message,
            {
                "target": each.target,
                **_fields(each.progress),
                "written": written and each.status == "passed",
            },
        )
        for each in result.functions
    ]
    whole = report.Outcome(status, Verdict(not_run=result.not_run), message, {"written": written})
    return report.several(whole, outcomes, options.json, beside_a_diff=True)


def _fields(end: Progress) -> dict[str, Any]:
    return {
        "body": end.best.program.body if end.best else "",
        "imports": list(end.program.imports),
        "candidates": end.candidates,
        "tokens": end.tokens,
        "seconds": round(end.seconds, 3),
    }


def _show(diff: str, patch: bytes) -> None:
    if sys.stdout.isatty():
        sys.stdout.write(report.plain(diff.replace("\r\n", "\n")))
    else:
        sys.stdout.buffer.write(patch)
        sys.stdout.buffer.flush()


@contextlib.contextmanager
def _cancel_on_interrupt(work: Search | Plan) -> Iterator[None]:
    """Ctrl-C ends the search, and still gives the best program so far."""
    previous = signal.signal(signal.SIGINT, lambda *_: work.cancel())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
