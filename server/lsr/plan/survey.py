"""Runs of the whole suite that are about no one function: which stubs and functions tests reach."""

import contextlib
import dataclasses
import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.ids import is_within, overlap
from lsr.core.verdict import NotRun
from lsr.judge.confirm.plain import PlainLimits, reasons_for, run_plainly
from lsr.judge.run.outcomes import has_failed
from lsr.judge.run.runner import RunLimits, Runner, TestFilter, startup_failure
from lsr.judge.run.waiting import Waiting
from lsr.judge.select.bearing import Ties
from lsr.judge.select.blockers import explained
from lsr.source.function import Function
from lsr.workspace.index import Index
from lsr.workspace.outline import names_in
from lsr.workspace.stubs import Stub, StubKind
from lsr_sandbox.messages import CaseRecord, Observe, Report


@dataclass
class Survey:
    # For each red test's id, the labels of the stubs that it needs.
    needs: dict[str, list[str]] = field(default_factory=dict)
    # Stubs that a passing test reaches, and that are as they should be.
    deliberate: set[str] = field(default_factory=set)
    results: list[CaseRecord] = field(default_factory=list)
    not_run: list[NotRun] = field(default_factory=list)

    def cut_short_near(self, stubs: list[tuple[Path, Function]], index: Index) -> Iterator[NotRun]:
        """The tests that ended before it showed whether they need one of these stubs."""
        ties = [Ties(index, path, function) for path, function in stubs]
        for result in self.results:
            is_open = has_failed(result) or (
                result["outcome"] == "skipped" and result.get("refusal")
            )
            place = Path(result["path"]), result["key"].partition("::")[2]
            if (
                is_open
                and result["id"] not in self.needs
                and any(t.may_reach(*place) for t in ties)
            ):
                yield NotRun(
                    result["id"], f"It may need a stub, but ends first: {explained(result)}"
                )


