"""Finding the tests that exercise a function: from the imports, a probe and the names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from lsr.core.errors import LsrError, NoTestsError
from lsr.core.settings import Settings
from lsr.judge.blockers import blocker, explained, other_stubs
from lsr.judge.probe import Probe
from lsr.judge.runner import Runner, TestFilter
from lsr.workspace.index import Index, bound_by, names_in
from lsr_sandbox.messages import Result

_MOST_RETRIES = 5


@dataclass
class RelevantTests:
    filter: TestFilter
    # The cases seen at discovery, with their results under the tripwire.
    cases: list[Result]
    called_at_import: bool = False
    blockers: list[LsrError] = field(default_factory=list)
    caveat: str = ""


def discover(
    runner: Runner, index: Index, settings: Settings, tests: Sequence[str], exclude: Sequence[str]
) -> RelevantTests:
    """`tests` and `exclude` hold paths or node ids, relative to the workspace's root."""
    discovery = _Discovery(runner, index, settings, tuple(exclude))
    return discovery.given(tests) if tests else discovery.search()


class _Discovery:
    def __init__(
        self, runner: Runner, index: Index, settings: Settings, exclude: tuple[str, ...]
    ) -> None:
        self.runner, self.index, self.settings, self.exclude = runner, index, settings, exclude
        self.target, self.function, self.workspace = runner.path, runner.function, runner.workspace
        self.probe = Probe(runner)
        self.reaching = index.reaching(self.target)
        self.has_examples = ">>>" in self.function.docstring

    def given(self, tests: Sequence[str]) -> RelevantTests:
        files: list[Path] = []
        for test in tests:
            path = (self.workspace.root / test.partition("::")[0]).resolve()
            if not path.exists():
                raise LsrError(f"The tests at {test} do not exist", "check the path")
            inside = [each for each in self.index.test_files if each.is_relative_to(path)]
            files += inside if path.is_dir() else [path]
        files = self._kept(files)
        keys = None if "." in tests else tuple(tests)
        self.probe.run(
            TestFilter(tuple(files), keys, self.has_examples and self.target in files, self.exclude)
        )
        if self.probe.out_of_time:
            raise self._lateness("The chosen tests are too slow to search with")
        for test in tests if not self.probe.errors else ():
            if "::" in test and not any(
                result["id"].startswith(test) for result in self.probe.results
            ):
                raise LsrError(f"There is no test {test}", "check its name")
        if not self.probe.import_callers:
            self._refuse_broken(list(self.probe.errors))
            if not self._relevant_keys():
                self._refuse_other_copy()
                raise NoTestsError(
                    f"None of the chosen tests calls {self.function.qualname}",
                    "choose ones that do",
                )
        examples = self.has_examples and self.target in files
        found = [result["key"] for result in self.probe.results]
        whole = [test for test in tests if "[" in test]  # One case of a parametrized test.
        found = [key for key in found if not any(test.startswith(key + "[") for test in whole)]
        broken = [self.workspace.relative(path) for path in self.probe.errors]
        return self._relevant_tests([*found, *whole, *broken], examples)

    def search(self) -> RelevantTests:
        files = self._kept(self.index.test_files)
        files = self.index.nearest_first(files, self.target, self.function)
        near = [path for path in files if path in self.reaching]
        self.probe.run(TestFilter(tuple(near), exclude=self.exclude))
        keys = self._relevant_keys()
        if self.probe.out_of_time:
            tried = {result["key"] for result in self.probe.results}
            known = self.index.known_tests(self.target, self.function)
            keys += [key for key in known if key not in tried and not self._is_excluded(key)]
            if not keys:
                raise self._lateness(f"No test of {self.function.qualname} was found")
        related = [
            p for p in self.probe.errors if self.index.file_names(p, self.target, self.function)
        ]
        if self.probe.import_callers:
            # The present body may be what breaks an import, but it cannot hide a package.
            self._refuse_broken(
                [p for p in related if "No module named" in self.probe.errors[p]["message"]]
            )
            keys += self._keys_using_import_time_results(near)
        else:
            self._refuse_broken(related)
        self._refuse_other_copy()
        examples = self.has_examples and (self.function.is_stub or not self._runnable(keys))
        if not keys and not examples:
            broken = list(self.probe.errors)
            # The last resort: imports that no reading can follow, and tests in the module itself.
            far = [path for path in files if path not in self.reaching]
            if self.target not in files and any(self.index.tests_in(self.target)):
                far.append(self.target)
            self.probe.run(TestFilter(tuple(far), exclude=self.exclude))
            keys = self._relevant_keys()
            if not keys:
                self._refuse_for_lack_of_tests(broken)
        if examples:
            keys += self._probe_examples()
        return self._relevant_tests(keys, examples)

    def _refuse_for_lack_of_tests(self, broken: list[Path]) -> NoReturn:
        aside = ""
        if broken:
            self._probe_examples()  # It raises if the function's own module is what is broken.
            name, failure = self.workspace.relative(broken[0]), self.probe.errors[broken[0]]
            aside = f" that can be loaded ({name} cannot: {explained(failure)})"
        raise NoTestsError(
            f"No test{aside} exercises {self.function.qualname}",
            "add a test that calls it, or a >>> example to its docstring",
        )

    def _lateness(self, what: str) -> LsrError:
        return LsrError(
            f"{what}: looking for tests stopped after {self.settings.discovery_timeout:g} s",
            "raise `discovery_timeout`, or name the right tests",
            "slow-discovery",
        )

    def _probe_examples(self) -> list[str]:
        before = len(self.probe.results)
        self.probe.run(TestFilter((), None, True, self.exclude))
        if not self.probe.import_callers and self.target in self.probe.errors:
            self._refuse_broken([self.target])
        return [result["key"] for result in self.probe.results[before:]]

    def _is_excluded(self, key: str) -> bool:
        return any(
            key == each or key.startswith((f"{each}::", f"{each}/")) for each in self.exclude
        )

    def _kept(self, files: list[Path]) -> list[Path]:
        return [
            path
            for path in dict.fromkeys(files)
            if not self._is_excluded(self.workspace.relative(path))
        ]

    def _relevant_keys(self) -> list[str]:
        """Tests that call the function, and those that name it but fail or skip before they can."""
        keys = [result["key"] for result in self.probe.results if result.get("called")]
        unsure = [r for r in self.probe.results if r["outcome"] != "passed" and not r.get("called")]
        for path in {Path(result["path"]) for result in unsure} & self.reaching:
            naming = self.index.tests_naming(path, self.target, self.function)
            named = [*naming, self.workspace.relative(path)] if naming else []
            keys += [result["key"] for result in unsure if result["key"] in named]
        return keys

    def _runnable(self, keys: list[str]) -> bool:
        skipped = {result["key"] for result in self.probe.results if result["outcome"] == "skipped"}
        return bool(set(keys) - skipped)

    def _keys_using_import_time_results(self, files: list[Path]) -> list[str]:
        # The tripwire has found the direct callers, unless a cache or a failed import hid them.
        may_hide = self.function.node.decorator_list or self.probe.errors
        names = {self.function.name} if may_hide else set()
        for file, line in self.probe.import_callers:
            tree = self.workspace.tree(Path(file).resolve())
            for node in tree.body if tree else []:
                first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", []))])
                if first <= line <= (node.end_lineno or 0):
                    names |= bound_by(node) or names_in(node)
        names = self.index.spread(names, self.reaching)
        keys = [
            key
            for path in files
            for key, node in self.index.tests_in(path)
            if names_in(node) & names
        ]
        calls_any = any(result.get("called") for result in self.probe.results)
        return keys if keys or calls_any else [self.workspace.relative(path) for path in files]

    def _refuse_broken(self, files: list[Path]) -> None:
        for path in files:
            what = f"{self.workspace.relative(path)} cannot be loaded"
            raise blocker(what, self.probe.errors[path], self.runner.worker.python)

    def _refuse_other_copy(self) -> None:
        if self.probe.other_copy and not any(result.get("called") for result in self.probe.results):
            raise LsrError(
                f"The tests import {self.probe.other_copy}, not {self.target}",
                "install the project in editable mode (pip install -e .)",
            )

    def _failures_before_the_call(self, cases: list[Result]) -> list[LsrError]:
        def blocked(results: list[Result]) -> dict[str, Result]:
            reached = {result["key"] for result in results if result.get("called")}
            failed = (r for r in results if r["outcome"] not in ("passed", "skipped"))
            return {result["key"]: result for result in failed if result["key"] not in reached}

        # The tripwire may have kept an earlier test from cleaning up, so try each one alone.
        for key, case in list(blocked(cases).items())[:_MOST_RETRIES]:
            alone = Probe(self.runner)
            alone.run(TestFilter((Path(case["path"]),), (key,), exclude=self.exclude))
            if blocked(alone.results) or not alone.results:
                what = f"{case['id']} fails before it calls {self.function.name}"
                return [blocker(what, case, self.runner.worker.python)]
        return []

    def _relevant_tests(self, keys: list[str], examples: bool) -> RelevantTests:
        keys = [key for key in dict.fromkeys(keys) if not self._is_excluded(key)]
        chosen = set(keys)
        cases = list(
            {r["id"]: r for r in self.probe.results if chosen & {r["key"], r["id"]}}.values()
        )
        module = self.workspace.import_name(self.target)[1]
        own = f"{self.workspace.relative(self.target)}::{module}.{self.function.qualname}"
        collected = self.workspace.config([self.target]).runs_doctests_in(self.target)
        paths = (key.partition("::")[0] for key in keys if key != own or collected)
        files = tuple(sorted({self.workspace.root / path for path in paths}))
        blockers = [] if self.probe.import_callers else self._failures_before_the_call(cases)
        blockers += other_stubs(self.index, self.target, self.function, keys)
        wanted = TestFilter(files, tuple(keys), examples, self.exclude)
        caveat = str(self._lateness("Tests may have been missed")) if self.probe.out_of_time else ""
        return RelevantTests(wanted, cases, bool(self.probe.import_callers), blockers, caveat)
