"""Which of the whole suite's failures a body is to blame for."""

import ast
import builtins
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
from lsr.workspace.outline import names_in
from lsr_sandbox.messages import Context, Report, Result

_DOES_NOTHING = Program("return\n")
_BUILT_IN = frozenset(vars(builtins))
_OWN_FAULTS = ("NotImplementedError", "ModuleNotFoundError", "ImportError", "fixture ")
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
            if self.verdict or not (own or others):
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
                guilty += [
                    test for each in alike for test in self._settle(each, bool(other.of(each)))
                ]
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
        known = self.suite.relevant.alike
        if new := [each for each in failures if signature(each) not in known]:
            files, exclude = tuple({Path(r["path"]) for r in new}), self.suite.relevant.exclude
            wanted = TestFilter(files, tuple({each["key"] for each in new}), exclude=exclude)
            if self._has_real_rival and any(map(self._earlier_callers, new)):
                wanted = self.suite.relevant.widened("all", new)
            other = self._run_other_body(wanted, new)
            known.update(signature(r) for r in new if other.repeats(r) and not _calls(other.of(r)))
        for test in (each for each in failures if signature(each) in known):
            if guilty := self._settle(test):
                self._join(
                    guilty, max("file", self.suite.relevant.filter.context, key=CONTEXTS.index)
                )
                return []
        return [each for each in failures if signature(each) not in known]

    def _settle(self, test: Result, is_compared: bool = True) -> list[Result]:
        """For a test that no body is known to pass: the tests that must join, if any."""
        earlier = self._earlier_callers(test)
        if not (self._may_see_its_work(test) and (earlier or self.whole.get("import_callers"))):
            self.unrelated.append(test)
            return []
        if not is_compared and self.suite.function.is_stub:  # Without a body it cannot even start.
            return [test]
        near = [each for each in earlier if each["path"] == test["path"]]
        sharing = [each for each in near if {*each["shares"]} & {*test["shares"]}]
        reads_state = any("." in name for name in test["shares"])
        every = [each for each in self.whole["results"] if each.get("called")]
        callers = sharing or (near if reads_state else every)
        # If they check nothing themselves, this test is where their work is checked.
        if near and test["outcome"] == "failed":
            idle = self._run(self.suite.relevant.widened("shared", callers), _DOES_NOTHING, callers)
            if (any if sharing or reads_state else all)(map(idle.passes, callers)):
                return [*callers, test]
        reason = f"It fails with each body tried, after the function has run: {explained(test)}"
        self.undecided.append(NotRun(test["id"], reason))
        return []

    def _earlier_callers(self, test: Result) -> list[Result]:
        return [
            r for r in self.whole["results"] if r.get("called") and r["number"] < test["number"]
        ]

    def _may_see_its_work(self, test: Result) -> bool:
        """Whether it uses anything through which an earlier call could have reached it."""
        runner, path = self.suite.runner, Path(test["path"])
        node = runner.index.outline(path).tests.get(test["key"].partition("::")[2])
        if test.get("message", "").startswith(_OWN_FAULTS):
            return False
        if node is None or node.args.args:  # Fixtures, or a test case's client and database.
            return node is None or bool(names_in(ast.Module(node.body, [])) - _BUILT_IN)
        return path in runner.index.reaching(runner.path) and bool(names_in(node) - _BUILT_IN)

    def _join(
        self, tests: list[Result], context: Context, results: list[Result] | None = None
    ) -> None:
        suite, relevant = self.suite, self.suite.relevant
        # With `results`, time has run out on these tests, so only those chosen before run again.
        before = suite.check(self.program) if results else None
        relevant.deadlines = relevant.deadlines | self._deadlines(tests)
        relevant.filter = relevant.widened(context, tests)
        verdict = before or suite.check(self.program)
        if results or not verdict.failures:  # It has failed twice, whatever it does now.
            refuting = {each["id"]: each for each in results or tests}
            rest = [test for test in verdict.tests if test.id not in refuting]
            verdict = suite.verdict_of([*refuting.values()], True, rest)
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
