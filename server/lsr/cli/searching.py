"""Running one function's search in the terminal, and what it ends in."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.text import Text

from lsr.api import LsrError, Result, Review, Search, Verdict
from lsr.cli.live import follow
from lsr.cli.report import CommandReport, search_fields, worded
from lsr.cli.terminal import on_interrupt, plain

# By how a line of a diff starts. The first that fits counts.
_STYLES = {"+++": "bold", "---": "bold", "@@": "cyan", "+": "green", "-": "red"}


@dataclass(frozen=True)
class ReviewedResult:
    result: Result
    review: Review
    # What ended the search, after it had found a body.
    error: LsrError | None = None

    def report(self) -> CommandReport:
        end = self.result.progress
        message = self.result.message
        verdict = end.best.verdict if end.best else Verdict()
        extra = {**search_fields(end), "written": False}
        if self.error:
            return CommandReport("error", verdict, message, extra)
        if verdict.is_pass and not end.verified:
            message = f"{message.removesuffix('.')}; run again once it has stopped changing."
            return CommandReport("error", Verdict(), message, extra)
        status = verdict.status if end.best else "failed"
        if self.result.status == "cancelled":
            message = f"Interrupted. {message}"
        return CommandReport(status, verdict, message, extra, end.warnings, self.review)


def finish(search: Search) -> ReviewedResult:
    with on_interrupt(search.cancel):
        try:
            follow((search.name, progress) for progress in search)
            result = search.wait()
        except LsrError as error:
            return _with_the_best_so_far(search, error)
        if result.status == "cancelled" and not result.progress.best:
            raise KeyboardInterrupt
        review = search.review() if result.status == "passed" else Review()
        return ReviewedResult(result, review)


def _with_the_best_so_far(search: Search, error: LsrError) -> ReviewedResult:
    end = search.progress()
    if end.best is None or end.is_stale or end.best.verdict.is_pass:
        raise error
    message = f"{worded(str(error), error.code)} The best body so far {end.best.verdict.summary()}."
    return ReviewedResult(Result("failed", message, end, is_repeat=False), Review(), error)


def save(search: Search) -> str:
    """The body and the answers' tests. Gives the files' names."""
    names = _names_of(search.texts())
    search.write()
    return names


def save_answers(search: Search) -> str:
    """Gives the files' names."""
    names = _names_of(search.answered_texts())
    search.write_answers()
    return names


def _names_of(paths: Iterable[Path]) -> str:
    return " and ".join(os.path.relpath(path) for path in paths)


def show_diff(diff: str, patch: bytes = b"") -> None:
    """A terminal gets the diff in colour, and a pipe gets the patch."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(patch)
        sys.stdout.buffer.flush()
        return
    console = Console(soft_wrap=True)
    *lines, _ = plain(diff.replace("\r\n", "\n")).split("\n")
    for line in lines:
        console.print(Text(line, _style_of(line)))


def _style_of(line: str) -> str:
    for start, style in _STYLES.items():
        if line.startswith(start):
            return style
    return ""
