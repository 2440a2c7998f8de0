"""The chosen tests of one function, ready to give a verdict on any body."""

import copy
import dataclasses
import math

from lsr.core.cancel import Cancel
from lsr.core.ids import is_within
from lsr.core.settings import Settings
from lsr.core.verdict import NotRun, Program, TestResult, Verdict
from lsr.judge.confirm.plain import PlainLimits, run_plainly
from lsr.judge.run.outcomes import as_test_result, has_failed
from lsr.judge.run.runner import IMPORT_TIMEOUT, RunLimits, Runner, TestFilter, how_it_ended
from lsr.judge.run.worker import Worker
from lsr.judge.select.blockers import explained
from lsr.judge.select.findings import RelevantTests
from lsr.source.edit import compile_error
from lsr_sandbox.messages import CaseRecord, Outcome, Report, new_report

# After this many warm sessions, a new import for each candidate is cheaper.
_MOST_SPOILT = 3
# Beside the whole suite and the project's plugins, a test may take this many times `test_timeout`.
SLOWER = 4
ESCAPED = (
    "It starts Python with -I, -E, -S or its own PYTHONPATH, which here sees the file on disk "
    "and not this body; leave it out."
)


class Suite:
    def __init__(self, runner: Runner, relevant: RelevantTests) -> None:
        self.runner = runner
        self.relevant = relevant
        self.function = runner.function
        self._can_swap = not (relevant.called_at_import or self.function.is_nested)
        self._warm_cases: list[CaseRecord] | None = None
        self._warm_filter: TestFilter | None = None
        self._spoilt = 0
        deadline = runner.worker.settings.test_timeout
        self.import_timeout = 2 * deadline if relevant.called_at_import else IMPORT_TIMEOUT

    @property
    def is_fast(self) -> bool:
        """Whether candidates are forked from a collected session, and not imported afresh."""
        is_warm = self._can_swap and self._warm_cases is not None
        return is_warm and self.relevant.way == "instrumented"

    @property
    def own_tests(self) -> TestFilter:
        """What the project's own command runs."""
        # Tests beside the function count too, although no command would look for them there.
        own = tuple(path for path in self.relevant.filter.files if path == self.runner.path)
        is_test_file = self.runner.index.is_test_file(self.runner.path)
        tests = self.relevant.given or TestFilter(() if is_test_file else own, whole=True)
        return dataclasses.replace(tests, docstring=False, exclude=self.relevant.exclude)

    @property
    def everything(self) -> TestFilter:
        return dataclasses.replace(self.own_tests, docstring=self.relevant.filter.docstring)

    def twin(self, cancel: Cancel, settings: Settings | None = None) -> "Suite":
        """The same tests in another sandbox, which starts on first use."""
        twin = copy.copy(self)
        runner = copy.copy(self.runner)
        worker = self.runner.worker
        runner.worker = Worker(worker.python, worker.root, settings or worker.settings)
        twin.runner = runner
        twin._warm_cases = None
        runner.cancel = cancel
        return twin

    def limits(self) -> RunLimits:
        """Full deadlines."""
        deadline = self.runner.worker.settings.test_timeout
        return RunLimits(deadline, self.relevant.deadlines, self.import_timeout, restarts=1)

    def plain_limits(self) -> PlainLimits:
        """Only a test that is known to be quick has a short deadline."""
        settings = self.runner.worker.settings
        relevant = self.relevant
        keys = {*relevant.quick, *(relevant.filter.keys or ())}
        deadlines = {
            key: SLOWER * relevant.deadlines.get(key, settings.test_timeout) for key in keys
        }
        return PlainLimits(deadlines, settings.confirm_timeout)

    def compile_error(self, program: Program | None) -> str:
        """Under a newer Python than LSR's own, only that one can tell."""
        error = compile_error(self.function, program.body if program else self.function.body)
        return "" if self.runner.worker.has_newer_python else error

    def check(self, program: Program | None) -> Verdict:
        """The chosen tests on a new import. None is the present body."""
        if error := self.compile_error(program):
            return self.all_failed(error)
        return self.verdict(self.fresh(program))

    def fresh(self, program: Program | None) -> Report:
        if self.relevant.way != "instrumented":
            return self._run_plainly(program)
        return self.runner.fresh(self.relevant.filter, program, self.limits())

    def _run_plainly(self, program: Program | None) -> Report:
        """The chosen tests' part of a plain run."""
        wanted = dataclasses.replace(self.relevant.filter, context="file")
        tests = self.everything if self.relevant.way == "whole" else wanted
        run = run_plainly(self.runner, tests, program, self.plain_limits())
        report = new_report("done")
        callers = self.relevant.known_callers
        for result in (*run.results, *run.unfinished):
            if "::" not in result["id"] and "outcome" in result and has_failed(result):
                report["errors"].append(result)
            elif is_within(result["id"], wanted.keys or ()) and result["id"] not in wanted.exclude:
                result["number"] = len(report["cases"])
                result["is_context"] = False
                result["called"] = bool(result.get("called")) or result["key"] in callers
                report["cases"].append(result)
        report["results"] = [case for case in report["cases"] if "outcome" in case]
        self.runner.waiting.settle(report["results"])
        return {**report, "end": "timeout" if run.unfinished else "done", "timeout": math.inf}

    def run(self, program: Program, limits: RunLimits) -> Report:
        """The quickest sound way to run a candidate that compiles."""
        if self.relevant.way != "instrumented" and not (limits.observe or limits.trial):
            return self._run_plainly(program)
        for _ in range(2):
            self.warm_up()
            if self._warm_cases is None or not self._can_swap:
                break
            report = self.runner.swap(self._warm_cases, program, limits)
            if report["end"] == "mismatch":
                self._can_swap = "running" not in report  # Or a test starts another Python.
                break
            if report.get("is_dirty"):  # What it wrote would be there for the next candidate.
                self._warm_cases, self._spoilt = None, self._spoilt + 1
                self._can_swap = self._spoilt < _MOST_SPOILT
            if report["end"] != "cold":
                return {**report, "swapped": True}
            self._warm_cases = None
        return self.runner.fresh(self.relevant.filter, program, limits)

    def warm_up(self) -> None:
        if not self.runner.worker.is_running or self._warm_filter != self.relevant.filter:
            self._warm_cases = None
        if self._warm_cases is not None or not self._can_swap:
            return
        report = self.runner.warm(self.relevant.filter, self.relevant.stand_in)
        if report["end"] != "ready" or report["errors"]:
            self._can_swap = False
            return
        # Swapped code must reach every test that an import reaches: try it with a canary.
        limits = RunLimits(self.runner.worker.settings.test_timeout, tripwire=True)
        canary = self.runner.swap(
            report["cases"], self.relevant.stand_in or Program("pass"), limits
        )
        if canary["end"] == "cold":
            return
        reached = {result["key"] for result in canary["results"] if result.get("called")}
        callers = {case["key"] for case in self.relevant.cases if case.get("called")}
        is_sound = canary["end"] != "mismatch" and not canary.get("is_dirty")
        self._can_swap = is_sound and reached >= callers
        self._warm_cases, self._warm_filter = report["cases"], self.relevant.filter

    def distrust_swapping(self) -> None:
        self._can_swap = False

    def verdict(self, report: Report) -> Verdict:
        results = [result for result in report["results"] if not result["is_context"]]
        done = {result["number"] for result in report["results"]}
        left = [c for c in report["cases"] if c["number"] not in done and not c["is_context"]]
        is_partial = bool(left) and report["end"] == "done"
        unrun = "Not run, because an earlier test " + (
            "failed." if is_partial else "hung or crashed."
        )
        missing = [*(_failed(case, unrun) for case in left), *self._uncollected(report)]
        for result in results if self.runner.worker.settings.allow_network else ():
            if result.get("refusal") == "network":  # Then it is the other end that refuses.
                del result["refusal"]
        tests = (*(as_test_result(each) for each in results if not each.get("escaped")), *missing)
        not_run = [NotRun(test.id, test.message) for test in tests if test.outcome == "skipped"]
        not_run += [NotRun(each["id"], ESCAPED) for each in results if each.get("escaped")]
        verdict = Verdict(
            tests, not_run=(*not_run, *self.relevant.set_aside), is_partial=is_partial
        )
        doubts = [
            NotRun(r["id"], r["message"]) for r in results if has_failed(r) and "may_not_wait" in r
        ]
        if doubts and len(doubts) == len(verdict.failures):
            verdict = dataclasses.replace(
                verdict, not_run=(*doubts, *verdict.not_run), gaps=tuple(doubts), unconfirmed=True
            )
        return self.refuse_if_uncalled(verdict, results, report)

    def refuse_if_uncalled(
        self, verdict: Verdict, results: list[CaseRecord], report: Report
    ) -> Verdict:
        """Tests that pass without the function say nothing of it."""
        calling = {result["outcome"] for result in results if result.get("called")}
        is_called = (
            report.get("import_callers") or self.relevant.called_at_import or "passed" in calling
        )
        if is_called or not verdict.is_pass:
            return verdict
        if calling and verdict.waits_for:
            others = tuple(test for test in verdict.tests if test.outcome != "passed")
            return dataclasses.replace(verdict, tests=others)
        return dataclasses.replace(verdict, objection="no test called it")

    def all_failed(self, message: str) -> Verdict:
        """The verdict on a body that is not worth running."""
        report = new_report("done")
        report["errors"].append({"message": message})
        return Verdict(tuple(self._uncollected(report)))

    def _uncollected(self, report: Report) -> list[TestResult]:
        """Every selected test must report. One that a candidate kept from loading has failed."""
        present = {name for case in report["cases"] for name in (case["id"], case["key"])}
        outcome: Outcome
        if report["errors"]:
            reason = explained(report["errors"][0])
            outcome = "failed"
        elif report["end"] in ("timeout", "crashed") and not present:
            reason = f"Loading the tests {how_it_ended(report)}."
            outcome = "timeout" if report["end"] == "timeout" else "crashed"
        else:
            reason = "The test was not collected."
            outcome = "failed"
        missing = []
        for key in self.relevant.filter.keys or ():
            if key in present or any(name.startswith(f"{key}::") for name in present):
                continue
            known = [case for case in self.relevant.cases if key in (case["key"], case["id"])]
            # A key that was only read from the source may not be a test at all.
            guessed = [CaseRecord(id=key)] if report["errors"] or not present else []
            missing += [
                as_test_result(case)
                if case.get("outcome") == "skipped"
                else _failed(case, reason, outcome)
                for case in known or guessed
            ]
        return (
            missing
            if missing or present
            else [_failed({"id": self.function.qualname}, reason, outcome)]
        )


def _failed(case: CaseRecord, message: str, outcome: Outcome = "failed") -> TestResult:
    return TestResult(case["id"], outcome, message, case.get("path", ""), case.get("line", 0))
