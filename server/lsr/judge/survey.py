"""Runs of the whole suite that are about no one function: which stubs and functions tests reach."""

import contextlib
import dataclasses
import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.verdict import NotRun
from lsr.judge.findings import is_within, overlap
from lsr.judge.gaps import never_reached, unloadable_files
from lsr.judge.runner import RunLimits, Runner, TestFilter
from lsr.judge.waiting import Waiting
from lsr.source.function import Function
from lsr.workspace.outline import names_in
from lsr.workspace.stubs import Stub
from lsr_sandbox.messages import Observe, Report, Result


@dataclass
class Survey:
    # For each red test's id, the labels of the stubs that it needs.
    needs: dict[str, list[str]] = field(default_factory=dict)
    # Stubs that only passing tests reach.
    deliberate: set[str] = field(default_factory=set)
    results: list[Result] = field(default_factory=list)
    not_run: list[NotRun] = field(default_factory=list)


class Surveyor:
    def __init__(self, runner: Runner, tests: Sequence[str], exclude: Sequence[str]) -> None:
        self._runner, self._tests, self._exclude = runner, tuple(tests), tuple(exclude)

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
        unwritten = {label for labels in needs.values() for label in labels}
        deliberate = {stubs[number].label for number in waiting.deliberate} - unwritten
        runner.waiting = Waiting([s for s in stubs if s.label not in deliberate], None)
        for result in self._run([r["key"] for r in red], "stand-ins")["results"] if red else ():
            if result["id"] in needs:
                reached = (runner.waiting.stubs[number].label for number in result.get("stubs", ()))
                needs[result["id"]] = [*dict.fromkeys([*needs[result["id"]], *reached])]
        done = {each["id"] for each in report["results"]}
        not_run = [*unloadable_files(runner, report), *never_reached(runner, report, done)]
        not_run = [each for each in not_run if each.id not in needs]
        return Survey(needs, deliberate, report["results"], not_run)

    def complaints(self, stubs: list[Stub]) -> str:
        """Why the tests fail or do not load, even with stubs that agree to all."""
        self._runner.waiting = Waiting(stubs, None)
        self._runner.waiting.deliberate.update(range(len(stubs)))  # So no failure is set aside.
        messages = [*(report := self._run(self._tests, "stand-ins"))["errors"], *report["results"]]
        return "\n".join(each.get("message", "") for each in messages)

    def outcomes(self) -> tuple[dict[str, bool], list[NotRun]]:
        """Whether each test or unloadable file passes, and those that give no verdict."""
        report, runner = self._run(self._tests), self._runner
        results, done = report["results"], {each["id"] for each in report["results"]}
        missing = [*unloadable_files(runner, report), *never_reached(runner, report, done)]
        missing = [m for m in missing if any(overlap(m.id, test) for test in self._tests)]
        skipped = [NotRun(r["id"], r["message"]) for r in results if r["outcome"] == "skipped"]
        passes = {r["id"]: r["outcome"] == "passed" for r in results if r["outcome"] != "skipped"}
        return passes | dict.fromkeys((each.id for each in missing), False), [*missing, *skipped]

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

    def _functions(self, result: Result) -> Iterator[tuple[Path, Function]]:
        index = self._runner.index
        for file, line, name in result.get("functions", ()):
            module = index.workspace.module(Path(file)) if index.is_code(Path(file)) else None
            with contextlib.suppress(KeyError):
                if module and not (function := module.starting_at[line, name]).is_nested:
                    yield Path(file), function

    def _run(
        self, tests: Sequence[str], observe: Observe = "", likely: tuple[str, ...] = ()
    ) -> Report:
        runner, settings = self._runner, self._runner.worker.settings
        wanted = TestFilter((), None, False, self._exclude, whole=True)
        if tests and "." not in tests:
            paths = {runner.workspace.root / test.partition("::")[0] for test in tests}
            files = tuple(sorted(filter(Path.is_file, paths)))
            is_whole = len(files) < len(paths)
            wanted = dataclasses.replace(wanted, files=files, keys=tuple(tests), whole=is_whole)
        limits = RunLimits(
            settings.test_timeout,
            ends=time.time() + settings.confirm_timeout,
            restarts=1000,
            observe=observe,
            likely=likely,
            hurry="now" if likely else "",
        )
        return runner.fresh(wanted, None, limits)
