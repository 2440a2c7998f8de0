"""What the sandbox can tell a search beyond verdicts."""

import dataclasses
import math
from collections import Counter

from lsr.core.protocols import Insight
from lsr.core.verdict import Attempt, Program
from lsr.judge.run.suite import Suite
from lsr.source.edit import compile_error
from lsr.source.imports import missing_imports
from lsr.source.lines import rows
from lsr.source.names import Names

# An edit often makes a loop endless, so its one test gets this long, and ten times its usual time.
_SHORTEST_DEADLINE = 0.2
_DEADLINE_AFTER_A_HANG = 0.5


class TestInsight(Insight):
    __test__ = False

    def __init__(self, suite: Suite, names: Names) -> None:
        self._suite = suite
        self.names = names
        self._seconds = {case["id"]: case["seconds"] for case in suite.relevant.cases}

    def is_worth_a_run(self, body: str) -> bool:
        if not body or compile_error(self._suite.function, body):
            return False
        return self.names.undefined_in(body) <= self.names.undefined_in(self._suite.function.body)

    def mends(self, body: str, attempt: Attempt) -> bool:
        failures = attempt.verdict.failures
        if compile_error(self._suite.function, body) or not failures:
            return not failures
        test = failures[0]
        limits = self._suite.limits()
        deadline = _SHORTEST_DEADLINE + 10 * self._seconds.get(test.id, limits.deadline)
        deadline = min(
            limits.deadline, _DEADLINE_AFTER_A_HANG if test.outcome == "timeout" else deadline
        )
        limits = dataclasses.replace(limits, deadline=deadline, restarts=0, only=(test.id,))
        imports = missing_imports(self._suite.function, body, self.names.importable)
        results = self._suite.run(Program(body, imports), limits)["results"]
        failed = (each for each in results if each["outcome"] not in ("passed", "skipped"))
        return not any(each["id"] == test.id or each["outcome"] != "failed" for each in failed)

    def suspicion(self, attempt: Attempt) -> dict[int, float]:
        """By Ochiai's formula. A statement's further lines share its score."""
        body = attempt.program.body
        if compile_error(self._suite.function, body):
            return {}
        if any(test.outcome == "timeout" for test in attempt.verdict.tests):
            return {}
        limits = dataclasses.replace(self._suite.limits(), restarts=0, observe="lines")
        results = self._suite.run(attempt.program, limits)["results"]
        self._seconds |= {result["id"]: result["seconds"] for result in results}
        starts: list[int] = []
        for number, row in enumerate(rows(body)):
            starts.append(starts[-1] if row.continues else number)
        in_all = Counter[int]()
        in_failing = Counter[int]()
        for result in results:
            ran = {starts[line] for line in result.get("lines", ()) if 0 <= line < len(starts)}
            in_all.update(ran)
            in_failing.update(ran if result["outcome"] == "failed" else ())
        scores = {line: count / math.sqrt(in_all[line]) for line, count in in_failing.items()}
        most = max(scores.values(), default=0)
        return {n: scores[start] / most for n, start in enumerate(starts) if start in scores}
