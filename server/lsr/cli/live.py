"""Showing a search as it goes: live in a terminal, a line per improvement elsewhere."""

from collections.abc import Iterable

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.text import Text

from lsr.api import Progress
from lsr.cli.report import plain, say


def follow(events: Iterable[tuple[str, Progress]], names_each: bool = False) -> None:
    """Shows the events, each with its function's name, on stderr."""
    console = Console(stderr=True)
    last = Progress("finding tests")
    if not console.is_terminal:
        for name, event in events:
            is_new = event.best != last.best and not event.is_stale
            if event.phase in ("searching", "confirming") and event.best and is_new:
                whose = f" of {name}" * names_each
                say(f"{event.seconds:5.1f} s  the best body{whose} {event.best.verdict.summary()}")
            last = event
        return
    spinner = Spinner("dots")
    with Live(console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as live:
        for name, last in events:
            spinner.update(text=Text(f"{name}: {_status(last)}".removeprefix(": ")))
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
