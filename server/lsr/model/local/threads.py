"""Sharing the CPU: llama.cpp's threads spin while they wait for one that has lost its core."""

import time
from dataclasses import dataclass

import psutil

from lsr.model.local.cores import allowed_cpus

# Systems count CPU time in ticks of up to 16 ms.
_WINDOW_SECONDS = 0.2
_LONGEST_WAIT_SECONDS = 4.0
# These are in cores.
_NOISE = 0.25
_NEARLY_ONE = 0.7
_ROUNDING_UP = 0.1


@dataclass(frozen=True)
class CpuTimes:
    """Seconds on the wall clock, of this process's work, and in which its CPUs were idle."""

    wall: float = 0.0
    ours: float = 0.0
    idle: float = 0.0

    def __add__(self, other: "CpuTimes") -> "CpuTimes":
        return CpuTimes(self.wall + other.wall, self.ours + other.ours, self.idle + other.idle)

    def __sub__(self, other: "CpuTimes") -> "CpuTimes":
        return CpuTimes(self.wall - other.wall, self.ours - other.ours, self.idle - other.idle)


class CpuMeter:
    def __init__(self) -> None:
        self._cpus = set(allowed_cpus())

    def read(self) -> CpuTimes:
        """The running totals."""
        times = psutil.cpu_times(percpu=True)
        # A container may list only its own CPUs, under other numbers. Then all of them count.
        if len(times) > len(self._cpus):
            times = [each for number, each in enumerate(times) if number in self._cpus]
        idle = sum(each.idle + getattr(each, "iowait", 0) for each in times)
        return CpuTimes(time.perf_counter(), time.process_time(), idle)


class Governor:
    """Keeps to as many threads as get a core each."""

    def __init__(self, most: int) -> None:
        self.threads = most
        self._most = most
        self._window = CpuTimes()
        self._changed_at = 0.0
        self._has_grown = False
        # How long after a change more threads may be tried.
        self._wait = 0.0

    def note(self, before: CpuTimes, after: CpuTimes) -> None:
        """The totals around one batch."""
        window = self._window + after - before
        if window.wall < _WINDOW_SECONDS:
            self._window = window
            return
        self._window = CpuTimes()
        self._adjust(used=window.ours / window.wall, free=window.idle / window.wall, now=after.wall)

    def _adjust(self, used: float, free: float, now: float) -> None:
        """`used` and `free` are in cores."""
        since_change = now - self._changed_at
        if self._lacks_cores(used, free):
            has_just_grown = self._has_grown and since_change < 2 * _LONGEST_WAIT_SECONDS
            if has_just_grown and free > _NOISE:  # The free cores are not to be had.
                self._wait = min(2 * self._wait + _WINDOW_SECONDS, _LONGEST_WAIT_SECONDS)
            else:
                self._wait = 0.0
            self._change(max(1, int(used + _ROUNDING_UP)), now)
        elif self.threads < self._most and free > _NEARLY_ONE and since_change >= self._wait:
            self._change(min(self._most, self.threads + round(free)), now)

    def _lacks_cores(self, used: float, free: float) -> bool:
        """A thread that sleeps leaves its core idle. So does a quota, but that takes far more."""
        missing = self.threads - used
        return self.threads > 1 and (missing - free > _NOISE or missing > self.threads / 3)

    def _change(self, threads: int, now: float) -> None:
        self._has_grown = threads > self.threads
        self.threads = threads
        self._changed_at = now
