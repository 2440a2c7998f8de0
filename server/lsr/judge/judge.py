"""The search's judge: quick verdicts on candidates, and a careful one on a winner."""

import copy
import dataclasses
import functools

from lsr.core.cancel import Cancel
from lsr.core.protocols import Insight
from lsr.core.verdict import Attempt, Program, Verdict
from lsr.judge.confirm.agreeing import agree_with, reconsider
from lsr.judge.confirm.confirmation import Confirmation
from lsr.judge.confirm.runs import Shared
from lsr.judge.insight import TestInsight
from lsr.judge.run.runner import RunLimits
from lsr.judge.run.suite import Suite
from lsr.source.edit import compile_error
from lsr.source.function import Function, is_placeholder
from lsr.source.imports import missing_imports, visible_names
from lsr.source.names import Names
from lsr.source.prefix import canonical, close_prefix, is_fragment, may_yet_yield
from lsr.source.text import parse
from lsr_sandbox.messages import CaseRecord, Report

# A prefix check must cost less than the tokens that it can save.
_DEAREST_PREFIX_CHECK = 0.05
_PREFIX_DEADLINE = 0.5
# Tests that take less than a token are not worth cutting short.
_CHEAPEST_TO_STOP = 0.02
# Each costs a plain run, and most projects never need one.
_MOST_SECOND_LOOKS = 3
# A test that passes with both of these does not look at what the function gives.
_ANY_BODY = ("return None\n", "return object()\n")


