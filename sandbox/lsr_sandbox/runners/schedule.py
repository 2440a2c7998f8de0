"""In which order a run takes its tests, and when it has seen enough."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator

from lsr_sandbox.messages import CaseRecord, Limits
from lsr_sandbox.runners.cases import Case

# Held in a tuple, since libraries that freeze time replace it in every module's globals.
_CLOCKS = (time.perf_counter,)


def clock() -> float:
    return _CLOCKS[0]()


class Schedule:
    def __init__(self, cases: list[Case], limits: Limits) -> None:
        self._cases = cases
        self._limits = limits
        self._ranks = {name: rank for rank, name in enumerate(limits["likely"])}
        done = set(limits["done"])
        pending = [number for number in _wanted(cases, set(limits["only"])) if number not in done]
        self._pending = deque(sorted(pending, key=self._rank))
        self._failures = 0
        self._has_call = False
        self._is_lingering = False

    def __iter__(self) -> Iterator[tuple[int, Case | None]]:
        """Each test's number, and the test after it, whose fixtures may stay up."""
        while self._pending:
            number = self._pending.popleft()
            yield number, self._next_case()

    def record(self, case: Case, result: CaseRecord) -> bool:
        """Takes a result in. True, once, when the run should begin to linger."""
        is_unwritten = result["unwritten"]
        if result["outcome"] == "failed" and not (case.is_context or is_unwritten):
            self._failures += 1
        if self._has_seen_enough(is_unwritten=is_unwritten):
            self._pending.clear()
        if result.get("called"):
            self._has_call = True
        following = self._next_case()
        if self._is_lingering or not (self._limits["linger"] and self._has_call and following):
            return False
        self._is_lingering = following.key not in self._ranks
        return self._is_lingering

    def _has_seen_enough(self, *, is_unwritten: bool) -> bool:
        until = self._limits["until"]
        if until and self._failures:
            return True
        if until == "unwritten" and is_unwritten:
            return True
        return 0 <= self._limits["most_failures"] < self._failures

    def _next_case(self) -> Case | None:
        return self._cases[self._pending[0]] if self._pending else None

    def _rank(self, number: int) -> int:
        case = self._cases[number]
        return self._ranks.get(case.key, self._ranks.get(case.path, len(self._ranks)))


def _wanted(cases: list[Case], only: set[str]) -> list[int]:
    """The numbers of the tests with those ids, and of earlier ones that may leave them state."""
    if not only:
        return list(range(len(cases)))
    last = max((number for number, case in enumerate(cases) if case.id in only), default=-1)
    return [
        number
        for number, case in enumerate(cases[: last + 1])
        if case.id in only or case.is_context or case.shares
    ]
