"""The one thread that uses the model, so that its context has one owner."""

import asyncio
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lsr.api import Cancel, Clock
from lsr.lsp.under_way import UnderWay

T = TypeVar("T")


class ModelThread:
    def __init__(self, unload: Callable[[], None], clock: Clock) -> None:
        # The setting of that name, as the latest use of the model had it.
        self.idle_unload = math.inf
        self._unload = unload
        self._clock = clock
        self._executor = ThreadPoolExecutor(1, "model")
        self._idle_since: float | None = None
        self._background = UnderWay()

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        self.interrupt_the_background()
        return self._submit(work)

    def run_in_the_background(self, work: Callable[[Cancel], T]) -> asyncio.Future[T]:
        """For what the user has not asked for. Its token is set by any other work."""
        cancel = self._background.token()
        return self._submit(lambda: work(cancel))

    def interrupt_the_background(self) -> None:
        self._background.stop()

    def _submit(self, work: Callable[[], T]) -> asyncio.Future[T]:
        def timed() -> T:
            self._idle_since = None
            try:
                return work()
            finally:
                self._idle_since = self._clock.now()

        return asyncio.wrap_future(self._executor.submit(timed))

    def unload_if_idle(self) -> None:
        idle_since = self._idle_since
        if idle_since is not None and self._clock.now() - idle_since > self.idle_unload:
            self._idle_since = None
            self._executor.submit(self._unload)
