"""`lsr check`."""

import argparse
import contextlib
import os
import sys
import threading

from lsr.api import Cancel, Client, LsrError, Target, Verdict
from lsr.api.editing import LARGEST_SOURCE, refuse_if_large
from lsr.cli import dialog, report
from lsr.cli.live import showing_tests
from lsr.cli.options import targets_from
from lsr.cli.searching import on_interrupt


def run(options: argparse.Namespace) -> int:
    targets = targets_from(options)
    if options.body and len(targets) > 1:
        raise LsrError("A body belongs to one function", "name only that")
    if options.write and not options.body:
        raise LsrError("There is nothing to write", "give the statements with --body")
    body = _read_body(options.body) if options.body else None
    may_ask = options.examples and not (options.json or options.body) and dialog.is_possible()
    if len(targets) == 1 and may_ask:
        with Client(report.say) as client:
            return dialog.review(client.present(targets[0]))
    # A Ctrl-C only asks to stop, so that it cannot come between a write and its report.
    cancel = threading.Event()
    with on_interrupt(cancel.set), Client(report.say) as client:
        if len(targets) == 1:
            return report.one(
                _check(client, targets[0], body, options, cancel), as_json=options.json
            )
        outcomes = []
        for name, target in zip(options.targets, targets, strict=True):
            try:
                outcomes.append(_check(client, target, None, options, cancel))
            except LsrError as error:
                outcomes.append(report.of_error(error, generating=False))
            outcomes[-1].extra["target"] = name
        passed = sum(each.status == "passed" for each in outcomes)
        message = f"{passed} of {len(outcomes)} functions pass."
        whole = report.Outcome(report.worst_of(outcomes), Verdict(), message, {"written": False})
        return report.several(whole, outcomes, as_json=options.json)


def _check(
    client: Client,
    target: Target,
    body: str | None,
    options: argparse.Namespace,
    cancel: threading.Event,
) -> report.Outcome:
    with showing_tests():
        check = client.check(
            target, body, Cancel(cancel.is_set), write=options.write, examples=options.examples
        )
    message = report.worded(check.message, check.code)
    if check.is_written:
        message = f"{message.removesuffix('.')}; written to {os.path.relpath(target.path)}."
    elif options.write and check.verdict.status == "unconfirmed":
        message += " Nothing was written."
    extra = {"imports": list(check.imports), "written": check.is_written}
    return report.Outcome(
        check.verdict.status, check.verdict, message, extra, check.warnings, check.review
    )


def _read_body(name: str) -> str:
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
            data = file.read(LARGEST_SOURCE + 1)  # It may be a pipe that never ends.
    except OSError as error:
        raise LsrError(f"Cannot read {name} ({error.strerror})", "check the path") from None
    refuse_if_large("The body", len(data))
    try:
        body = data.decode("utf-8-sig")
    except UnicodeError:
        raise LsrError(
            f"{'The body' if name == '-' else name} is not UTF-8", "save the body as UTF-8"
        ) from None
    if name == "-" and not body.strip():
        raise LsrError("No body came on standard input", "pipe its statements in")
    return body
