"""`lsr check`."""

import argparse
import contextlib
from pathlib import Path

from lsr.actions.check import check
from lsr.actions.lab import Lab
from lsr.cli import report
from lsr.cli.options import job_from
from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.testing.workspace import read_source


def run(options: argparse.Namespace) -> int:
    job = job_from(options)
    program = Program(_read_body(Path(options.body))) if options.body else None
    with contextlib.closing(Lab(report.say)) as lab:
        verdict, message = check(job, lab, program)
    return report.result(verdict.status, verdict, message, options.json)


def _read_body(path: Path) -> str:
    try:
        return read_source(path).decode("utf-8-sig")
    except UnicodeError:
        raise LsrError(f"{path} is not UTF-8; save the body as UTF-8.") from None
