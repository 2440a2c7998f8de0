"""Keeps a collected session to fork candidates from, for as long as that is sound."""

from lsr.core.verdict import Program
from lsr.judge.run.runner import RunLimits, Runner, TestFilter
from lsr.judge.select.findings import RelevantTests
from lsr_sandbox.messages import CaseRecord, Report

# After this many warm sessions, a new import for each candidate is cheaper.
_MOST_SPOILT = 3
# A session that has died is warmed up once more for the same candidate.
_TRIES = 2


class WarmSession:
    def __init__(self, runner: Runner, relevant: RelevantTests) -> None:
        self._runner = runner
        self._relevant = relevant
        self._can_swap = not (relevant.called_at_import or runner.function.is_nested)
        self._spoilt = 0
        # What the live session has collected, and for which filter.
        self._cases: list[CaseRecord] | None = None
        self._filter: TestFilter | None = None

    @property
    def is_ready(self) -> bool:
        return self._can_swap and self._cases is not None

    def learn_from(self, other: "WarmSession") -> None:
        """Whether swapping is sound holds in any sandbox."""
        self._can_swap = other._can_swap
        self._spoilt = other._spoilt

    def distrust(self) -> None:
        self._can_swap = False

    def run(self, program: Program, limits: RunLimits) -> Report | None:
        """None if this candidate needs a new import."""
        for _ in range(_TRIES):
            self.warm_up()
            if self._cases is None or not self._can_swap:
                return None
            report = self._runner.swap(self._cases, program, limits)
            if report["end"] == "mismatch":
                if "running" in report:  # A test starts another Python, and will for any body.
                    self._can_swap = False
                return None
            if report.get("is_dirty"):  # What it wrote would be there for the next candidate.
                self._cases = None
                self._spoilt += 1
                self._can_swap = self._spoilt < _MOST_SPOILT
            if report["end"] != "cold":
                return report
            self._cases = None
        return None

    def warm_up(self) -> None:
        relevant = self._relevant
        if not self._runner.worker.is_running or self._filter != relevant.filter:
            self._cases = None
        if self._cases is not None or not self._can_swap:
            return
        report = self._runner.warm(relevant.filter, relevant.stand_in)
        if report["end"] != "ready" or report["errors"]:
            self._can_swap = False
            return
        limits = RunLimits(self._runner.worker.settings.test_timeout, tripwire=True)
        canary = self._runner.swap(report["cases"], relevant.stand_in or Program("pass"), limits)
        if canary["end"] == "cold":
            return
        self._can_swap = self._is_sound(canary)
        self._cases = report["cases"]
        self._filter = relevant.filter

    def _is_sound(self, canary: Report) -> bool:
        """Swapped code must reach every test that an import reaches."""
        if canary["end"] == "mismatch" or canary.get("is_dirty"):
            return False
        reached = {result["key"] for result in canary["results"] if result.get("called")}
        callers = {case["key"] for case in self._relevant.cases if case.get("called")}
        return reached >= callers
