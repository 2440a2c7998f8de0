"""Which of the whole suite's failures a body is to blame for."""

import dataclasses
import time
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.blockers import explained
from lsr.judge.findings import CONTEXTS
from lsr.judge.outcomes import Outcomes, has_failed, signature
from lsr.judge.runner import TestFilter
from lsr.judge.suite import Suite
from lsr_sandbox.messages import Context, Report, Result

_DOES_NOTHING = Program("return\n")


@dataclass
class Blame:
    """Sorts the failures of one run of the whole suite, with further runs where it must."""

    suite: Suite
    program: Program | None
    whole: Report
    # Set once some failure is the body's. Its tests have joined the chosen ones by then.
    verdict: Verdict | None = None
    flaky: list[Result] = field(default_factory=list)
    unrelated: list[Result] = field(default_factory=list)
    undecided: list[NotRun] = field(default_factory=list)

    def sort(self, own: list[Result], others: list[Result]) -> None:
        """`own` failures are of tests that are known to exercise the function."""
        others = self._not_explained_alone(others)
        relevant = self.suite.relevant
        for context in CONTEXTS[CONTEXTS.index(relevant.filter.context) :]:
            if not (own or others):
                return
            wanted = relevant.widened(context, own + others)
            again = self._run(wanted, self.program, own + others)
            guilty = [each for each in own if (now := again.of(each)) and has_failed(now)]
            is_last = context == "all"
            repeated = [r for r in others if again.repeats(r) or (is_last and not again.passes(r))]
            if repeated and not guilty:
                other = self._run_other_body(wanted, repeated)
                guilty = [each for each in repeated if self._depends_on_body(each, again, other)]
                others = [each for each in others if each not in repeated]
            if guilty:
                self._join(guilty, context)
                return
        if guilty := [each for each in own if not again.passes(each)]:  # Time ran out.
            self._join(guilty, "all", [each for each in self.whole["results"] if each in own])
        self.flaky = [each for each in own if again.passes(each)]
        self.undecided += [
            NotRun(r["id"], "It is flaky: it failed once, and then passed.") for r in others
        ]

    def _not_explained_alone(self, failures: list[Result]) -> list[Result]:
        """Most such failures are the same with no other test, and without the function."""
        known = self.suite.relevant.unrelated
        if new := [each for each in failures if signature(each) not in known]:
            files = tuple({Path(each["path"]) for each in new})
            keys = tuple({each["key"] for each in new})
            alone = self._run_other_body(
                TestFilter(files, keys, exclude=self.suite.relevant.exclude), new
            )
            same = (r for r in new if alone.repeats(r) and not _calls(alone.of(r)))
            known.update(signature(each) for each in same if not self._follows_a_caller(each))
        self.unrelated = [each for each in failures if signature(each) in known]
        return [each for each in failures if signature(each) not in known]

    def _depends_on_body(self, test: Result, again: Outcomes, other: Outcomes) -> bool:
        """If not, the test is filed as unrelated or undecided."""
        now, otherwise = again.of(test), other.of(test)
        if now is None or otherwise is None:
            reason = f"It fails, and whether this body is why could not be told: {explained(test)}"
            self.undecided.append(NotRun(test["id"], reason))
            return False
        if _calls(now) or _calls(otherwise) or not has_failed(otherwise):
            return True
        if again.repeats(test) and not other.repeats(test):
            return True
        if callers := self._follows_a_caller(test):
            # If they check nothing themselves, this test is where their work is checked.
            wanted = self.suite.relevant.widened("shared", callers)
            if all(map(self._run(wanted, _DOES_NOTHING, callers).passes, callers)):
                return True
            reason = f"It fails with any body tried, after tests that call it: {explained(test)}"
            self.undecided.append(NotRun(test["id"], reason))
        else:
            self.suite.relevant.unrelated.add(signature(test))
            self.unrelated.append(test)
        return False

    def _follows_a_caller(self, test: Result) -> list[Result]:
        """Earlier tests that called the function and may have left this one what it asserts on."""
        if not test.get("message", "").lower().startswith("assert"):
            return []
        return [
            each
            for each in self.whole["results"]
            if each.get("called")
            and each["path"] == test["path"]
            and each["number"] < test["number"]
            if set(each["shares"]) & set(test["shares"])
        ]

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
        """With the present body if that is another real one, and else with the tripwire."""
        function = self.suite.function
        is_real = self.program and self.program.body.strip() != function.body.strip()
        if is_real and not function.is_stub:
            return self._run(wanted, None, tests)
        return self._run(wanted, _DOES_NOTHING, tests, tripwire=True)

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


def _calls(result: Result | None) -> bool:
    return bool(result and result.get("called"))
