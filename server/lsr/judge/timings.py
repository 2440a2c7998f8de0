"""How long the chosen tests take, and the limits that follow for the next candidate."""

from dataclasses import dataclass, field, replace

from lsr.judge.run.outcomes import has_failed
from lsr.judge.run.runner import RunLimits
from lsr.judge.run.suite import Suite
from lsr_sandbox.messages import Report

# A test gets so many times its longest time so far, and a margin in seconds.
_TIMES_THE_LONGEST = 10
_MARGIN = 0.3
_MARGIN_UNTIL_IT_HAS_PASSED = 1.0
# Tests that take no longer than a few tokens tell more by running to their end.
_CHEAPEST_TO_STOP = 0.15
_ROUNDING_ERROR = 1e-9


@dataclass
class Timings:
    """Endless loops are common, so deadlines shrink to a multiple of each test's usual time."""

    full_deadline: float
    # Each test's longest time in seconds, by its key.
    longest: dict[str, float]
    have_passed: set[str] = field(default_factory=set)
    # The first body is the likeliest. It may be right and simply slow, so it is not hurried.
    is_first: bool = True
    # Of the last run that went through all tests.
    test_count: int = 0
    usual_seconds: float = 0.0

    @classmethod
    def at_discovery(cls, suite: Suite) -> "Timings":
        longest = {case["key"]: case["seconds"] for case in suite.relevant.cases}
        return cls(suite.runner.worker.settings.test_timeout, longest)

    def copy(self) -> "Timings":
        return replace(self, longest=dict(self.longest), have_passed=set(self.have_passed))

    def limits(self, suite: Suite, *, patient: bool = False, to_beat: float = 0.0) -> RunLimits:
        """With `to_beat`, a run stops once it has too many failures to reach that share."""
        deadlines = {} if patient else {key: self._deadline_of(key) for key in self.longest}
        deadlines |= suite.relevant.deadlines
        limits = RunLimits(self.full_deadline, deadlines, suite.import_timeout)
        if not to_beat or self.usual_seconds <= _CHEAPEST_TO_STOP:
            return limits
        most_failures = int(self.test_count * (1 - to_beat) + _ROUNDING_ERROR)
        return replace(limits, most_failures=most_failures)

    def are_cheap(self, suite: Suite) -> bool:
        return suite.is_fast and self.usual_seconds <= _CHEAPEST_TO_STOP

    def _deadline_of(self, key: str) -> float:
        margin = _MARGIN if key in self.have_passed else _MARGIN_UNTIL_IT_HAS_PASSED
        return min(self.full_deadline, _TIMES_THE_LONGEST * self.longest[key] + margin)

    def note_passes(self, report: Report) -> None:
        for result in report["results"]:
            if result["outcome"] == "passed":
                key = result["key"]
                self.have_passed.add(key)
                self.longest[key] = max(result["seconds"], self.longest.get(key, 0))

    def note_a_whole_body(self, report: Report, test_count: int) -> None:
        self.note_passes(report)
        self.is_first = False
        if len(report["results"]) == len(report["cases"]):
            self.test_count = test_count
            self.usual_seconds = sum(result["seconds"] for result in report["results"])

    def start_over(self) -> None:
        """For when the chosen tests, or the way of running them, have changed."""
        self.is_first = True
        self.usual_seconds = 0.0

    def was_hurried(self, report: Report) -> bool:
        """Whether all that went wrong is that a test missed a shortened deadline."""
        outcomes = {
            result["outcome"]
            for result in filter(has_failed, report["results"])
            if result["outcome"] == "timeout" or not result["is_context"]
        }
        return outcomes == {"timeout"} and report["timeout"] < self.full_deadline
