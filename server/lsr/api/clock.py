"""A run's time, and what is left of its budget."""

import contextlib
import time
from collections.abc import Iterator


class Clock:
    def __init__(self) -> None:
        self._before = self._free = 0.0
        self._since: float | None = None
        self._free_since: float | None = None

    @property
    def seconds(self) -> float:
        return self._before + (0 if self._since is None else time.monotonic() - self._since)

    @property
    def spent(self) -> float:
        """The seconds that count against the budget."""
        return (self.seconds if self._free_since is None else self._free_since) - self._free

    @property
    def is_free(self) -> bool:
        return self._free_since is not None

    def renew_budget(self) -> None:
        self._free = self.seconds

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        self._since = time.monotonic()
        try:
            yield
        finally:
            self._before, self._since = self.seconds, None

    @contextlib.contextmanager
    def free(self) -> Iterator[None]:
        """Time that passes, but costs no budget."""
        began = self._free_since = self.seconds
        try:
            yield
        finally:
            self._free, self._free_since = self._free + self.seconds - began, None
