"""In which order a run takes its tests, and when it has seen enough."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator

from lsr_sandbox.cases import Case
from lsr_sandbox.messages import CaseRecord, Limits

# Held in a tuple, since libraries that freeze time replace it in every module's globals.
_CLOCKS = (time.perf_counter,)


def clock() -> float:
    return _CLOCKS[0]()


class Schedule:
    def __init__(self, cases: list[Case], limits: Limits) -> None:
        self._cases = cases
        self._limits = limits
        done = set(limits["done"])
        if only := set(limits["only"]):
            last = max((n for n, case in enumerate(cases) if case.id in only), default=-1)
            done |= {
                number
                for number, case in enumerate(cases)
                if number > last or not (case.id in only or case.is_context or case.shares)
            }
        self._ranks = {name: rank for rank, name in enumerate(limits["likely"])}
        pending = (number for number in range(len(cases)) if number not in done)
        self._pending = deque(sorted(pending, key=self._rank))
        self._failures = 0
        self._has_call = self._is_lingering = False

    def __iter__(self) -> Iterator[tuple[int, Case | None]]:
        """Each test's number, and the test after it, whose fixtures may stay up."""
        while self._pending:
            number = self._pending.popleft()
            yield number, self._cases[self._pending[0]] if self._pending else None

    def record(self, case: Case, result: CaseRecord) -> bool:
        """Takes a result in. True, once, when the run should begin to linger."""
        until = self._limits["until"]
        is_unwritten = result["unwritten"]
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

    def _rank(self, number: int) -> int:
        case = self._cases[number]
        return self._ranks.get(case.key, self._ranks.get(case.path, len(self._ranks)))
