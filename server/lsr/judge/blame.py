"""Which of the whole suite's failures a body is to blame for."""

import dataclasses
import time
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.blockers import explained
from lsr.judge.findings import CONTEXTS
from lsr.judge.outcomes import Outcomes, as_flaky, has_failed, signature
from lsr.judge.runner import TestFilter
from lsr.judge.suite import Suite
from lsr_sandbox.messages import Context, Report, Result

_DOES_NOTHING = Program("return\n")
# A test that fails half the time must seldom pass for proof against a body.
_REPEATS, _REPEATING_SECONDS = 3, 3.0


def other_body(suite: Suite, program: Program | None) -> Program | None:
    """What to compare with: the present body (None) if that is another real one."""
    function = suite.function
    is_other = program and program.body.strip() != function.body.strip()
    return None if is_other and not function.is_stub else _DOES_NOTHING


@dataclass
class Blame:
    """Sorts the failures of one run of the whole suite, with further runs where it must."""

    suite: Suite
    program: Program | None
    whole: Report
    # Set once some failure is the body's. Its tests have joined the chosen ones by then.
    verdict: Verdict | None = None
    flaky: list[NotRun] = field(default_factory=list)
    unrelated: list[Result] = field(default_factory=list)
    undecided: list[NotRun] = field(default_factory=list)

    def sort(self, own: list[Result], others: list[Result]) -> None:
        """`own` failures are of tests that are known to exercise the function."""
        others, relevant = self._unexplained(others), self.suite.relevant
        for context in CONTEXTS[CONTEXTS.index(relevant.filter.context) :]:
            if not (own or others):
                return
            wanted = relevant.widened(context, own + others)
            again = self._run(wanted, self.program, own + others)
            failing = [each for each in own if (now := again.of(each)) and has_failed(now)]
            guilty = self._steady(wanted, failing, compare=False)
            own = [each for each in own if each not in failing]
            is_last = context == "all"
            repeated = [r for r in others if again.repeats(r) or (is_last and not again.passes(r))]
            if repeated and not guilty:
                other = self._run_other_body(wanted, repeated)
                suspects = [each for each in repeated if _depends_on_body(each, again, other)]
                guilty = self._steady(wanted, suspects, compare=True)
                # A real body may pass the rest with more of the earlier tests.
                is_final = not guilty and (is_last or not self._has_real_rival)
                alike = [each for each in repeated if is_final and each not in suspects]
                guilty += [test for each in alike for test in self._settle(each, other)]
                others = [each for each in others if each not in suspects + alike]
            if guilty:
                self._join(guilty, context)
                return
        if guilty := [each for each in own if not again.passes(each)]:  # Time ran out.
            self._join(guilty, "all", [each for each in self.whole["results"] if each in own])
        self.flaky += [as_flaky(each) for each in own if again.passes(each)]
        self.undecided += map(as_flaky, others)

    def _steady(self, wanted: TestFilter, suspects: list[Result], compare: bool) -> list[Result]:
        """Those that go on failing, and with `compare` go on differing. The rest are flaky."""
        ends, steady = time.monotonic() + _REPEATING_SECONDS, suspects
        for _ in range(_REPEATS):
            if (
                not steady
                or time.monotonic() > ends
                or any(r["outcome"] != "failed" for r in steady)
            ):
                break
            again = self._run(wanted, self.program, steady)
            steady = [each for each in steady if not again.passes(each)]
            if compare and steady:
                other = self._run_other_body(wanted, steady)
                steady = [each for each in steady if _depends_on_body(each, again, other)]
        unsteady = [as_flaky(each) for each in suspects if each not in steady]
        (self.undecided if compare else self.flaky).extend(unsteady)
        return steady

    @property
    def _has_real_rival(self) -> bool:
        return other_body(self.suite, self.program) is None

    def _unexplained(self, failures: list[Result]) -> list[Result]:
        """Most such failures are just the same with the other body. One run shows it."""
        relevant = self.suite.relevant
        if new := [each for each in failures if signature(each) not in relevant.unrelated]:
            files = tuple({Path(each["path"]) for each in new})
            alone = TestFilter(files, tuple({r["key"] for r in new}), exclude=relevant.exclude)
            is_in_order = self._has_real_rival and any(map(self._earlier_callers, new))
            other = self._run_other_body(
                relevant.widened("all", new) if is_in_order else alone, new
            )
            same = (each for each in new if other.repeats(each) and not _calls(other.of(each)))
            relevant.unrelated.update(signature(r) for r in same if not self._may_check_a_call(r))
        self.unrelated = [each for each in failures if signature(each) in relevant.unrelated]
        return [each for each in failures if signature(each) not in relevant.unrelated]

    def _settle(self, test: Result, other: Outcomes) -> list[Result]:
        """For a test that fails with both bodies: those that must join, if it is about them."""
        if other.of(test) is None:
            reason = f"It fails, and whether this body is why could not be told: {explained(test)}"
            self.undecided.append(NotRun(test["id"], reason))
            return []
        if self._may_check_a_call(test):
            earlier = self._earlier_callers(test)
            sharing = [r for r in earlier if {*r["shares"]} & {*test["shares"]}]
            callers = sharing or [each for each in self.whole["results"] if each.get("called")]
            # If they check nothing themselves, this test is where their work is checked.
            idle = self._run(self.suite.relevant.widened("shared", callers), _DOES_NOTHING, callers)
            if all(map(idle.passes, callers)):
                return [*callers, test]
            if sharing:
                reason = (
                    f"It fails with any body tried, after tests that call it: {explained(test)}"
                )
                self.undecided.append(NotRun(test["id"], reason))
                return []
        self.suite.relevant.unrelated.add(signature(test))
        self.unrelated.append(test)
        return []

    def _earlier_callers(self, test: Result) -> list[Result]:
        return [
            r for r in self.whole["results"] if r.get("called") and r["number"] < test["number"]
        ]

    def _may_check_a_call(self, test: Result) -> bool:
        """Whether it may assert on what an earlier test of its file had the function do."""
        is_assertion = test.get("message", "").lower().startswith("assert")
        return is_assertion and any(r["path"] == test["path"] for r in self._earlier_callers(test))

    def _join(
        self, tests: list[Result], context: Context, results: list[Result] | None = None
    ) -> None:
        suite, relevant = self.suite, self.suite.relevant
        relevant.deadlines = relevant.deadlines | self._deadlines(tests)
        relevant.filter = relevant.widened(context, tests)
        verdict = suite.check(self.program) if results is None else None
        if verdict is None or not verdict.failures:  # It has failed twice, whatever it does now.
            verdict = suite.verdict_of(results or tests, True, [])
        self.verdict = verdict

    def _deadlines(self, tests: list[Result]) -> dict[str, float]:
        usual = self.suite.limits().deadline
        slow = (
            each for each in tests if each["outcome"] == "failed" and 2 * each["seconds"] > usual
        )
        return {each["key"]: 2 * each["seconds"] for each in slow}

    def _run_other_body(self, wanted: TestFilter, tests: list[Result]) -> Outcomes:
        program = other_body(self.suite, self.program)
        return self._run(wanted, program, tests, tripwire=program is not None)

    def _run(
        self,
        wanted: TestFilter,
        program: Program | None,
        tests: list[Result],
        tripwire: bool = False,
    ) -> Outcomes:
        limits = self.suite.limits()
        limits = dataclasses.replace(
            limits,
            deadlines=limits.deadlines | self._deadlines(tests),
            ends=time.time() + self.suite.runner.worker.settings.confirm_timeout,
            restarts=0,
            tripwire=tripwire,
        )
        return Outcomes(self.suite.runner.fresh(wanted, program, limits))


def _depends_on_body(test: Result, again: Outcomes, other: Outcomes) -> bool:
    now, otherwise = again.of(test), other.of(test)
    if now is None or otherwise is None:
        return False
    differs = not has_failed(otherwise) or (again.repeats(test) and not other.repeats(test))
    return differs or _calls(now) or _calls(otherwise)


def _calls(result: Result | None) -> bool:
    return bool(result and result.get("called"))
