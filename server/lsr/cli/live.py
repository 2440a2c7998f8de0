"""Showing a search as it goes: live in a terminal, a line per improvement elsewhere."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Sized

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.text import Text

from lsr.api import Progress, following_tests
from lsr.cli.terminal import plain, say

# A run that is over sooner needs no word, and a log gets a line only so often.
_QUIET_SECONDS = 2.0
_SECONDS_BETWEEN_LINES = 10.0


def follow(events: Iterable[tuple[str, Progress]], *, names_each: bool = False) -> None:
    """Shows the events, each with its function's name, on stderr."""
    console = Console(stderr=True)
    if console.is_terminal:
        _follow_live(events, console)
    else:
        _follow_in_lines(events, names_each=names_each)


def _follow_in_lines(events: Iterable[tuple[str, Progress]], *, names_each: bool) -> None:
    last_best = None
    with showing_tests():
        for name, event in events:
            best = event.best
            is_news = best != last_best and not event.is_stale
            if best and is_news and event.phase in ("searching", "confirming"):
                subject = f"the best body of {name}" if names_each else "the best body"
                say(f"{event.seconds:5.1f} s  {subject} {best.verdict.summary()}")
            last_best = best


def _follow_live(events: Iterable[tuple[str, Progress]], console: Console) -> None:
    spinner = Spinner("dots")

    def show_tests(done: int, total: int) -> None:
        spinner.update(text=Text(_of_tests(done, total)))

    live = Live(console=console, transient=True, redirect_stdout=False, refresh_per_second=4)
    with live, following_tests(show_tests):
        for name, event in events:
            status = _status(event)
            spinner.update(text=Text(f"{name}: {status}" if name else status))
            body = plain(event.program.body.rstrip())
            code = Syntax(body, "python", theme="ansi_dark", padding=(0, 4))
            live.update(Group(spinner, code), refresh=True)


@contextlib.contextmanager
def showing_tests(checked: Sized = ()) -> Iterator[None]:
    """How far a long run of the project's tests has come, and how many functions are `checked`."""
    console = Console(stderr=True)
    status = console.status("")
    due: float | None = None

    def show(done: int, total: int) -> None:
        nonlocal due
        now = time.monotonic()
        if due is None:
            due = now + _QUIET_SECONDS
        if now < due:
            return
        text = (f"{len(checked)} checked; " if len(checked) else "") + _of_tests(done, total)
        if console.is_terminal:
            status.update(text)
            status.start()
        else:
            due = now + _SECONDS_BETWEEN_LINES
            say(text)

    try:
        with following_tests(show):
            yield
    finally:
        status.stop()


def _of_tests(done: int, total: int) -> str:
    return f"running the project's tests: {done} of {total}"


def _status(progress: Progress) -> str:
    if progress.phase == "confirming":
        return "confirming with the whole suite"
    if progress.phase != "searching":
        return progress.phase
    tests = progress.best.verdict.summary() if progress.best else "not tested yet"
    return f"{tests} · {progress.candidates} tried · {progress.seconds_left:.0f} s left"