class Surveyor:
    def __init__(self, runner: Runner, tests: Sequence[str], exclude: Sequence[str]) -> None:
        self._runner = runner
        self._tests = tuple(tests)
        self._exclude = tuple(exclude)

    def survey(self, stubs: list[Stub]) -> Survey:
        """First as things stand. Then the red tests again, with stubs that agree to all."""
        runner = self._runner
        waiting = runner.waiting = Waiting(stubs, None)
        report = self._run(self._tests)
        red = [each for each in report["results"] if each.get("waits_for")]
        needs = {each["id"]: each["waits_for"] for each in red}
        for error in (each for each in report["errors"] if "stopped_by" in each):
            file = runner.workspace.relative(Path(error["path"] or runner.workspace.root))
            needs[file] = [waiting.stubs[error["stopped_by"]].label]
        self._add_those_that_name_a_stub(needs, report["results"], stubs)
        accepted = (waiting.stubs[number] for number in waiting.accepted)
        deliberate = {stub.label for stub in accepted if not _is_needed(stub, needs)}
        needs = {test: [n for n in labels if n not in deliberate] for test, labels in needs.items()}
        needs = {test: labels for test, labels in needs.items() if labels}
        runner.waiting = Waiting([s for s in stubs if s.label not in deliberate], None)
        for result in self._run([r["key"] for r in red], "stand-ins")["results"] if red else ():
            if result["id"] in needs:
                reached = (runner.waiting.stubs[number].label for number in result.get("stubs", ()))
                needs[result["id"]] = [*dict.fromkeys([*needs[result["id"]], *reached])]
        done = {each["id"] for each in report["results"]}
        not_run = [*unloadable_files(runner, report), *never_reached(runner, report, done)]
        not_run = [each for each in not_run if each.id not in needs]
        return Survey(needs, deliberate, report["results"], not_run)

    def _add_those_that_name_a_stub(
        self, needs: dict[str, list[str]], results: list[CaseRecord], stubs: list[Stub]
    ) -> None:
        """A failing test may never enter one that is compiled, or should be an async generator."""
        index = self._runner.index
        unexplained = [r for r in results if r["outcome"] == "failed" and r["id"] not in needs]
        for path in dict.fromkeys(Path(each["path"]) for each in unexplained):
            for stub in (each for each in stubs if index.mentions(path, each.function.name)):
                naming = index.tests_naming(path, stub.path, stub.function)
                for result in (each for each in unexplained if each["key"] in naming):
                    needs.setdefault(result["id"], []).append(stub.label)

    def complaints(self, stubs: list[Stub]) -> str:
        """Why the tests fail or do not load, even with stubs that agree to all."""
        self._runner.waiting = Waiting(stubs, None)
        messages = [*(report := self._run(self._tests, "stand-ins"))["errors"], *report["results"]]
        return "\n".join(each.get("message", "") for each in messages)

    def outcomes(self) -> tuple[dict[str, bool], list[NotRun]]:
        """By a plain run: whether each test or file passes, and those that give no verdict."""
        runner = self._runner
        limits = PlainLimits(seconds=runner.worker.settings.confirm_timeout)
        run = run_plainly(runner, self._wanted(self._tests), None, limits)
        results = [
            r
            for r in run.results
            if r["id"] == "." or any(overlap(r["id"], t) for t in self._tests)
        ]
        unloaded = (r for r in results if "::" not in r["id"] or r["outcome"] == "skipped")
        not_run = [*(NotRun(r["id"], explained(r)) for r in unloaded), *reasons_for(run, runner)]
        passes = {r["id"]: r["outcome"] == "passed" for r in results if r["outcome"] != "skipped"}
        return passes | {each["id"]: False for each in run.unfinished}, not_run

    def reached_by(self, tests: Sequence[str]) -> list[set[tuple[Path, str]]]:
        """For each of these tests that fails, the files and dotted names of what it runs."""
        results = self._run(tests, "functions")["results"]
        failing = (each for each in results if each["outcome"] == "failed")
        return [{(path, f.qualname) for path, f in self._functions(each)} for each in failing]

    def suspects(self, test: str) -> list[tuple[Path, Function]]:
        """What a failing test runs. First come those that mostly failing tests run (Ochiai)."""
        results = self._run(self._tests, "functions", likely=(test,))["results"]
        runs = [(each, set(self._functions(each))) for each in results]
        failing = [
            (each, run) for each, run in runs if each["outcome"] not in ("passed", "skipped")
        ]
        own = [(each, run) for each, run in failing if is_within(each["id"], [test])]
        in_all = Counter(function for _, run in runs for function in run)
        in_failing = Counter(function for _, run in failing for function in run)
        index = self._runner.index
        outlines = (
            index.outline(Path(r["path"])).tests.get(r["key"].partition("::")[2]) for r, _ in own
        )
        named = {name for node in outlines if node for name in names_in(node)}

        def rank(each: tuple[Path, Function]) -> tuple[object, ...]:
            path, function = each
            score = in_failing[each] / math.sqrt(in_all[each])
            return -score, function.name not in named, path, function.first_line

        return sorted({each for _, run in own for each in run}, key=rank)

    def _functions(self, result: CaseRecord) -> Iterator[tuple[Path, Function]]:
        index = self._runner.index
        for file, line, name in result.get("functions", ()):
            module = index.workspace.module(Path(file)) if index.is_code(Path(file)) else None
            with contextlib.suppress(KeyError):
                if module and not (function := module.starting_at[line, name]).is_nested:
                    yield Path(file), function

    def _wanted(self, tests: Sequence[str]) -> TestFilter:
        wanted = TestFilter((), None, docstring=False, exclude=self._exclude, whole=True)
        if not tests or "." in tests:
            return wanted
        paths = {self._runner.workspace.root / test.partition("::")[0] for test in tests}
        files = tuple(sorted(filter(Path.is_file, paths)))
        is_whole = len(files) < len(paths)
        return dataclasses.replace(wanted, files=files, keys=tuple(tests), whole=is_whole)

    def _run(
        self, tests: Sequence[str], observe: Observe = "", likely: tuple[str, ...] = ()
    ) -> Report:
        runner = self._runner
        settings = self._runner.worker.settings
        wanted = self._wanted(tests)
        limits = RunLimits(
            settings.test_timeout,
            ends=time.time() + settings.confirm_seconds,
            restarts=1000,
            observe=observe,
            likely=likely,
        )
        return runner.fresh(wanted, None, limits)


def _is_needed(stub: Stub, needs: dict[str, list[str]]) -> bool:
    """Whether a stub is unwritten although some test accepts it."""
    waiting = [labels for labels in needs.values() if stub.label in labels]
    if stub.kind != StubKind.DOES_NOTHING:
        return bool(waiting)
    return bool(stub.function.docstring) and [stub.label] in waiting


def unloadable_files(runner: Runner, report: Report) -> Iterator[NotRun]:
    for error in (each for each in report["errors"] if each["path"]):
        path = Path(error["path"])
        reason = runner.index.decoding_error(path) or f"It cannot be loaded: {explained(error)}"
        yield NotRun(runner.workspace.relative(path), str(reason))


def never_reached(runner: Runner, report: Report, done: set[str]) -> list[NotRun]:
    """The tests, or the files if the run ended before it had collected them."""
    if report["end"] == "out-of-time":
        seconds = runner.worker.settings.confirm_timeout
        reason = f"The suite was stopped after {seconds:g} s; raise `confirm_timeout` to run all."
    elif report["cases"]:
        reason = "An earlier test hung or crashed."
    else:
        reason = f"The whole suite does not start: {explained(startup_failure(report))}"
    if report["cases"] or report["end"] == "done":
        return [NotRun(case["id"], reason) for case in report["cases"] if case["id"] not in done]
    names = [runner.workspace.relative(path) for path in runner.index.test_files]
    return [NotRun(name, reason) for name in names or ["."]]
