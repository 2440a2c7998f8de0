"""`lsr check`."""

import argparse
import os
import sys
from dataclasses import replace

from lsr.api import Cancel, Client, LsrError, Target, Verdict
from lsr.api.files import read_body
from lsr.cli import dialog
from lsr.cli.live import showing_tests
from lsr.cli.options import targets_from
from lsr.cli.printing import show_one, show_several
from lsr.cli.report import CommandReport, report_of_failure, status_of, worded, worst_status
from lsr.cli.terminal import on_interrupt, say

_STDIN = "-"


def run(options: argparse.Namespace) -> int:
    targets = targets_from(options)
    if options.body and len(targets) > 1:
        raise LsrError("A body belongs to one function", "name only that")
    if options.write and not options.body:
        raise LsrError("There is nothing to write", "give the statements with --body")
    body = _body_from(options.body) if options.body else None
    may_ask = options.examples and not (options.json or options.body) and dialog.is_possible()
    if len(targets) == 1 and may_ask:
        with Client(say) as client:
            return dialog.review(client.present(targets[0]))
    # A Ctrl-C only asks to stop, so that it cannot come between a write and its report.
    cancel = Cancel()
    with on_interrupt(cancel.set), Client(say) as client:
        if len(targets) > 1:
            return _check_several(client, targets, options, cancel)
        report = _check(client, targets[0], body, options, cancel)
        return show_one(report, as_json=options.json)


def _check_several(
    client: Client, targets: list[Target], options: argparse.Namespace, cancel: Cancel
) -> int:
    reports = []
    for name, target in zip(options.targets, targets, strict=True):
        try:
            report = _check(client, target, None, options, cancel)
        except LsrError as error:
            report = report_of_failure(status_of(error), worded(str(error), error.code), "check")
        reports.append(replace(report, extra={**report.extra, "target": name}))
    passing = [report for report in reports if report.status == "passed"]
    message = f"{len(passing)} of {len(reports)} functions pass."
    whole = CommandReport(worst_status(reports), Verdict(), message, {"written": False})
    return show_several(whole, reports, as_json=options.json)


def _check(
    client: Client, target: Target, body: str | None, options: argparse.Namespace, cancel: Cancel
) -> CommandReport:
    with showing_tests():
        check = client.check(target, body, cancel, write=options.write, examples=options.examples)
    verdict = check.verdict
    message = worded(check.message, check.code)
    if check.is_written:
        message = f"{message.removesuffix('.')}; written to {os.path.relpath(target.path)}."
    elif options.write and verdict.status == "unconfirmed":
        message += " Nothing was written."
    extra = {"imports": list(check.imports), "written": check.is_written}
    return CommandReport(verdict.status, verdict, message, extra, check.warnings, check.review)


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
