"""What a plain run has shown, and how that is read from the sandbox's report."""

import functools
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.ids import TestId
from lsr.judge.run.outcomes import Outcomes, has_failed
from lsr.judge.run.runner import Runner, interruption
from lsr_sandbox.messages import CaseRecord, Failure, Report

_FOUND_NO_TESTS = 5  # The exit status of both pytest and unittest.
_CLEAN_STATUSES = (0, _FOUND_NO_TESTS)
_MOST_LINES_QUOTED = 2
_MOST_CHARACTERS_QUOTED = 300
_COMPLAINT = re.compile(r"(?i)(error|warning|exception): |^FAIL ")
_ROUTINE = re.compile(
    r"\[ *\d+%]$| in [\d.]+s\b|^OK\b"
    r"|^(platform|rootdir|configfile|plugins|collected|test session)\b"
)


@dataclass
class PlainRun:
    # A file that does not load, or "." for a command that does not start, is a failure too.
    results: list[CaseRecord] = field(default_factory=list)
    # Tests that never had their turn.
    unfinished: list[CaseRecord] = field(default_factory=list)
    # The command's last words, if it fails for something other than a test.
    complaint: str = ""
    is_vetoed: bool = False  # A hook has failed the command.
    is_out_of_time: bool = False
    is_stopped: bool = False  # It has ended at the failure that it was to look for.
    # The hidden environment variables that were asked for.
    variables: list[str] = field(default_factory=list)
    # Those that a file has looked up itself, each with that file.
    asked_in: list[tuple[str, str]] = field(default_factory=list)
    # The data files that were read.
    opened: list[Path] = field(default_factory=list)

    @functools.cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.results)

    @property
    def is_green(self) -> bool:
        return not (self.complaint or self.unfinished or any(map(has_failed, self.results)))

    def add(self, other: "PlainRun") -> None:
        """A test that two commands run counts once, and fails if it does under either."""
        by_id = {each["id"]: each for each in self.results}
        for result in other.results:
            if result["id"] not in by_id or has_failed(result):
                by_id[result["id"]] = result
        self.results = list(by_id.values())
        self.unfinished += other.unfinished
        self.complaint = self.complaint or other.complaint
        self.is_vetoed = self.is_vetoed or other.is_vetoed
        self.is_out_of_time = self.is_out_of_time or other.is_out_of_time
        self.is_stopped = self.is_stopped or other.is_stopped
        self.variables += other.variables
        self.asked_in += other.asked_in
        self.opened += other.opened


def is_a_test(result: CaseRecord) -> bool:
    """As opposed to a whole file or folder that was skipped or did not load."""
    return bool(TestId(result["id"]).name)


def read_report(runner: Runner, report: Report) -> PlainRun:
    cases = _numbered_cases(report)
    results = _one_result_each(report, cases)
    for error in report["errors"]:
        path = Path(error["path"] or runner.workspace.root)
        results.setdefault(runner.workspace.relative(path), _unloaded(runner, path, error))
    if interrupted := _interrupted(runner, report, cases, results):
        results[interrupted["id"]] = interrupted
    run = PlainRun(
        results=list(results.values()),
        unfinished=[case for case in cases.values() if case["id"] not in results],
        is_vetoed=report.get("is_vetoed", False),
        is_out_of_time=report["end"] == "out-of-time",
        is_stopped=report["end"] == "stopped",
        variables=report.get("variables", []),
        asked_in=[(name, file) for name, file in report.get("asked_in", [])],
        opened=[Path(each) for each in report.get("opened", [])],
    )
    if run.is_out_of_time and not cases:
        run.unfinished = [CaseRecord(id=".", key=".", path=str(runner.workspace.root))]
    has_a_red_test = any(each.get("is_red") for each in run.results)
    is_unexplained = report.get("status", 0) not in _CLEAN_STATUSES and not has_a_red_test
    if run.is_vetoed or is_unexplained:
        run.complaint = _last_words(report)
    return run


def _numbered_cases(report: Report) -> dict[str, CaseRecord]:
    """By id. Each gets its place among the cases of its test, since ids may vary between runs."""
    cases = {case["id"]: case for case in report["cases"]}
    counts = Counter[str]()
    for case in cases.values():
        counts[case["key"]] += 1
        case["ordinal"] = counts[case["key"]]
    return cases


def _one_result_each(report: Report, cases: dict[str, CaseRecord]) -> dict[str, CaseRecord]:
    """The report has one for each phase and subtest. The first failure stays, or else the last."""
    results: dict[str, CaseRecord] = {}
    for result in report["results"]:
        earlier = results.get(result["id"])
        if earlier and (has_failed(earlier) or earlier.get("is_red")):
            continue
        results[result["id"]] = {"seconds": 0, **cases.get(result["id"], {}), **result}
    return results


def _interrupted(
    runner: Runner, report: Report, cases: dict[str, CaseRecord], results: dict[str, CaseRecord]
) -> CaseRecord | None:
    """The test or the import that has hung, or has ended the command."""
    if report["end"] in ("out-of-time", "stopped"):
        return None
    has_exited = report["end"] == "done"
    ending = report
    if has_exited:  # In the middle of a test or an import, any exit is a crash.
        ending = {**report, "end": "crashed", "exit": report["status"]}
    last_test = report.get("begun", "")
    if last_test in cases and (last_test not in results or not has_exited):
        return {**cases[last_test], **interruption(ending), "is_red": True}
    importing = report.get("importing", "")
    has_started = cases or results or report.get("status") in _CLEAN_STATUSES
    if has_exited and has_started and not importing:
        return None
    if has_exited and report["last_words"].strip():
        message = _last_words(report)
    else:
        message = interruption(ending)["message"]
    return _unloaded(runner, Path(importing or runner.workspace.root), Failure(message=message))


def _unloaded(runner: Runner, path: Path, failure: Failure) -> CaseRecord:
    name = runner.workspace.relative(path)
    reason = runner.index.decoding_error(path) or f"It cannot be loaded: {failure['message']}"
    result = CaseRecord(id=name, key=name, outcome="failed", is_red=True, seconds=0)
    return {**result, **failure, "path": str(path), "message": str(reason)}


def _last_words(report: Report) -> str:
    """Its errors; or else its last line, unless that only sums the tests up."""
    bare = map(_without_rules, report.get("last_words", "").splitlines())
    lines = [line for line in bare if line and not _ROUTINE.search(line)]
    errors = [line for line in lines if _COMPLAINT.search(line)]
    quoted = errors[-_MOST_LINES_QUOTED:] if errors else lines[-1:]
    words = " ".join(quoted)[:_MOST_CHARACTERS_QUOTED]
    status = f"exit status {report.get('status')}"
    return f"{status}: {words}" if words else status


def _without_rules(line: str) -> str:
    """pytest draws them round a heading, as in `==== ERRORS ====`."""
    return " ".join(line.strip("=!-_ ").split())
