"""The one thread that uses the model, so that its context has one owner."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class ModelThread:
    def __init__(self, unload: Callable[[], None]) -> None:
        self._unload = unload
        self.idle_unload = float("inf")
        self._executor = ThreadPoolExecutor(1, "model")
        self._last_used: float | None = None

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        def timed() -> T:
            self._last_used = None
            try:
                return work()
            finally:
                self._last_used = time.monotonic()

        return asyncio.wrap_future(self._executor.submit(timed))

    def unload_if_idle(self) -> None:
        if self._last_used is not None and time.monotonic() - self._last_used > self.idle_unload:
            self._last_used = None
            self._executor.submit(self._unload)
