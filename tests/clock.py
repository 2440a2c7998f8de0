"""A clock that stands still until a test moves it."""

from lsr.core.clock import Clock


class SetClock(Clock):
    def __init__(self):
        self.time = 0.0

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds
