"""The chosen tests of one function, ready to give a verdict on any body."""

import dataclasses
import math

from lsr.core.cancel import Cancel
from lsr.core.ids import is_within
from lsr.core.settings import Settings
from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.confirm.plain import PlainLimits, run_plainly
from lsr.judge.run.missing import never_collected, never_run
from lsr.judge.run.outcomes import as_test_result, has_failed
from lsr.judge.run.runner import IMPORT_TIMEOUT, RunLimits, Runner, TestFilter
from lsr.judge.run.warm import WarmSession
from lsr.judge.select.findings import RelevantTests
from lsr.source.edit import compile_error
from lsr_sandbox.messages import CaseRecord, Report, new_report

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
        self._warm = WarmSession(runner, relevant)
        deadline = runner.worker.settings.test_timeout
        self.import_timeout = 2 * deadline if relevant.called_at_import else IMPORT_TIMEOUT

    @property
    def is_fast(self) -> bool:
        """Whether candidates are forked from a collected session, and not imported afresh."""
        return self._warm.is_ready and self.relevant.way == "instrumented"

    @property
    def own_tests(self) -> TestFilter:
        """What the project's own command runs."""
        path = self.runner.path
        # Tests beside the function count too, although no command would look for them there.
        has_own = path in self.relevant.filter.files and not self.runner.index.is_test_file(path)
        tests = self.relevant.given or TestFilter((path,) if has_own else (), whole=True)
        return dataclasses.replace(tests, docstring=False, exclude=self.relevant.exclude)

    @property
    def everything(self) -> TestFilter:
        return dataclasses.replace(self.own_tests, docstring=self.relevant.filter.docstring)

    def twin(self, cancel: Cancel, settings: Settings | None = None) -> "Suite":
        """The same tests in another sandbox, which starts on first use."""
        runner = self.runner.twin(self.runner.worker.twin(settings), cancel)
        twin = Suite(runner, self.relevant)
        twin._warm.learn_from(self._warm)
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
        if self.runner.worker.has_newer_python:
            return ""
        return compile_error(self.function, program.body if program else self.function.body)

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
        report = new_report("timeout" if run.unfinished else "done")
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
        report["timeout"] = math.inf  # No deadline of a hurried run has cut it short.
        return report

    def run(self, program: Program, limits: RunLimits) -> Report:
        """The quickest sound way to run a candidate that compiles."""
        if self.relevant.way != "instrumented" and not (limits.observe or limits.trial):
            return self._run_plainly(program)
        report = self._warm.run(program, limits)
        return report or self.runner.fresh(self.relevant.filter, program, limits)

    def warm_up(self) -> None:
        self._warm.warm_up()

    def distrust_swapping(self) -> None:
        self._warm.distrust()

    def verdict(self, report: Report) -> Verdict:
        results = [result for result in report["results"] if not result["is_context"]]
        if self.runner.worker.settings.allow_network:
            _forget_network_refusals(results)
        unrun = never_run(report)
        tests = [as_test_result(result) for result in results if not result.get("escaped")]
        tests += unrun
        tests += never_collected(report, self.relevant, self.function.qualname)
        not_run = [NotRun(test.id, test.message) for test in tests if test.outcome == "skipped"]
        not_run += [NotRun(result["id"], ESCAPED) for result in results if result.get("escaped")]
        not_run += self.relevant.set_aside
        is_partial = bool(unrun) and report["end"] == "done"
        verdict = Verdict(tuple(tests), not_run=tuple(not_run), is_partial=is_partial)
        return self.refuse_if_uncalled(_with_doubts(verdict, results), results, report)

    def refuse_if_uncalled(
        self, verdict: Verdict, results: list[CaseRecord], report: Report
    ) -> Verdict:
        """Tests that pass without the function say nothing of it."""
        calling = {result["outcome"] for result in results if result.get("called")}
        is_called_at_import = report.get("import_callers") or self.relevant.called_at_import
        is_called = is_called_at_import or "passed" in calling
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
        return Verdict(tuple(never_collected(report, self.relevant, self.function.qualname)))


def _forget_network_refusals(results: list[CaseRecord]) -> None:
    """Where the network is allowed, it is the other end that refuses."""
    for result in results:
        if result.get("refusal") == "network":
            del result["refusal"]


def _with_doubts(verdict: Verdict, results: list[CaseRecord]) -> Verdict:
    """It is unconfirmed, and not failed, if each failure may only be waiting for another stub."""
    doubtful = (result for result in results if has_failed(result) and "may_not_wait" in result)
    doubts = tuple(NotRun(result["id"], result["message"]) for result in doubtful)
    if not doubts or len(doubts) != len(verdict.failures):
        return verdict
    not_run = (*doubts, *verdict.not_run)
    return dataclasses.replace(verdict, not_run=not_run, gaps=doubts, unconfirmed=True)
