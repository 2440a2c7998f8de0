"""Running one function's search in the terminal, and what it ends in."""

import contextlib
import dataclasses
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.text import Text

from lsr.api import Progress, Result, Review, Search, Verdict
from lsr.cli import report
from lsr.cli.live import follow

_COLOURS = {"+++": "bold", "---": "bold", "@@": "cyan", "+": "green", "-": "red"}


@dataclasses.dataclass(frozen=True)
class Ending:
    result: Result
    review: Review

    def outcome(self) -> report.Outcome:
        end = self.result.progress
        message = self.result.message
        verdict = end.best.verdict if end.best else Verdict()
        extra = {**fields(end), "written": False}
        if verdict.is_pass and not end.verified:
            message = f"{message.removesuffix('.')}; run again once it has stopped changing."
            return report.Outcome("error", Verdict(), message, extra)
        status = verdict.status if end.best else "failed"
        if self.result.status == "cancelled":
            message = f"Interrupted. {message}"
        return report.Outcome(status, verdict, message, extra, end.warnings, self.review)


def finish(search: Search) -> Ending:
    with on_interrupt(search.cancel):
        follow((search.name, progress) for progress in search)
        result = search.wait()
        if result.status == "cancelled" and not result.progress.best:
            raise KeyboardInterrupt
        return Ending(result, search.review() if result.status == "passed" else Review())


def save(search: Search, *, with_body: bool = True) -> str:
    """Gives the files' names."""
    names = " and ".join(
        map(os.path.relpath, search.texts() if with_body else search.answered_texts())
    )
    search.write() if with_body else search.write_answers()
    return names


def fields(end: Progress) -> dict[str, Any]:
    return {
        "body": end.best.program.body if end.best else "",
        "imports": list(end.program.imports),
        "candidates": end.candidates,
        "tokens": end.tokens,
        "seconds": round(end.seconds, 3),
    }


def show_diff(diff: str, patch: bytes) -> None:
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(patch)
        sys.stdout.buffer.flush()
        return
    console = Console(soft_wrap=True)
    for line in report.plain(diff.replace("\r\n", "\n")).split("\n")[:-1]:
        console.print(Text(line, next((c for s, c in _COLOURS.items() if line.startswith(s)), "")))


@contextlib.contextmanager
def on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C does this, and raises nothing: a search ends, and still gives its best so far."""
    previous = signal.signal(signal.SIGINT, lambda *_: action())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
