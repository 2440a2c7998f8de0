"""Runs tests with a tripwire in place of the function's body, and keeps what that shows."""

import ast
import dataclasses
import time
from collections.abc import Sequence
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.ids import is_within
from lsr.core.verdict import Program
from lsr.judge.confirm.plain import TRIPWIRE, PlainLimits, run_plainly
from lsr.judge.run.runner import RunLimits, Runner, TestFilter, startup_failure
from lsr.judge.run.suite import SLOWER
from lsr.judge.select.bearing import Ties
from lsr.judge.select.blockers import blocker
from lsr.judge.select.findings import CONTEXTS, RelevantTests, Way
from lsr_sandbox.messages import CaseRecord, Failure

# Once a test has called the function, the search for more goes on for this long.
_LINGER_SECONDS = 1.0
_MOST_RETRIES = 5
_GENERATOR = Program("yield\n")


class Probe:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self._settings = runner.worker.settings
        self.ends = time.time() + self._settings.discovery_timeout
        self.results: list[CaseRecord] = []
        self.errors: dict[Path, Failure] = {}
        self.import_callers: set[tuple[str, int]] = set()
        self.other_copy = ""
        self.global_names: set[str] = set()
        self.is_complete = True
        self.way: Way = "instrumented"
        self.stand_in: Program | None = None

    @property
    def out_of_time(self) -> bool:
        return not self.is_complete and time.time() >= self.ends

    def run(self, wanted: TestFilter, within: Sequence[str] = ()) -> None:
        """All these tests, in order. With `within`, other files' errors are of no interest."""
        self._run(wanted, self._limits(self.ends if wanted.files or wanted.whole else 0), within)

    def search(self, wanted: TestFilter, likely: tuple[str, ...]) -> None:
        """The likeliest first, and not for long after one has called the function."""
        has_call = any(result.get("called") for result in self.results)
        if has_call and not self.is_complete:
            return
        ends = min(self.ends, time.time() + _LINGER_SECONDS) if has_call else self.ends
        limits = self._limits(ends)
        self._run(wanted, dataclasses.replace(limits, likely=likely, linger=_LINGER_SECONDS))

    def try_other_ways(self, wanted: TestFilter) -> None:
        """For tests that seem not to call the function, which the tripwire may only have missed."""
        function = self.runner.function
        if function.is_stub and isinstance(function.node, ast.AsyncFunctionDef):
            limits = self._limits(self.ends)
            if self._adopt(self.runner.fresh(wanted, _GENERATOR, limits)["results"]):
                self.stand_in = _GENERATOR
                return
        seconds = self.ends - time.time()
        if seconds > 0 and (wanted.files or wanted.docstring):
            deadlines = {each["key"]: self._settings.test_timeout * SLOWER for each in self.results}
            run = run_plainly(self.runner, wanted, TRIPWIRE, PlainLimits(deadlines, seconds))
            tests = (each for each in run.results if "::" in each["id"])
            if self._adopt([{**each, "is_context": False, "shares": []} for each in tests]):
                self.way = "plain"

    def _adopt(self, results: list[CaseRecord]) -> bool:
        """Those that call the function, if any of them is not yet known to."""
        known = {each["id"] for each in self.results if each.get("called")}
        new = {r["id"]: r for r in results if r.get("called") and r["id"] not in known}
        self.results = [*(each for each in self.results if each["id"] not in new), *new.values()]
        return bool(new)

    def _limits(self, ends: float) -> RunLimits:
        return RunLimits(
            self._settings.test_timeout, ends=ends, restarts=1000, tripwire=True, observe="values"
        )

    def _run(self, wanted: TestFilter, limits: RunLimits, within: Sequence[str] = ()) -> None:
        if not (wanted.files or wanted.whole or wanted.docstring):
            return
        report = self.runner.fresh(wanted, self.stand_in, limits)
        self.is_complete &= report["end"] != "out-of-time"
        self.import_callers |= {(path, line) for path, line in report.get("import_callers", [])}
        self.other_copy = self.other_copy or report.get("other_copy", "")
        self.results += report["results"]
        self.global_names.update(report.get("global_names", ()))
        if report["end"] not in ("done", "out-of-time") and not report["cases"]:
            files = wanted.files or self.runner.index.test_files[:1] or [self.runner.path]
            self.errors.update(dict.fromkeys(files, startup_failure(report)))
            return
        for error in report["errors"]:
            path = Path(error["path"])  # A folder, if its conftest.py is what is broken.
            inside = [file for file in wanted.files if file.is_relative_to(path)]
            is_asked = "." in within or is_within(self.runner.workspace.relative(path), within)
            self.errors.update(dict.fromkeys(inside or [path] * (is_asked or not within), error))


def failures_before_the_call(runner: Runner, relevant: RelevantTests) -> list[LsrError]:
    """Tests that no body can mend. One that only lacks earlier tests gets those from now on."""

    def blocked(results: list[CaseRecord]) -> dict[str, CaseRecord]:
        reached = {result["key"] for result in results if result.get("called")}
        failed = (r for r in results if r["outcome"] not in ("passed", "skipped"))
        return {r["key"]: r for r in failed if r["key"] not in reached and not r["is_context"]}

    callers = [case for case in relevant.cases if case.get("called")]
    # The tripwire may have kept an earlier test from cleaning up, or from leaving what this needs.
    ties = Ties(runner.index, runner.path, runner.function)
    for key, case in list(blocked(relevant.cases).items())[:_MOST_RETRIES]:
        if ties.inspects(Path(case["path"]), key.partition("::")[2]):
            continue
        if any(case["path"] == c["path"] and {*case["shares"]} & {*c["shares"]} for c in callers):
            continue
        for context in ("",) if relevant.given or case.get("refusal") else CONTEXTS[1:3]:
            probe = Probe(runner)
            probe.run(
                TestFilter((Path(case["path"]),), (key,), False, relevant.exclude, False, context)
            )
            if probe.results and not blocked(probe.results):
                widest = max(context, relevant.filter.context, key=CONTEXTS.index)
                relevant.filter = relevant.widened(widest)
                break
        else:
            what = f"{case['id']} fails before it calls {runner.function.name}"
            return [blocker(what, case, runner.worker.python)]
    return []


def idle_exclusions(runner: Runner, exclude: Sequence[str]) -> list[str]:
    """The names that fit no test."""
    workspace = runner.workspace
    exclude = [name for name in exclude if not name.startswith("../")]  # Another package's.
    ids = tuple(name for name in exclude if "::" in name)
    files = tuple({workspace.root / name.partition("::")[0] for name in ids})
    known = [workspace.relative(path) for path in (*runner.index.test_files, runner.path)]
    known += [key for path in files for key, _ in runner.index.tests_in(path)]
    if any(not any(is_within(each, [name]) for each in known) for name in ids):
        report = runner.list_cases(TestFilter(files, ids, runner.path in files))
        known += [case["id"] for case in report["cases"]]
        known += ids if report["errors"] else ()  # A file that does not load cannot tell.
    return [name for name in exclude if not any(is_within(each, [name]) for each in known)]
