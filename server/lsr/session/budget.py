"""A run's time, and what is left of its budget."""

import contextlib
import math
from collections.abc import Iterator

from lsr.core.clock import Clock


class Budget:
    """Time passes only while it is `running`, and costs nothing while it is `free`."""

    def __init__(self, clock: Clock, limit: float) -> None:
        self.limit = limit
        self._clock = clock
        self._earlier_seconds = 0.0
        self._running_since: float | None = None
        self._free_seconds = 0.0
        self._free_since: float | None = None
        self._cap = math.inf

    @property
    def seconds(self) -> float:
        since = self._running_since
        if since is None:
            return self._earlier_seconds
        return self._earlier_seconds + self._clock.now() - since

    @property
    def spent(self) -> float:
        free_since = self._free_since
        counted_until = self.seconds if free_since is None else free_since
        return counted_until - self._free_seconds

    @property
    def left(self) -> float:
        return max(0.0, self.limit - self.spent)

    @property
    def has_run_out(self) -> bool:
        is_free = self._free_since is not None
        return not is_free and (not self.left or self.spent > self._cap)

    def renew(self) -> None:
        self._free_seconds = self.seconds

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        self._running_since = self._clock.now()
        try:
            yield
        finally:
            seconds = self.seconds
            self._running_since = None
            self._earlier_seconds = seconds

    @contextlib.contextmanager
    def free(self) -> Iterator[None]:
        began = self.seconds
        self._free_since = began
        try:
            yield
        finally:
            self._free_seconds += self.seconds - began
            self._free_since = None

    @contextlib.contextmanager
    def at_most(self, seconds: float) -> Iterator[None]:
        """For this part of the work, it runs out after so many more."""
        self._cap = self.spent + seconds
        try:
            yield
        finally:
            self._cap = math.inf
