"""`lsr generate`. `planning.py` has the part for several functions."""

import argparse
import functools
from dataclasses import replace

from lsr.api import (
    Attempt,
    Client,
    LsrError,
    Mode,
    NoTestsError,
    Program,
    Progress,
    Search,
    Target,
    Verdict,
)
from lsr.api.files import saved_function
from lsr.cli import dialog
from lsr.cli.live import showing_tests
from lsr.cli.options import targets_from
from lsr.cli.planning import carry_out
from lsr.cli.printing import show_one, show_several
from lsr.cli.report import CommandReport, fields_of_no_search, search_fields, worst_status
from lsr.cli.searching import finish, save, show_diff
from lsr.cli.terminal import on_interrupt, plain, say


def run(options: argparse.Namespace) -> int:
    targets = targets_from(options)
    mode: Mode = "fix" if options.fix else "generate"
    say_once = functools.cache(say)
    with Client(say_once) as client:
        if options.show_prompt:
            return _show_prompt(client, targets, mode, as_json=options.json)
        kept = _bodies_to_keep(client, targets, options)
        targets = [target for target in targets if target not in kept]
        if not targets:
            return _show_kept(list(kept.values()), options)
        is_alone = len(options.targets) == 1 and not options.create
        if is_alone and client.is_one_function(targets[0]):
            search = client.generate(targets[0], mode=mode, seed=options.seed)
            return _generate_one(search, options)
        plan = client.plan(targets, mode=mode, create=options.create, seed=options.seed)
        return carry_out(plan, list(kept.values()), options)


def _show_prompt(client: Client, targets: list[Target], mode: Mode, *, as_json: bool) -> int:
    if len(targets) > 1 or not client.is_one_function(targets[0]):
        raise LsrError("A prompt belongs to one function", "name it as PATH::NAME")
    prompt = client.prompt(targets[0], mode=mode)
    if not as_json:
        print(plain(prompt), end="")
        return 0
    extra = {**fields_of_no_search(), "written": False, "prompt": prompt}
    return show_one(CommandReport("passed", Verdict(), "No search was made.", extra), as_json=True)


def _bodies_to_keep(
    client: Client, targets: list[Target], options: argparse.Namespace
) -> dict[Target, CommandReport]:
    """`--write` asks nobody, so it replaces only a body that is known to fail."""
    if not options.write or options.create:
        return {}
    kept = {}
    for name, target in zip(options.targets, targets, strict=True):
        if report := _report_if_kept(client, name, target):
            kept[target] = report
    return kept


def _report_if_kept(client: Client, name: str, target: Target) -> CommandReport | None:
    if not client.is_one_function(target):
        return None
    function = saved_function(target)
    if function.is_stub:
        return None
    try:
        with showing_tests():
            check = client.check(target)
    except NoTestsError:  # The search says that.
        return None
    verdict = check.verdict
    if verdict.failures or verdict.status not in ("passed", "unconfirmed"):
        return None
    end = Progress("finished", Attempt(Program(function.body), verdict))
    message = f"{check.message} Its body was left as it is."
    extra = {"target": name, **search_fields(end), "written": False}
    return CommandReport(verdict.status, verdict, message, extra, check.warnings)


def _show_kept(kept: list[CommandReport], options: argparse.Namespace) -> int:
    if len(options.targets) == 1:
        return show_one(kept[0], as_json=options.json, beside_a_diff=True)
    extra = {"written": False, **fields_of_no_search()}
    whole = CommandReport(worst_status(kept), Verdict(), "Nothing to write.", extra)
    return show_several(whole, kept, as_json=options.json, beside_a_diff=True)


def _generate_one(search: Search, options: argparse.Namespace) -> int:
    if dialog.is_possible() and not (options.json or options.write):
        return dialog.review(search)
    # Nothing may come between a write and its report.
    with on_interrupt(search.cancel):
        report = finish(search).report()
        diff = search.diff()
        patch = search.patch()
        if diff and options.write and report.status == "passed":
            report = _write(search, report)
        # Only now: output that lands in the workspace, through `tee` say, is a change to it.
        if not options.json:
            show_diff(diff, patch)
        return show_one(report, as_json=options.json, beside_a_diff=True)


def _write(search: Search, report: CommandReport) -> CommandReport:
    try:
        names = save(search)
    except LsrError as error:
        return CommandReport("error", Verdict(), str(error), report.extra)
    message = f"{report.message.removesuffix('.')}; written to {names}."
    return replace(report, message=message, extra={**report.extra, "written": True})