class TestJudge:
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
        self._shared_runs = shared
        self._second_looks = 0
        names = names or Names(suite.function)
        self.insight = TestInsight(suite, names)
        self._importable = names.importable
        self._suite = suite
        self._function = suite.function
        self._independent = independent
        self._full_deadline = suite.runner.worker.settings.test_timeout
        self._slowest = {case["key"]: case["seconds"] for case in suite.relevant.cases}
        self._have_passed: set[str] = set()
        self._is_first = True
        # Kept, or a failure that the chosen tests do not repeat would be confirmed for ever.
        self._refuted: dict[str, Attempt] = {}
        # Of the last run that went through all tests.
        self._test_count = 0
        self._usual_seconds = 0.0
        # Most bodies fail alike, and the pool keeps every verdict.
        self._shared = functools.lru_cache(maxsize=4096)(lambda test: test)

    def judge(self, body: str, *, patient: bool = False, to_beat: float = 0.0) -> Attempt:
        if body in self._refuted:
            return self._refuted[body]
        program = self._program(body)
        if error := compile_error(self._function, body):
            verdict = dataclasses.replace(self._suite.all_failed(error), is_fragment=True)
            return Attempt(program, verdict)
        if _says_nothing(body):
            return Attempt(program, self._suite.all_failed("The body is only a placeholder."))
        # The likeliest body may be right and simply slow.
        limits = self._limits(patient=patient or self._is_first)
        if to_beat and self._usual_seconds > _CHEAPEST_TO_STOP:
            most_failures = int(self._test_count * (1 - to_beat) + 1e-9)
            limits = dataclasses.replace(limits, most_failures=most_failures)
        report = self._run(program, limits)
        self._is_first = False
        verdict = self._suite.verdict(report)
        if len(report["results"]) == len(report["cases"]):
            self._test_count = len(verdict.tests)
            self._usual_seconds = sum(result["seconds"] for result in report["results"])
        passed = {test.id for test in verdict.tests if test.outcome == "passed"}
        verdict = dataclasses.replace(
            verdict,
            tests=tuple(map(self._shared, verdict.tests)),
            indifferent=len(passed & self._indifferent) if 0 < verdict.share < 1 else 0,
            provisional=self._was_hurried(report) and not verdict.objection,
            unconfirmed=verdict.is_pass or verdict.unconfirmed,
            is_fragment=bool(verdict.failures) and is_fragment(self._function, body),
        )
        return Attempt(program, verdict)

    def _program(self, body: str) -> Program:
        return Program(body, missing_imports(self._function, body, self._importable))

    def works_on(self, body: str, to_beat: float = 0.0) -> bool:
        return False

    def twin(self, cancel: Cancel) -> "TestJudge":
        """With what this one has learnt, and a sandbox of its own, which `close` ends."""
        twin = copy.copy(self)
        twin._suite = self._suite.twin(cancel)
        twin._slowest = dict(self._slowest)
        twin._have_passed = set(self._have_passed)
        return twin

    def warm_up(self) -> None:
        self._suite.warm_up()

    def close(self) -> None:
        self._suite.runner.worker.close(wait=False)

    def confirm(self, attempt: Attempt) -> Attempt:
        suite = self._suite
        program = attempt.program
        confirmation = Confirmation(suite, program, self._shared_runs)
        verdict = confirmation.remembered or confirmation.verdict()
        if verdict.status == "failed":
            self._refuted[program.body] = Attempt(program, verdict)
        if confirmation.blaming:
            self._join(confirmation.blaming)
            agree_with(suite, program, confirmation.results)
            self._forget_tests()
        return Attempt(program, verdict)

    def _join(self, tests: list[CaseRecord]) -> None:
        """From now on, each candidate meets them."""
        relevant = self._suite.relevant
        before = relevant.filter
        slow = (each for each in tests if 2 * each["seconds"] > self._full_deadline)
        relevant.deadlines |= {r["key"]: 2 * r["seconds"] for r in slow if r["outcome"] == "failed"}
        relevant.filter = relevant.widened(before.context, (r for r in tests if r["id"] != "."))
        if relevant.filter == before:  # The same tests have passed with swapped code.
            self._suite.distrust_swapping()

    def reconsider(self, attempt: Attempt, *, is_patient: bool) -> bool:
        relevant = self._suite.relevant
        before = relevant.way, relevant.filter
        is_tested = not (attempt.verdict.objection or self._suite.compile_error(attempt.program))
        if is_tested and self._second_looks < _MOST_SECOND_LOOKS:
            self._second_looks += 1
            reconsider(self._suite, attempt.program, is_patient=is_patient)
        if (relevant.way, relevant.filter) == before:
            return False
        self._forget_tests()
        return True

    def _forget_tests(self) -> None:
        self._independent = False
        self._usual_seconds = 0.0
        self._is_first = True
        vars(self).pop("_indifferent", None)

    @functools.cached_property
    def _indifferent(self) -> frozenset[str]:
        """The ids of the tests that pass with any body."""
        found = frozenset(case["id"] for case in self._suite.relevant.cases)
        for body in _ANY_BODY:
            if compile_error(self._function, body) or not found:
                return frozenset()
            results = self._suite.run(Program(body), self._limits())["results"]
            found &= {result["id"] for result in results if result["outcome"] == "passed"}
        return found

    def _was_hurried(self, report: Report) -> bool:
        counted = (r for r in report["results"] if r["outcome"] == "timeout" or not r["is_context"])
        outcomes = {result["outcome"] for result in counted} - {"passed", "skipped"}
        return outcomes == {"timeout"} and report["timeout"] < self._full_deadline

    def canonical_key(self, code: str) -> str:
        return canonical(code, visible_names(self._function))

    def prune_reason(self, prefix: str) -> str:
        closed = close_prefix(prefix)
        if closed is None:
            return ""
        if error := compile_error(self._function, closed):
            return "" if "async generator" in error or "nonlocal" in error else error
        if may_yet_yield(self._function, prefix) or not self._worth_checking():
            return ""
        limits = RunLimits(
            min(self._full_deadline, _PREFIX_DEADLINE),
            until="failure" if self._independent else "unwritten",
        )
        report = self._run(self._program(closed), limits)
        # A hang or a crash proves nothing: the lines may be slow, or the process was killed.
        failed = (each for each in report["results"] if each["outcome"] == "failed")
        failed = (each for each in failed if not (each["is_context"] or each["escaped"]))
        failed = (each for each in failed if not each.get("waits_for"))
        return next((each["message"] for each in failed if not each.get("unwritten")), "")

    def _worth_checking(self) -> bool:
        times = list(self._slowest.values())
        cost = sum(times) if self._independent else sum(times[:1])
        return self._suite.is_fast and cost < _DEAREST_PREFIX_CHECK

    def _run(self, program: Program, limits: RunLimits) -> Report:
        report = self._suite.run(program, limits)
        for result in report["results"]:
            if result["outcome"] == "passed":
                self._have_passed.add(result["key"])
                self._slowest[result["key"]] = max(
                    result["seconds"], self._slowest.get(result["key"], 0)
                )
        return report

    def _limits(self, *, patient: bool = False) -> RunLimits:
        """Endless loops are common, so deadlines shrink to a multiple of each test's usual time."""
        deadlines = {
            key: min(self._full_deadline, 10 * seconds + (0.3 if key in self._have_passed else 1))
            for key, seconds in self._slowest.items()
        }
        deadlines = ({} if patient else deadlines) | self._suite.relevant.deadlines
        return RunLimits(self._full_deadline, deadlines, self._suite.import_timeout)


class DraftJudge:
    """For a function without tests: it adds the imports and vouches for nothing."""

    insight = Insight()

    def __init__(self, function: Function) -> None:
        self._function = function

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


def _says_nothing(body: str) -> bool:
    return is_placeholder(parse(body).body)
