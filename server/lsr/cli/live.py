"""Showing a search as it goes: live in a terminal, a line per improvement elsewhere."""

from collections.abc import Iterable

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.text import Text

from lsr.api import Progress
from lsr.cli.report import plain, say


def follow(name: str, events: Iterable[Progress]) -> None:
    """Shows the events on stderr."""
    console = Console(stderr=True)
    last = Progress("finding tests")
    if not console.is_terminal:
        for event in events:
            if (
                event.phase in ("searching", "confirming")
                and event.best
                and event.best != last.best
            ):
                say(f"{event.seconds:5.1f} s  the best body {event.best.verdict.summary()}")
            last = event
        return
    spinner = Spinner("dots")
    with Live(console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as live:
        for last in events:
            spinner.update(text=Text(f"{name}: {_status(last)}"))
            code = Syntax(
                plain(last.program.body.rstrip()), "python", theme="ansi_dark", padding=(0, 4)
            )
            live.update(Group(spinner, code), refresh=True)


def _status(progress: Progress) -> str:
    if progress.phase == "confirming":
        return "confirming with the whole suite"
    if progress.phase != "searching":
        return progress.phase
    tests = progress.best.verdict.summary() if progress.best else "not tested yet"
    return f"{tests} · {progress.candidates} tried · {progress.seconds_left:.0f} s left"
