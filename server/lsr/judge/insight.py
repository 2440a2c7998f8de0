"""What the sandbox can tell a search beyond verdicts."""

import dataclasses
import math
from collections import Counter

from lsr.core.protocols import Insight
from lsr.core.verdict import Attempt, Program, TestResult
from lsr.judge.run.outcomes import has_failed
from lsr.judge.run.suite import Suite
from lsr.source.edit import compile_error
from lsr.source.imports import missing_imports
from lsr.source.lines import rows
from lsr.source.names import Names
from lsr.source.replies import bodies_in, draft_in
from lsr_sandbox.messages import CaseRecord

# An edit often makes a loop endless, so its one test gets this long, and ten times its usual time.
_SHORTEST_DEADLINE = 0.2
_DEADLINE_AFTER_A_HANG = 0.5


class SourceInsight(Insight):
    """What the function's own file tells, without any test."""

    def __init__(self, names: Names) -> None:
        self.names = names

    def draft_in(self, reply: str) -> str:
        return draft_in(reply, self.names.function.name)

    def bodies_in(self, reply: str, *, ended: bool) -> list[str]:
        return bodies_in(reply, self.names, ended=ended)


class TestInsight(SourceInsight):
    __test__ = False

    def __init__(self, suite: Suite, names: Names) -> None:
        super().__init__(names)
        self._suite = suite
        self._seconds = {case["id"]: case["seconds"] for case in suite.relevant.cases}

    def is_worth_a_run(self, body: str) -> bool:
        if not body or compile_error(self._suite.function, body):
            return False
        return self.names.undefined_in(body) <= self.names.undefined_in(self._suite.function.body)

    def lacking(self, body: str) -> set[str]:
        return self.names.lacking_in(body)

    def mends(self, body: str, attempt: Attempt) -> bool:
        if not attempt.verdict.failures:
            return True
        if compile_error(self._suite.function, body):
            return False
        test = attempt.verdict.failures[0]
        limits = self._suite.limits()
        deadline = self._deadline_for(test, limits.deadline)
        limits = dataclasses.replace(limits, deadline=deadline, restarts=0, only=(test.id,))
        imports = missing_imports(self._suite.function, body, self.names.importable)
        results = self._suite.run(Program(body, imports), limits)["results"]
        # An earlier test that runs only for its state may fail, but must not hang or crash.
        failures = filter(has_failed, results)
        return all(each["id"] != test.id and each["outcome"] == "failed" for each in failures)

    def _deadline_for(self, test: TestResult, full_deadline: float) -> float:
        if test.outcome == "timeout":
            return min(full_deadline, _DEADLINE_AFTER_A_HANG)
        usual_seconds = self._seconds.get(test.id, full_deadline)
        return min(full_deadline, _SHORTEST_DEADLINE + 10 * usual_seconds)

    def suspicion(self, attempt: Attempt) -> dict[int, float]:
        body = attempt.program.body
        if compile_error(self._suite.function, body):
            return {}
        if attempt.verdict.has_a_timeout:
            return {}
        limits = dataclasses.replace(self._suite.limits(), restarts=0, observe="lines")
        results = self._suite.run(attempt.program, limits)["results"]
        self._seconds |= {result["id"]: result["seconds"] for result in results}
        return _scores_of_the_lines(body, results)


def _scores_of_the_lines(body: str, results: list[CaseRecord]) -> dict[int, float]:
    """By Ochiai's formula. A statement's further lines share its score."""
    starts = _statement_starts(body)
    in_all = Counter[int]()
    in_failing = Counter[int]()
    for result in results:
        ran = {starts[line] for line in result.get("lines", ()) if 0 <= line < len(starts)}
        in_all.update(ran)
        if result["outcome"] == "failed":
            in_failing.update(ran)
    scores = {line: count / math.sqrt(in_all[line]) for line, count in in_failing.items()}
    highest = max(scores.values(), default=0)
    return {line: scores[start] / highest for line, start in enumerate(starts) if start in scores}


def _statement_starts(body: str) -> list[int]:
    """For each line, the line on which its statement begins."""
    starts: list[int] = []
    for number, row in enumerate(rows(body)):
        starts.append(starts[-1] if row.continues else number)
    return starts
