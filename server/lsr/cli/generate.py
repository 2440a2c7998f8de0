"""`lsr generate`."""

import argparse
import contextlib
import functools
import os
import signal
import sys
from collections.abc import Iterator

from lsr.api import Client, LsrError, Search, Verdict
from lsr.cli import report
from lsr.cli.live import follow
from lsr.cli.options import target_from


def run(options: argparse.Namespace) -> int:
    target = target_from(options)
    with Client(functools.cache(report.say)) as client:
        search = client.generate(
            target, mode="fix" if options.fix else "generate", seed=options.seed
        )
        with _cancel_on_interrupt(search):
            follow(search.name, search)
        result = search.wait()
    if result.status == "cancelled" and not result.progress.best:
        raise KeyboardInterrupt
    end, message, diff = result.progress, result.message, search.diff()
    verdict = end.best.verdict if end.best else Verdict()
    status = verdict.status if end.best else "failed"
    try:
        if verdict.is_pass and not end.verified:
            raise LsrError(message.removesuffix("."), "run again once it has stopped changing")
        if diff and options.write and end.verified:
            search.write()
            where = os.path.relpath(target.path)
            message = f"{message.removesuffix('.')}; written to {where}."
    except LsrError as error:
        status, verdict, message = "error", Verdict(), str(error)
    # Only now: output that lands in the workspace, through `tee` say, is a change to it.
    if not options.json:
        sys.stdout.write(report.plain(diff.replace("\r\n", "\n")) if sys.stdout.isatty() else diff)
    return report.result(
        *(status, verdict, message, options.json),
        body=end.best.program.body if end.best else "",
        imports=list(end.program.imports),
        candidates=end.candidates,
        tokens=end.tokens,
        seconds=round(end.seconds, 3),
    )


@contextlib.contextmanager
def _cancel_on_interrupt(search: Search) -> Iterator[None]:
    """Ctrl-C ends the search, and still gives the best program so far."""
    previous = signal.signal(signal.SIGINT, lambda *_: search.cancel())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
