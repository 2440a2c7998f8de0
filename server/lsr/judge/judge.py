"""The search's judges: quick verdicts on candidates, and a careful one on a winner."""

import dataclasses
import functools

from lsr.core.cancel import Cancel
from lsr.core.verdict import Attempt, Program, Verdict
from lsr.judge import cases, pruning
from lsr.judge.confirm.agreeing import agree_with, reconsider
from lsr.judge.confirm.confirmation import Confirmation
from lsr.judge.confirm.runs import Shared
from lsr.judge.insight import SourceInsight, TestInsight
from lsr.judge.run.suite import Suite
from lsr.judge.timings import Timings
from lsr.source.edit import compile_error
from lsr.source.function import Function, is_placeholder
from lsr.source.imports import missing_imports, visible_names
from lsr.source.names import Names
from lsr.source.prefix import canonical, is_fragment
from lsr.source.text import parse
from lsr_sandbox.messages import CaseRecord

# Each costs a plain run, and most projects never need one.
_MOST_SECOND_LOOKS = 3
# A test that passes with both of these does not look at what the function gives.
_ANY_BODY = ("return None\n", "return object()\n")


class TestJudge:
    """A `Judge` for a function that has tests. Only its `confirm` can give a pass."""

    __test__ = False

    def __init__(
        self,
        suite: Suite,
        *,
        independent: bool,
        names: Names | None = None,
        shared: Shared | None = None,
    ) -> None:
        """`independent` says that no test can leave state behind for the next one."""
        self._suite = suite
        self._function = suite.function
        self._independent = independent
        self._names = names or Names(suite.function)
        self._shared_runs = shared
        self.insight = TestInsight(suite, self._names)
        self._timings = Timings.at_discovery(suite)
        self._second_looks = 0
        # Kept, or a failure that the chosen tests do not repeat would be confirmed for ever.
        self._refuted: dict[str, Attempt] = {}
        # The ids of the tests that pass with any body, once they have been needed.
        self._indifferent: frozenset[str] | None = None
        # Most bodies fail alike and the pool keeps every verdict, so equal results are one object.
        self._interned = functools.lru_cache(maxsize=4096)(lambda test: test)

    def twin(self, cancel: Cancel) -> "TestJudge":
        """With what this one has learnt, and a sandbox of its own, which `close` ends."""
        twin = TestJudge(
            self._suite.twin(cancel),
            independent=self._independent,
            names=self._names,
            shared=self._shared_runs,
        )
        twin._timings = self._timings.copy()
        twin._refuted = self._refuted
        twin._indifferent = self._indifferent
        twin._interned = self._interned
        return twin

    def warm_up(self) -> None:
        self._suite.warm_up()

    def close(self) -> None:
        self._suite.runner.worker.close(wait=False)

    def judge(self, body: str, *, patient: bool = False, to_beat: float = 0.0) -> Attempt:
        if body in self._refuted:
            return self._refuted[body]
        program = Program(body, missing_imports(self._function, body, self._names.importable))
        if error := compile_error(self._function, body):
            verdict = dataclasses.replace(self._suite.all_failed(error), is_fragment=True)
        elif is_placeholder(parse(body).body):
            verdict = self._suite.all_failed("The body is only a placeholder.")
        else:
            verdict = self._quick_verdict(program, patient=patient, to_beat=to_beat)
        return Attempt(program, verdict)

    def _quick_verdict(self, program: Program, *, patient: bool, to_beat: float) -> Verdict:
        timings = self._timings
        limits = timings.limits(self._suite, patient=patient or timings.is_first, to_beat=to_beat)
        report = self._suite.run(program, limits)
        verdict = self._suite.verdict(report)
        timings.note_a_whole_body(report, len(verdict.tests))
        is_a_contender = verdict.share >= to_beat
        if not verdict.is_partial and (is_a_contender or timings.are_cheap(self._suite)):
            verdict = cases.with_cases(self._suite, program, verdict, limits)
        return dataclasses.replace(
            verdict,
            tests=tuple(map(self._interned, verdict.tests)),
            indifferent=self._count_indifferent_passes(verdict),
            provisional=timings.was_hurried(report) and not verdict.objection,
            # The chosen tests alone never give a pass.
            unconfirmed=verdict.is_pass or verdict.unconfirmed,
            is_fragment=bool(verdict.failures) and is_fragment(self._function, program.body),
        )

    def _count_indifferent_passes(self, verdict: Verdict) -> int:
        if not 0 < verdict.share < 1:
            return 0
        if self._indifferent is None:
            self._indifferent = self._find_indifferent_tests()
        passed = {test.id for test in verdict.tests if test.outcome == "passed"}
        return len(passed & self._indifferent)

    def _find_indifferent_tests(self) -> frozenset[str]:
        found = frozenset(case["id"] for case in self._suite.relevant.cases)
        for body in _ANY_BODY:
            if compile_error(self._function, body) or not found:
                return frozenset()
            results = self._suite.run(Program(body), self._timings.limits(self._suite))["results"]
            found &= {result["id"] for result in results if result["outcome"] == "passed"}
        return found

    def works_on(self, body: str, to_beat: float = 0.0) -> bool:
        return False

    def confirm(self, attempt: Attempt) -> Attempt:
        program = attempt.program
        confirmation = Confirmation(self._suite, program, self._shared_runs)
        verdict = confirmation.remembered or confirmation.verdict()
        if verdict.status == "failed":
            self._refuted[program.body] = Attempt(program, verdict)
        if confirmation.blaming:
            self._add_to_the_chosen(confirmation.blaming)
            agree_with(self._suite, program, confirmation.results)
            self._forget_what_the_tests_were_like()
        return Attempt(program, verdict)

    def _add_to_the_chosen(self, tests: list[CaseRecord]) -> None:
        relevant = self._suite.relevant
        for test in tests:
            needed_seconds = 2 * test["seconds"]
            if needed_seconds > self._timings.full_deadline and test["outcome"] == "failed":
                relevant.deadlines[test["key"]] = needed_seconds
        before = relevant.filter
        # "." is no test, but a command that did not start.
        joining = [test for test in tests if test["id"] != "."]
        relevant.filter = relevant.widened(before.context, joining)
        if relevant.filter == before:  # The same tests have passed with swapped code.
            self._suite.distrust_swapping()

    def reconsider(self, attempt: Attempt, *, is_patient: bool) -> bool:
        relevant = self._suite.relevant
        old_way = relevant.way
        old_filter = relevant.filter
        is_tested = not (attempt.verdict.objection or self._suite.compile_error(attempt.program))
        # No way of testing mends a hang, and each of its tests would take a whole deadline.
        if (
            is_tested
            and not attempt.verdict.has_a_timeout
            and self._second_looks < _MOST_SECOND_LOOKS
        ):
            self._second_looks += 1
            reconsider(self._suite, attempt.program, is_patient=is_patient)
        if relevant.way == old_way and relevant.filter == old_filter:
            return False
        self._forget_what_the_tests_were_like()
        return True

    def _forget_what_the_tests_were_like(self) -> None:
        self._independent = False
        self._indifferent = None
        self._timings.start_over()

    def canonical_key(self, code: str) -> str:
        return canonical(code, visible_names(self._function))

    def prune_reason(self, prefix: str) -> str:
        return pruning.prune_reason(
            prefix, self._suite, self._names, self._timings, independent=self._independent
        )


class DraftJudge:
    """For a function without tests: it adds the imports and vouches for nothing."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self.insight = SourceInsight(Names(function))

    def judge(self, body: str, *, patient: bool = False, to_beat: float = 0.0) -> Attempt:
        verdict = Verdict(objection=compile_error(self._function, body))
        return Attempt(Program(body, missing_imports(self._function, body)), verdict)

    def works_on(self, body: str, to_beat: float = 0.0) -> bool:
        return False

    def confirm(self, attempt: Attempt) -> Attempt:
        return attempt

    def reconsider(self, attempt: Attempt, *, is_patient: bool) -> bool:
        return False

    def canonical_key(self, code: str) -> str:
        return code

    def prune_reason(self, prefix: str) -> str:
        return ""
