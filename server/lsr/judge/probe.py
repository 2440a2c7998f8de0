"""Runs tests with a tripwire in place of the function's body, and keeps what that shows."""

import dataclasses
import time
from pathlib import Path

from lsr.judge.runner import RunLimits, Runner, TestFilter
from lsr_sandbox.messages import Failure, Report, Result


class Probe:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.ends = time.time() + runner.worker.settings.discovery_timeout
        self.results: list[Result] = []
        self.errors: dict[Path, Failure] = {}
        self.import_callers: set[tuple[str, int]] = set()
        self.other_copy = ""
        self.out_of_time = False

    def run(self, wanted: TestFilter) -> None:
        if not wanted.files and not wanted.docstring:
            return
        ends = self.ends if wanted.files else 0
        limits = RunLimits(
            self.runner.worker.settings.test_timeout, ends=ends, restarts=1000, tripwire=True
        )
        report = self.runner.fresh(wanted, None, limits)
        self.out_of_time |= report["end"] == "out-of-time"
        self.import_callers |= {(path, line) for path, line in report.get("import_callers", [])}
        self.other_copy = self.other_copy or report.get("other_copy", "")
        if report["end"] not in ("done", "out-of-time") and not report["cases"]:
            self._run_around_failure(wanted, report)
            return
        self.errors.update((Path(error["path"]), error) for error in report["errors"])
        self.results += report["results"]

    def _run_around_failure(self, wanted: TestFilter, report: Report) -> None:
        """One broken conftest, or one import that hangs, must not hide the other files' tests."""
        how = "never ends" if report["end"] == "timeout" else "ends the process"
        stuck = Path(report.get("importing") or "")
        unstarted = report["end"] == "unstarted"
        failure = report["errors"][-1] if unstarted else Failure(message=f"importing it {how}")
        folders = dict.fromkeys(path.parent for path in wanted.files)
        groups = [tuple(path for path in wanted.files if path.parent == each) for each in folders]
        if stuck in wanted.files and not unstarted:
            self.errors[stuck] = failure
            groups = [tuple(path for path in wanted.files if path != stuck)]
        elif len(groups) <= 1:
            self.errors.update(dict.fromkeys(wanted.files or [self.runner.path], failure))
            return
        for files in groups:
            self.run(dataclasses.replace(wanted, files=files))
