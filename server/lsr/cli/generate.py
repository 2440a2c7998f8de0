"""`lsr generate`. `planning.py` has the part for several functions."""

import argparse
import functools

from lsr.api import (
    Client,
    LsrError,
    Mode,
    Search,
    Target,
    Verdict,
)
from lsr.cli import asking, dialog
from lsr.cli.live import showing_tests
from lsr.cli.options import targets_from
from lsr.cli.planning import carry_out, carry_out_and_review
from lsr.cli.printing import show_one, show_several
from lsr.cli.searching import finish, show_diff
from lsr.cli.terminal import on_interrupt, plain, say
from lsr.reports.report import CommandReport, fields_of_no_search, worst_status
from lsr.reports.searches import report_if_kept, written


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
        may_ask = asking.is_possible() and not (options.json or options.write)
        is_alone = len(options.targets) == 1 and not options.create
        if is_alone and client.is_one_function(targets[0]):
            search = client.generate(targets[0], mode=mode, seed=options.seed)
            if may_ask:
                return dialog.review_a_search(client.results(), search)
            return _generate_one(search, options)
        plan = client.plan(targets, mode=mode, create=options.create, seed=options.seed)
        if may_ask:
            return carry_out_and_review(plan, client.results())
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
    if not options.write or options.create:
        return {}
    kept = {}
    for name, target in zip(options.targets, targets, strict=True):
        with showing_tests():
            report = report_if_kept(client, name, target)
        if report:
            kept[target] = report
    return kept


def _show_kept(kept: list[CommandReport], options: argparse.Namespace) -> int:
    if len(options.targets) == 1:
        return show_one(kept[0], as_json=options.json, beside_a_diff=True)
    extra = {"written": False, **fields_of_no_search()}
    whole = CommandReport(worst_status(kept), Verdict(), "Nothing to write.", extra)
    return show_several(whole, kept, as_json=options.json, beside_a_diff=True)


def _generate_one(search: Search, options: argparse.Namespace) -> int:
    # Nothing may come between a write and its report.
    with on_interrupt(search.cancel):
        report = finish(search).report()
        diff = search.diff()
        patch = search.patch()
        if options.write:
            report = written(search, report)
        # Only now: output that lands in the workspace, through `tee` say, is a change to it.
        if not options.json:
            show_diff(diff, patch)
        return show_one(report, as_json=options.json, beside_a_diff=True)
