"""The time by which budgets and pauses are measured. Tests put in a clock that they can set."""

import time


class Clock:
    def now(self) -> float:
        """In seconds, from an arbitrary start."""
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
