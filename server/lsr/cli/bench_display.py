"""How far a benchmark has got: a line for each run, and in a terminal the run under way."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.live import Live
from rich.text import Text

from lsr.api import Progress
from lsr.bench.results import RunRecord
from lsr.cli.terminal import plain, say


class BenchDisplay:
    def __init__(self, total: int | None) -> None:
        self._total = total
        self._began = time.monotonic()
        self._runs = 0

    @contextlib.contextmanager
    def running(self, number: int, name: str) -> Iterator[Callable[[Progress], None]]:
        console = Console(stderr=True)
        if not console.is_terminal:
            yield lambda _: None
            return

        def show(progress: Progress) -> None:
            best = f"; the best {progress.best.verdict.summary()}" if progress.best else ""
            state = (
                f"{progress.phase}, {progress.seconds:.0f} s, {progress.candidates} bodies{best}"
            )
            live.update(Text(plain(f"{self._place(number)} {name}: {state}")), refresh=True)

        with Live(console=console, transient=True, auto_refresh=False) as live:
            yield show

    def tell_of(self, number: int, record: RunRecord) -> None:
        self._runs += 1
        line = f"{self._place(number)} {record.task} {record.strategy}: {_outcome_of(record)}"
        line += f", {record.seconds:.1f} s"
        if self._total and number < self._total:
            usual = (time.monotonic() - self._began) / self._runs
            line += f"; about {usual * (self._total - number) / 60:.0f} min left"
        say(line)

    def _place(self, number: int) -> str:
        return f"[{number}/{self._total or '?'}]"


def _outcome_of(record: RunRecord) -> str:
    if record.error:
        return record.error
    if record.hidden:
        return "hidden"
    return "public" if record.public else "failed"
