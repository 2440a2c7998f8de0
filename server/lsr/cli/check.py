"""`lsr check`."""

import argparse
import sys

from lsr.api import Cancel, Client, LsrError, Target
from lsr.api.files import read_body
from lsr.cli import asking, dialog
from lsr.cli.live import showing_tests
from lsr.cli.options import targets_from
from lsr.cli.printing import show_a_part, show_one, show_several
from lsr.cli.terminal import on_interrupt, say
from lsr.reports.checks import (
    is_of_one_function,
    nothing_to_check,
    report_of_all,
    report_of_check,
    report_of_one_among_several,
)
from lsr.reports.report import CommandReport

_STDIN = "-"


def run(options: argparse.Namespace) -> int:
    if not (options.targets or options.changed):
        raise LsrError(
            "There is nothing to check", "name a function, a file or a folder, or give --changed"
        )
    if options.changed and options.changed.endswith((".py", "/")):  # It is a path, as a hook adds.
        options.targets.append(options.changed)
        options.changed = "HEAD"
    options.targets = options.targets or ["."]
    targets = targets_from(options)
    if options.write and not options.body:
        raise LsrError("There is nothing to write", "give the statements with --body")
    may_ask = options.examples and not (options.json or options.body) and asking.is_possible()
    with Client(say) as client:
        is_one = is_of_one_function(client, targets, options.changed, has_a_body=bool(options.body))
        if may_ask:
            return _review_one(client, targets[0]) if is_one else _review(client, targets, options)
        body = _body_from(options.body) if options.body else None
        # A Ctrl-C only asks to stop, so that it cannot come between a write and its report.
        cancel = Cancel()
        with on_interrupt(cancel.set):
            if not is_one:
                return _check_several(client, targets, options, cancel)
            (target,) = targets
            with showing_tests():
                check = client.check(
                    target, body, cancel, write=options.write, examples=options.examples
                )
            report = report_of_check(check, target, was_to_write=options.write)
            return show_one(report, as_json=options.json)


def _review_one(client: Client, target: Target) -> int:
    return dialog.review_a_search(client.results(keeps_bodies=False), client.present(target))


def _review(client: Client, targets: list[Target], options: argparse.Namespace) -> int:
    results = client.results(keeps_bodies=False)  # A new body that waits is not under review.
    with showing_tests():
        ids, left_out = results.add_written(targets, changed=options.changed)
    for message in left_out:
        say(message)
    if not (ids or left_out):
        say(nothing_to_check(options.changed))
    status = dialog.review(results, ids) if ids else 0
    return max(status, int(bool(left_out)))


def _check_several(
    client: Client, targets: list[Target], options: argparse.Namespace, cancel: Cancel
) -> int:
    reports: list[CommandReport] = []
    checks = client.check_all(targets, cancel, changed=options.changed, examples=options.examples)
    while True:
        with showing_tests(reports):
            each = next(checks, None)
        if each is None:
            break
        reports.append(report_of_one_among_several(each))
        if each.status == "passed" and not options.json:
            show_a_part(reports[-1])
    whole = report_of_all(reports, options.changed)
    # Failures come last, where they do not scroll away.
    unshown = [report for report in reports if options.json or report.status != "passed"]
    return show_several(whole, unshown, as_json=options.json)


def _body_from(name: str) -> str:
    try:
        body = _bytes_from(name).decode("utf-8-sig")
    except OSError as error:
        raise LsrError(f"Cannot read {name} ({error.strerror})", "check the path") from None
    except UnicodeError:
        subject = "The body" if name == _STDIN else name
        raise LsrError(f"{subject} is not UTF-8", "save the body as UTF-8") from None
    if name == _STDIN and not body.strip():
        raise LsrError("No body came on standard input", "pipe its statements in")
    return body


def _bytes_from(name: str) -> bytes:
    if name == _STDIN:
        return read_body(sys.stdin.buffer)
    with open(name, "rb") as file:
        return read_body(file)
