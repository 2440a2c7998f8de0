"""Runs of the whole suite that are about no one function: which stubs and functions tests reach."""

import dataclasses
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.ids import TestId, is_within, overlap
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

# The run goes on after each test that hangs or crashes.
_MOST_RESTARTS = 1000
# A function with its file.
_Located = tuple[Path, Function]


@dataclass
class Survey:
    # For each red test's id, the labels of the stubs that it needs.
    needs: dict[str, list[str]] = field(default_factory=dict)
    # Stubs that a passing test reaches, and that are as they should be.
    deliberate: set[str] = field(default_factory=set)
    results: list[CaseRecord] = field(default_factory=list)
    not_run: list[NotRun] = field(default_factory=list)

    def cut_short_near(self, stubs: list[_Located], index: Index) -> Iterator[NotRun]:
        """The tests that ended before it showed whether they need one of these stubs."""
        ties = [Ties(index, path, function) for path, function in stubs]
        for result in self.results:
            was_refused = result["outcome"] == "skipped" and result.get("refusal")
            if result["id"] in self.needs or not (has_failed(result) or was_refused):
                continue
            name = TestId(result["key"]).name
            if any(each.may_reach(Path(result["path"]), name) for each in ties):
                reason = f"It may need a stub, but ends first: {explained(result)}"
                yield NotRun(result["id"], reason)


