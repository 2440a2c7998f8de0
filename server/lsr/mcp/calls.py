"""One call of a tool: its work on a thread, its progress and its cancel."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lsr.api import Cancel, Progress, following_tests

T = TypeVar("T")
# It takes the seconds so far, and what is being done.
Tell = Callable[[float, str], Awaitable[None]]
_LOOKING_SECONDS = 0.25
# A client may give up on a call that is silent for long.
_LONGEST_SILENCE = 5.0


class Call:
    def __init__(self) -> None:
        self.cancel = Cancel()
        self.doing = "waiting for an earlier call"
        self._on_cancel: list[Callable[[], None]] = []

    def on_cancel(self, end: Callable[[], None]) -> None:
        """For work that has a cancel of its own."""
        self._on_cancel.append(end)
        if self.cancel.is_set():
            end()

    def follow(self, events: Iterable[tuple[str, Progress]]) -> None:
        for name, progress in events:
            best = f"; the best body {progress.best.verdict.summary()}" if progress.best else ""
            self.doing = f"{name}: {progress.phase}{best}" if name else progress.phase

    def end(self) -> None:
        self.cancel.set()
        for end in list(self._on_cancel):
            end()

    def do(self, work: Callable[["Call"], T]) -> T:
        self.cancel.raise_if_set()
        self.doing = "finding tests"
        with following_tests(self._note_tests):
            return work(self)

    def _note_tests(self, done: int, total: int) -> None:
        self.doing = f"running the project's tests: {done} of {total}"


class Lane:
    """Calls take turns on one lasting thread, since a sandbox ends with the one that made it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1)

    async def run(self, work: Callable[[Call], T], tell: Tell) -> T:
        call = Call()
        outcome = asyncio.wrap_future(self._thread.submit(call.do, work))
        began = time.monotonic()
        told_at = 0.0
        told = ""
        try:
            while not outcome.done():
                await asyncio.wait([outcome], timeout=_LOOKING_SECONDS)
                seconds = time.monotonic() - began
                if call.doing != told or seconds > told_at + _LONGEST_SILENCE:
                    told_at = seconds
                    told = call.doing
                    await tell(seconds, told)
            return outcome.result()
        except BaseException:
            outcome.cancel()
            call.end()
            raise

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
