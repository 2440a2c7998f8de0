"""The relevant tests of one function, ready to give a verdict on any body."""

import dataclasses

from lsr.core.verdict import Program, TestResult, Verdict
from lsr.judge.blockers import explained
from lsr.judge.discovery import RelevantTests
from lsr.judge.runner import IMPORT_TIMEOUT, RunLimits, Runner
from lsr.source.edit import compile_error
from lsr_sandbox.messages import Outcome, Report, Result, new_report


class Suite:
    def __init__(self, runner: Runner, relevant: RelevantTests) -> None:
        self.runner, self.relevant = runner, relevant
        self.function = runner.function
        self._can_swap = not (relevant.called_at_import or self.function.is_nested)
        self._warm_cases: list[Result] | None = None
        deadline = runner.worker.settings.test_timeout
        self.import_timeout = 2 * deadline if relevant.called_at_import else IMPORT_TIMEOUT

    @property
    def is_fast(self) -> bool:
        """Whether candidates are forked from a collected session, and not imported afresh."""
        return self._can_swap and self._warm_cases is not None

    def check(self, program: Program | None) -> Verdict:
        """The most faithful verdict: a new import, full deadlines. None is the present body."""
        if error := compile_error(self.function, program.body if program else self.function.body):
            return self.all_failed(error)
        limits = RunLimits(
            self.runner.worker.settings.test_timeout, {}, self.import_timeout, restarts=1
        )
        return self.verdict(self.runner.fresh(self.relevant.filter, program, limits))

    def run(self, program: Program, limits: RunLimits) -> Report:
        """The quickest sound way to run a candidate that compiles."""
        for _ in range(2):
            self.warm_up()
            if self._warm_cases is None or not self._can_swap:
                break
            report = self.runner.swap(self._warm_cases, program, limits)
            if report["end"] == "mismatch":
                break
            if report["end"] != "cold":
                return {**report, "swapped": True}
            self._warm_cases = None
        return self.runner.fresh(self.relevant.filter, program, limits)

    def warm_up(self) -> None:
        if not self.runner.worker.is_running:
            self._warm_cases = None
        if self._warm_cases is not None or not self._can_swap:
            return
        report = self.runner.warm(self.relevant.filter)
        if report["end"] != "ready" or report["errors"]:
            self._can_swap = False
            return
        # Swapped code must reach every test that an import reaches: try it with a canary.
        limits = RunLimits(self.runner.worker.settings.test_timeout, tripwire=True)
        canary = self.runner.swap(report["cases"], Program("pass"), limits)
        if canary["end"] == "cold":
            return
        reached = {result["key"] for result in canary["results"] if result.get("called")}
        self._can_swap = reached >= {c["key"] for c in self.relevant.cases if c.get("called")}
        self._warm_cases = report["cases"]

    def distrust_swapping(self) -> None:
        self._can_swap = False

    def verdict(self, report: Report) -> Verdict:
        for result in report["results"] if self.runner.worker.settings.allow_network else ():
            if result.get("refusal") == "network":  # Then it is the other end that refuses.
                del result["refusal"]
        tests = [_result(result) for result in report["results"]]
        unrun = "Not run, because an earlier test hung or crashed."
        tests += [_failed(case, unrun) for case in report["cases"][len(tests) :]]
        tests += self._uncollected(report)
        called = report.get("import_callers") or any(r.get("called") for r in report["results"])
        verdict = Verdict(tuple(tests))
        if verdict.is_pass and not called:
            return dataclasses.replace(verdict, objection="no test called it")
        return verdict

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
            reason, outcome = explained(report["errors"][0]), "failed"
        elif report["end"] in ("timeout", "crashed") and not present:
            how = "never ends" if report["end"] == "timeout" else "ends the process"
            reason, outcome = (
                f"Importing the workspace {how}.",
                "timeout" if report["end"] == "timeout" else "crashed",
            )
        else:
            reason, outcome = "The test was not collected.", "failed"
        missing = []
        for key in self.relevant.filter.keys or ():
            if key in present or any(name.startswith(f"{key}::") for name in present):
                continue
            known = [case for case in self.relevant.cases if key in (case["key"], case["id"])]
            # A key that was only read from the source may not be a test at all.
            guessed = [Result(id=key)] if report["errors"] or not present else []
            missing += [
                _result(case)
                if case.get("outcome") == "skipped"
                else _failed(case, reason, outcome)
                for case in known or guessed
            ]
        return (
            missing
            if missing or present
            else [_failed({"id": self.function.qualname}, reason, outcome)]
        )


def _result(result: Result) -> TestResult:
    return TestResult(
        *(result["id"], result["outcome"], explained(result)),
        path=result.get("path", ""),
        line=result.get("line", 0),
        statement=result.get("statement", ""),
        expected=result.get("expected", ""),
        actual=result.get("actual", ""),
        raised=result.get("raised", ""),
        refusal=result.get("refusal", ""),
    )


def _failed(case: Result, message: str, outcome: Outcome = "failed") -> TestResult:
    return TestResult(case["id"], outcome, message, case.get("path", ""), case.get("line", 0))
