"""In which order a run takes its tests, and when it has seen enough."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator

from lsr_sandbox.cases import Case
from lsr_sandbox.messages import Limits, Result

# Held in a tuple, since libraries that freeze time replace them in every module's globals.
_CLOCKS = time.perf_counter, time.time
# A suite's pace is judged once it has used this share of its time.
_TRIAL = 0.25


def clock() -> float:
    return _CLOCKS[0]()


class Schedule:
    def __init__(self, cases: list[Case], limits: Limits) -> None:
        self._cases, self._limits = cases, limits
        done = set(limits["done"])
        if only := set(limits["only"]):
            last = max((n for n, case in enumerate(cases) if case.id in only), default=-1)
            done |= {
                number
                for number, case in enumerate(cases)
                if number > last or not (case.id in only or case.is_context or case.shares)
            }
        self._pending = deque(number for number in range(len(cases)) if number not in done)
        self._ranks = {name: rank for rank, name in enumerate(limits["likely"])}
        self._began, self._allowed = clock(), limits["ends"] - _CLOCKS[1]()
        self._count, self._failures = len(self._pending), 0
        self._is_hurried = self._has_call = self._is_lingering = False

    def __iter__(self) -> Iterator[tuple[int, Case | None]]:
        """Each test's number, and the test after it, whose fixtures may stay up."""
        if self._limits["hurry"] == "now":
            self._hurry()
        while self._pending:
            number = self._pending.popleft()
            if self._limits["hurry"] and not self._is_hurried and self._is_late():
                self._hurry()
            yield number, self._cases[self._pending[0]] if self._pending else None

    def record(self, case: Case, result: Result) -> bool:
        """Takes a result in. True, once, when the run should begin to linger."""
        until, is_unwritten = self._limits["until"], result["unwritten"]
        has_failed = result["outcome"] == "failed" and not (case.is_context or is_unwritten)
        self._failures += has_failed
        is_settled = 0 <= self._limits["most_failures"] < self._failures
        if is_settled or (until and has_failed) or (until == "unwritten" and is_unwritten):
            self._pending.clear()
        self._has_call |= result.get("called", False)
        if self._is_lingering or not (self._limits["linger"] and self._has_call and self._pending):
            return False
        self._is_lingering = self._cases[self._pending[0]].key not in self._ranks
        return self._is_lingering

    def _is_late(self) -> bool:
        spent, share_done = clock() - self._began, 1 - len(self._pending) / self._count
        return spent > self._allowed * max(_TRIAL, share_done)

    def _hurry(self) -> None:
        def rank(number: int) -> int:
            case = self._cases[number]
            return self._ranks.get(case.key, self._ranks.get(case.path, len(self._ranks)))

        self._pending, self._is_hurried = deque(sorted(self._pending, key=rank)), True
