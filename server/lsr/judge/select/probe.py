"""Runs tests with a tripwire in place of the function's body, and keeps what that shows."""

import ast
import dataclasses
import time
from collections.abc import Sequence
from pathlib import Path

from lsr.core.ids import is_within
from lsr.core.verdict import Program
from lsr.judge.confirm.plain import TRIPWIRE, PlainLimits, run_plainly
from lsr.judge.confirm.plain_results import is_a_test
from lsr.judge.run.runner import RunLimits, Runner, TestFilter, startup_failure
from lsr.judge.run.suite import SLOWER
from lsr.judge.select.findings import Way
from lsr_sandbox.messages import CaseRecord, Failure, Report

# Once a test has called the function, the search for more goes on for this long.
_LINGER_SECONDS = 1.0
# The time limit ends a probe, and not the number of tests that hang or crash.
_MOST_RESTARTS = 1000
_NO_TIME_LIMIT = 0.0
_GENERATOR = Program("yield\n")


class Probe:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self._settings = runner.worker.settings
        self._ends = time.time() + self._settings.discovery_timeout
        self.results: list[CaseRecord] = []
        # The files that cannot be loaded.
        self.errors: dict[Path, Failure] = {}
        # The file and the line of each top-level statement that calls the function.
        self.import_callers: set[tuple[str, int]] = set()
        # An installed copy of the function's module, if the tests import one.
        self.other_copy = ""
        self.global_names: set[str] = set()
        # Whether every test that was asked for has had its turn.
        self.is_complete = True
        self.way: Way = "instrumented"
        self.stand_in: Program | None = None

    @property
    def out_of_time(self) -> bool:
        return not self.is_complete and time.time() >= self._ends

    @property
    def has_seen_a_call(self) -> bool:
        return any(result.get("called") for result in self.results)

    def run(self, wanted: TestFilter, within: Sequence[str] = ()) -> None:
        """All these tests, in order. With `within`, other files' errors are of no interest."""
        # The docstring's examples run even when the time is up.
        ends = self._ends if wanted.files or wanted.whole else _NO_TIME_LIMIT
        self._run(wanted, self._limits(ends), within)

    def search(self, wanted: TestFilter, likely: tuple[str, ...]) -> None:
        """The likeliest first, and not for long after one has called the function."""
        ends = self._ends
        if self.has_seen_a_call:
            if not self.is_complete:
                return
            ends = min(ends, time.time() + _LINGER_SECONDS)
        limits = self._limits(ends)
        self._run(wanted, dataclasses.replace(limits, likely=likely, linger=_LINGER_SECONDS))

    def try_other_ways(self, wanted: TestFilter) -> None:
        """For tests that seem not to call the function, which the tripwire may only have missed."""
        if self._finds_callers_of_a_generator(wanted):
            self.stand_in = _GENERATOR
        elif self._finds_callers_in_a_plain_run(wanted):
            self.way = "plain"

    def _finds_callers_of_a_generator(self, wanted: TestFilter) -> bool:
        """Nothing in an async stub shows whether it is meant to yield."""
        function = self.runner.function
        if not (function.is_stub and isinstance(function.node, ast.AsyncFunctionDef)):
            return False
        report = self.runner.fresh(wanted, _GENERATOR, self._limits(self._ends))
        return self._adopt_new_callers(report["results"])

    def _finds_callers_in_a_plain_run(self, wanted: TestFilter) -> bool:
        seconds = self._ends - time.time()
        if seconds <= 0 or not (wanted.files or wanted.docstring):
            return False
        deadlines = {each["key"]: self._settings.test_timeout * SLOWER for each in self.results}
        run = run_plainly(self.runner, wanted, TRIPWIRE, PlainLimits(deadlines, seconds))
        tests = filter(is_a_test, run.results)
        return self._adopt_new_callers(
            [{**each, "is_context": False, "shares": []} for each in tests]
        )

    def _adopt_new_callers(self, results: list[CaseRecord]) -> bool:
        """Whether any of these calls the function, and was not yet known to."""
        known = {each["id"] for each in self.results if each.get("called")}
        callers = (each for each in results if each.get("called"))
        new = {each["id"]: each for each in callers if each["id"] not in known}
        others = [each for each in self.results if each["id"] not in new]
        self.results = [*others, *new.values()]
        return bool(new)

    def _limits(self, ends: float) -> RunLimits:
        deadline = self._settings.test_timeout
        return RunLimits(
            deadline, ends=ends, restarts=_MOST_RESTARTS, tripwire=True, observe="values"
        )

    def _run(self, wanted: TestFilter, limits: RunLimits, within: Sequence[str] = ()) -> None:
        if not (wanted.files or wanted.whole or wanted.docstring):
            return
        report = self.runner.fresh(wanted, self.stand_in, limits)
        if report["end"] == "out-of-time":
            self.is_complete = False
        self.import_callers |= {(path, line) for path, line in report.get("import_callers", [])}
        self.other_copy = self.other_copy or report.get("other_copy", "")
        self.results += report["results"]
        self.global_names.update(report.get("global_names", ()))
        self._note_errors(report, wanted, within)

    def _note_errors(self, report: Report, wanted: TestFilter, within: Sequence[str]) -> None:
        has_started = report["end"] in ("done", "out-of-time") or report["cases"]
        if not has_started:
            files = wanted.files or self.runner.index.test_files[:1] or [self.runner.path]
            self.errors.update(dict.fromkeys(files, startup_failure(report)))
            return
        for error in report["errors"]:
            path = Path(error["path"])  # A folder, if its conftest.py is what is broken.
            inside = [file for file in wanted.files if file.is_relative_to(path)]
            if inside:
                self.errors.update(dict.fromkeys(inside, error))
            elif self._is_of_interest(path, within):
                self.errors[path] = error

    def _is_of_interest(self, path: Path, within: Sequence[str]) -> bool:
        if not within or "." in within:
            return True
        return is_within(self.runner.workspace.relative(path), within)
