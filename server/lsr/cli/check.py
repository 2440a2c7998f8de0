"""`lsr check`."""

import argparse
import os
import sys
from pathlib import Path

from lsr.api import Client, LsrError, Target, Verdict
from lsr.api.editing import LARGEST_SOURCE, read_source, refuse_if_large
from lsr.cli import dialog, report
from lsr.cli.options import targets_from


def run(options: argparse.Namespace) -> int:
    targets = targets_from(options)
    if options.body and len(targets) > 1:
        raise LsrError("A body belongs to one function", "name only that")
    if options.write and not options.body:
        raise LsrError("There is nothing to write", "give the statements with --body")
    body = _read_body(options.body) if options.body else None
    with Client(report.say) as client:
        may_ask = options.examples and not (options.json or options.body) and dialog.is_possible()
        if len(targets) == 1 and may_ask:
            return dialog.review(client.present(targets[0]))
        if len(targets) == 1:
            return report.one(_check(client, targets[0], body, options), options.json)
        outcomes = []
        for name, target in zip(options.targets, targets, strict=True):
            try:
                outcomes.append(_check(client, target, None, options))
            except LsrError as error:
                outcomes.append(report.of_error(error, generating=False))
            outcomes[-1].extra["target"] = name
    passed = sum(each.status == "passed" for each in outcomes)
    status = "passed" if passed == len(outcomes) else "failed"
    if any(each.status == "error" for each in outcomes):
        status = "error"
    message = f"{passed} of {len(outcomes)} functions pass."
    whole = report.Outcome(status, Verdict(), message, {"written": False})
    return report.several(whole, outcomes, options.json)


def _check(
    client: Client, target: Target, body: str | None, options: argparse.Namespace
) -> report.Outcome:
    check = client.check(target, body, write=options.write, examples=options.examples)
    message = report.worded(check.message, check.code)
    if check.is_written:
        message = f"{message.removesuffix('.')}; written to {os.path.relpath(target.path)}."
    extra = {"imports": list(check.imports), "written": check.is_written}
    return report.Outcome(
        check.verdict.status, check.verdict, message, extra, check.warnings, check.review
    )


def _read_body(name: str) -> str:
    data = sys.stdin.buffer.read(LARGEST_SOURCE + 1) if name == "-" else read_source(Path(name))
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
