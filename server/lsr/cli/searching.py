"""Running one function's search in the terminal, and showing its diff."""

import sys

from rich.console import Console
from rich.text import Text

from lsr.api import Search, Stopped
from lsr.cli.live import follow
from lsr.cli.terminal import on_interrupt, plain
from lsr.reports import searches
from lsr.reports.report import names_of
from lsr.reports.searches import ReviewedResult

# By how a line of a diff starts. The first that fits counts.
_STYLES = {"+++": "bold", "---": "bold", "@@": "cyan", "+": "green", "-": "red"}


def finish(search: Search) -> ReviewedResult:
    try:
        with on_interrupt(search.cancel):
            return searches.finish(search, follow)
    except Stopped:
        raise KeyboardInterrupt from None


def save_answers(search: Search) -> str:
    """Gives the files' names."""
    names = names_of(search.answered_texts())
    search.write_answers()
    return names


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
