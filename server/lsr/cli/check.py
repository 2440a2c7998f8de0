"""`lsr check`."""

import argparse
from pathlib import Path

from lsr.api import Client, LsrError
from lsr.api.editing import read_source
from lsr.cli import report
from lsr.cli.options import target_from


def run(options: argparse.Namespace) -> int:
    target = target_from(options)
    body = _read_body(Path(options.body)) if options.body else None
    with Client(report.say) as client:
        check = client.check(target, body)
    message = report.worded(check.message, check.code)
    return report.result(check.verdict.status, check.verdict, message, options.json)


def _read_body(path: Path) -> str:
    try:
        return read_source(path).decode("utf-8-sig")
    except UnicodeError:
        raise LsrError(f"{path} is not UTF-8", "save the body as UTF-8") from None