class Surveyor:
    def __init__(self, runner: Runner, tests: Sequence[str], exclude: Sequence[str]) -> None:
        self._runner = runner
        self._tests = tuple(tests)
        self._exclude = tuple(exclude)

    def survey(self, stubs: list[Stub]) -> Survey:
        """Run the tests as things stand, and then the red ones with each stub returning a mock."""
        runner = self._runner
        waiting = Waiting(stubs, None)
        runner.waiting = waiting
        report = self._run(self._tests)
        results = report["results"]
        red = [result for result in results if result.get("waits_for")]
        needs = {result["id"]: result["waits_for"] for result in red}
        needs |= self._needs_of_unloadable_files(report, waiting)
        self._add_those_that_name_a_stub(needs, results, stubs)

        accepted = (waiting.stubs[number] for number in waiting.accepted)
        deliberate: set[str] = {stub.label for stub in accepted if not _is_needed(stub, needs)}
        needs = _without(deliberate, needs)
        unwritten = [stub for stub in stubs if stub.label not in deliberate]
        self._add_those_behind_the_first(needs, red, unwritten)

        done = {result["id"] for result in results}
        not_run = [*_unloadable_files(runner, report), *_never_reached(runner, report, done)]
        not_run = [each for each in not_run if each.id not in needs]
        return Survey(needs, deliberate, results, not_run)

    def _needs_of_unloadable_files(self, report: Report, waiting: Waiting) -> dict[str, list[str]]:
        """These call a stub while they are imported."""
        workspace = self._runner.workspace
        needs: dict[str, list[str]] = {}
        for error in report["errors"]:
            if "stopped_by" in error:
                file = workspace.relative(Path(error["path"] or workspace.root))
                needs[file] = [waiting.stubs[error["stopped_by"]].label]
        return needs

    def _add_those_behind_the_first(
        self, needs: dict[str, list[str]], red: list[CaseRecord], stubs: list[Stub]
    ) -> None:
        """A red test stops at its first stub. With mocks it goes on to the others."""
        waiting = Waiting(stubs, None)
        self._runner.waiting = waiting
        if not red:
            return
        for result in self._run([each["key"] for each in red], "stand-ins")["results"]:
            test = result["id"]
            if test in needs:
                reached = (waiting.stubs[number].label for number in result.get("stubs", ()))
                needs[test] = list(dict.fromkeys([*needs[test], *reached]))

    def _add_those_that_name_a_stub(
        self, needs: dict[str, list[str]], results: list[CaseRecord], stubs: list[Stub]
    ) -> None:
        """A failing test may never enter one that is compiled, or should be an async generator."""
        index = self._runner.index
        unexplained = [r for r in results if r["outcome"] == "failed" and r["id"] not in needs]
        for path in dict.fromkeys(Path(each["path"]) for each in unexplained):
            for stub in stubs:
                if not index.mentions(path, stub.function.name):
                    continue
                naming = index.tests_naming(path, stub.path, stub.function)
                for result in unexplained:
                    if result["key"] in naming:
                        needs.setdefault(result["id"], []).append(stub.label)

    def complaints(self, stubs: list[Stub]) -> str:
        """Why the tests fail or do not load, even with each stub returning a mock."""
        self._runner.waiting = Waiting(stubs, None)
        report = self._run(self._tests, "stand-ins")
        records = [*report["errors"], *report["results"]]
        return "\n".join(each.get("message", "") for each in records)

    def outcomes(self) -> tuple[dict[str, bool], list[NotRun]]:
        """By a plain run: whether each test or file passes, and those that give no verdict."""
        runner = self._runner
        limits = PlainLimits(seconds=runner.worker.settings.confirm_timeout)
        run = run_plainly(runner, self._wanted(self._tests), None, limits)
        passes = {}
        not_run = []
        for result in run.results:
            test = TestId(result["id"])
            if test != "." and not any(overlap(test, each) for each in self._tests):
                continue
            is_skipped = result["outcome"] == "skipped"
            if not is_skipped:
                passes[result["id"]] = result["outcome"] == "passed"
            if is_skipped or not test.name:  # A file has a result only if it does not load.
                not_run.append(NotRun(result["id"], explained(result)))
        for unfinished in run.unfinished:
            passes[unfinished["id"]] = False
        return passes, [*not_run, *reasons_for(run, runner)]

    def reached_by(self, tests: Sequence[str]) -> list[set[tuple[Path, str]]]:
        """For each of these tests that fails, the files and dotted names of what it runs."""
        results = self._run(tests, "functions")["results"]
        failing = (each for each in results if each["outcome"] == "failed")
        return [
            {(path, function.qualname) for path, function in self._functions(result)}
            for result in failing
        ]

    def callers(self) -> dict[tuple[Path, int], list[str]] | None:
        """For each function's file and first line, the keys of the tests that run it.

        None if some tests did not load or end, so that nothing can be said of the others.
        """
        report = self._run(self._tests, "functions")
        if report["errors"] or report["end"] != "done":
            return None
        found = defaultdict[tuple[Path, int], dict[str, None]](dict)
        for result in report["results"]:
            for path, function in self._functions(result):
                found[path, function.first_line][result["key"]] = None
        return {place: list(keys) for place, keys in found.items()}

    def suspects(self, test: str) -> list[_Located]:
        """What a failing test runs. First come those that mostly failing tests run (Ochiai)."""
        in_all = Counter[_Located]()
        in_failing = Counter[_Located]()
        suspects: set[_Located] = set()
        named: set[str] = set()
        for result in self._run(self._tests, "functions", likely=(test,))["results"]:
            functions = set(self._functions(result))
            in_all.update(functions)
            if result["outcome"] in ("passed", "skipped"):
                continue
            in_failing.update(functions)
            if is_within(result["id"], [test]):
                suspects.update(functions)
                named.update(self._names_in(result))

        def rank(suspect: _Located) -> tuple[float, bool, Path, int]:
            path, function = suspect
            score = in_failing[suspect] / math.sqrt(in_all[suspect])
            return -score, function.name not in named, path, function.first_line

        return sorted(suspects, key=rank)

    def _names_in(self, result: CaseRecord) -> set[str]:
        tests = self._runner.index.outline(Path(result["path"])).tests
        node = tests.get(TestId(result["key"]).name)
        return set(names_in(node)) if node else set()

    def _functions(self, result: CaseRecord) -> Iterator[_Located]:
        """Those of the project's own code that the test ran, other than nested ones."""
        index = self._runner.index
        for file, line, name in result.get("functions", ()):
            path = Path(file)
            module = index.workspace.module(path) if index.is_code(path) else None
            function = module.starting_at.get((line, name)) if module else None
            if function and not function.is_nested:
                yield path, function

    def _wanted(self, tests: Sequence[str]) -> TestFilter:
        wanted = TestFilter((), None, docstring=False, exclude=self._exclude, whole=True)
        if not tests or "." in tests:
            return wanted
        paths = {self._runner.workspace.root / TestId(test).file for test in tests}
        files = tuple(sorted(filter(Path.is_file, paths)))
        has_a_folder = len(files) < len(paths)
        return dataclasses.replace(wanted, files=files, keys=tuple(tests), whole=has_a_folder)

    def _run(
        self, tests: Sequence[str], observe: Observe = "", likely: tuple[str, ...] = ()
    ) -> Report:
        runner = self._runner
        settings = runner.worker.settings
        wanted = self._wanted(tests)
        limits = RunLimits(
            settings.test_timeout,
            ends=time.time() + settings.confirm_seconds,
            restarts=_MOST_RESTARTS,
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


def _without(labels: set[str], needs: dict[str, list[str]]) -> dict[str, list[str]]:
    """A test that needs no other stub is left out."""
    rest = {test: [each for each in needed if each not in labels] for test, needed in needs.items()}
    return {test: needed for test, needed in rest.items() if needed}


def _unloadable_files(runner: Runner, report: Report) -> Iterator[NotRun]:
    for error in report["errors"]:
        if not error["path"]:
            continue
        path = Path(error["path"])
        reason = runner.index.decoding_error(path) or f"It cannot be loaded: {explained(error)}"
        yield NotRun(runner.workspace.relative(path), str(reason))


def _never_reached(runner: Runner, report: Report, done: set[str]) -> list[NotRun]:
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
