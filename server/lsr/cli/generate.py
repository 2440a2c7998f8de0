"""`lsr generate`."""

import argparse
import contextlib
import difflib
import os
import signal
import sys
import threading
from collections.abc import Iterator

from lsr.actions.engines import Engines
from lsr.actions.generate import Generation, outcome_message
from lsr.actions.lab import Lab
from lsr.actions.write import write
from lsr.cli import report
from lsr.cli.live import follow
from lsr.cli.options import job_from
from lsr.core.errors import LsrError
from lsr.core.protocols import Sampling
from lsr.core.verdict import Program, Verdict
from lsr.source.edit import edits_for
from lsr.source.function import Function
from lsr.source.text import apply_edits, split_lines


def run(options: argparse.Namespace) -> int:
    job = job_from(options)
    name = job.function().qualname
    with (
        contextlib.closing(Lab(report.say)) as lab,
        contextlib.closing(Engines(report.say)) as engines,
        _cancel_on_interrupt() as cancel,
    ):
        generation = Generation(
            lab, engines, "fix" if options.fix else "generate", Sampling(seed=options.seed)
        )
        end = follow(name, generation.run(job, cancel.is_set))
    verdict = end.best.verdict if end.best else Verdict()
    program = end.best.program if end.best else Program("")
    status, message = verdict.status if end.best else "failed", outcome_message(name, end)
    if end.best and generation.prepared:
        function = generation.prepared.suite.function
        is_change = program.body != function.body
        if is_change and not options.json:
            sys.stdout.write(diff(function, program, os.path.relpath(job.path)))
        if is_change and options.write and verdict.is_pass:
            try:
                write(job.path, function, program)
                message = f"{message.removesuffix('.')}; written to {os.path.relpath(job.path)}."
            except LsrError as error:
                status, verdict, message = "error", Verdict(), str(error)
    return report.result(
        *(status, verdict, message, options.json),
        body=program.body,
        imports=list(program.imports),
        candidates=end.candidates,
        tokens=end.tokens,
        seconds=round(end.seconds, 3),
    )


@contextlib.contextmanager
def _cancel_on_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C ends the search, and still gives the best program so far."""
    cancel = threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: cancel.set())
    try:
        yield cancel
    finally:
        signal.signal(signal.SIGINT, previous)


def diff(function: Function, program: Program, name: str) -> str:
    before = function.module.original
    after = apply_edits(before, edits_for(function, program))
    lines = difflib.unified_diff(split_lines(before), split_lines(after), name, name)
    return "".join(
        line if line[-1] in "\r\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
