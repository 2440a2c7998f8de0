"""Sharing the CPU: llama.cpp's threads spin while they wait for one that has lost its core."""

import time
from collections.abc import Callable
from typing import NamedTuple

import psutil

from lsr.model.local.cores import allowed_cpus

# Systems count CPU time in ticks of up to 16 ms.
_WINDOW_SECONDS = 0.2
_LONGEST_WAIT = 4.0


class Reading(NamedTuple):
    """Running totals, in seconds."""

    wall: float
    ours: float
    idle: float


def reader() -> Callable[[], Reading]:
    cpus = set(allowed_cpus())

    def read() -> Reading:
        times = psutil.cpu_times(percpu=True)
        # A container may list only its own CPUs, under other numbers.
        ours = times if len(times) <= len(cpus) else [t for n, t in enumerate(times) if n in cpus]
        idle = sum(each.idle + getattr(each, "iowait", 0) for each in ours)
        return Reading(time.perf_counter(), time.process_time(), idle)

    return read


class Governor:
    """Keeps to as many threads as get a core each."""

    def __init__(self, most: int) -> None:
        self.threads = self._most = most
        self._window = Reading(0, 0, 0)
        self._changed = self._wait = 0.0
        self._has_grown = False

    def note(self, before: Reading, after: Reading) -> None:
        """The readings around one batch."""
        spent = zip(self._window, before, after, strict=True)
        wall, ours, idle = self._window = Reading(*(sum_ + b - a for sum_, a, b in spent))
        if wall < _WINDOW_SECONDS:
            return
        self._window = Reading(0, 0, 0)
        cores = ours / wall
        free = idle / wall
        since = after.wall - self._changed
        missing = self.threads - cores
        # A thread that sleeps leaves its core idle; so does a quota, but that takes far more.
        if self.threads > 1 and (missing - free > 0.25 or missing > self.threads / 3):
            was_rash = self._has_grown and since < 2 * _LONGEST_WAIT and free > 0.25
            self._wait = min(2 * self._wait + _WINDOW_SECONDS, _LONGEST_WAIT) if was_rash else 0
            self._change(max(1, int(cores + 0.1)), after.wall)
        elif self.threads < self._most and free > 0.7 and since >= self._wait:
            self._change(min(self._most, self.threads + round(free)), after.wall)

    def _change(self, threads: int, now: float) -> None:
        self._has_grown = threads > self.threads
        self.threads = threads
        self._changed = now
