"""Finding the tests that exercise a function: read the imports, then run once with a tripwire."""

import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from lsr.core.errors import LsrError, NoTestsError
from lsr.core.settings import Settings
from lsr.testing.index import Index, bound_by, names_in
from lsr.testing.obstacles import explained, obstacle, other_stubs
from lsr.testing.runner import Rules, Runner, Scope
from lsr_sandbox.channel import Message


@dataclass
class Selection:
    scope: Scope
    # The cases seen at discovery, with their results under the tripwire.
    cases: list[Message]
    called_at_import: bool = False
    obstacles: list[str] = field(default_factory=list)
    caveat: str = ""


def discover(
    runner: Runner, index: Index, settings: Settings, tests: Sequence[str], exclude: Sequence[str]
) -> Selection:
    """`tests` and `exclude` hold paths or node ids, relative to the workspace's root."""
    discovery = _Discovery(runner, index, settings, tuple(exclude))
    return discovery.given(tests) if tests else discovery.search()


class _Discovery:
    def __init__(
        self, runner: Runner, index: Index, settings: Settings, exclude: tuple[str, ...]
    ) -> None:
        self.runner, self.index, self.settings, self.exclude = runner, index, settings, exclude
        self.target, self.function, self.workspace = runner.path, runner.function, runner.workspace
        self.ends = time.time() + settings.discovery_timeout
        self.results: list[Message] = []
        self.errors: dict[Path, Message] = {}
        self.import_callers: set[tuple[str, int]] = set()
        self.other_copy = ""
        self.out_of_time = False
        self.reaching = index.reaching(self.target)
        self.has_examples = ">>>" in self.function.docstring

    def given(self, tests: Sequence[str]) -> Selection:
        files: list[Path] = []
        for test in tests:
            path = (self.workspace.root / test.partition("::")[0]).resolve()
            if not path.exists():
                raise LsrError(f"The tests at {test} do not exist; check the path.")
            inside = [each for each in self.index.test_files if each.is_relative_to(path)]
            files += inside if path.is_dir() else [path]
        files = self._kept(files)
        keys = None if "." in tests else tuple(tests)
        self._probe(
            Scope(tuple(files), keys, self.has_examples and self.target in files, self.exclude)
        )
        if self.out_of_time:
            raise LsrError(f"The chosen tests are too slow to search with: {self._lateness()}")
        for test in tests if not self.errors else ():
            if "::" in test and not any(result["id"].startswith(test) for result in self.results):
                raise LsrError(f"There is no test {test}; check its name.")
        if not self.import_callers:
            self._refuse_broken(list(self.errors))
            if not self._relevant_keys():
                self._refuse_other_copy()
                raise NoTestsError(
                    f"None of the chosen tests calls {self.function.qualname}; choose ones that do."
                )
        examples = self.has_examples and self.target in files
        found = [result["key"] for result in self.results]
        whole = [test for test in tests if "[" in test]  # One case of a parametrized test.
        found = [key for key in found if not any(test.startswith(key + "[") for test in whole)]
        broken = [self.workspace.relative(path) for path in self.errors]
        return self._selection([*found, *whole, *broken], examples)

    def search(self) -> Selection:
        files = self._kept(self.index.test_files)
        if self.target not in files and any(
            node is not self.function.node for _, node in self.index.tests_in(self.target)
        ):
            files.append(self.target)
        files = self.index.nearest_first(files, self.target, self.function)
        near = [path for path in files if path in self.reaching]
        self._probe(Scope(tuple(near), exclude=self.exclude))
        keys = self._relevant_keys()
        if self.out_of_time:
            tried = {result["key"] for result in self.results}
            known = self.index.known_tests(self.target, self.function)
            keys += [key for key in known if key not in tried and not self._is_excluded(key)]
            if not keys:
                raise LsrError(f"No test of {self.function.qualname} was found: {self._lateness()}")
        related = [p for p in self.errors if self.index.file_names(p, self.target, self.function)]
        if self.import_callers:
            keys += self._keys_using_import_time_results(near)
        else:
            self._refuse_broken(related)
        self._refuse_other_copy()
        examples = self.has_examples and (self.function.is_stub or not self._runnable(keys))
        if not keys and not examples:
            broken = list(self.errors)
            # Imports that no reading can follow, such as computed ones, are the last resort.
            far = [path for path in files if path not in self.reaching]
            self._probe(Scope(tuple(far), exclude=self.exclude))
            keys = self._relevant_keys()
            if not keys:
                self._refuse_for_lack_of_tests(broken)
        if examples:
            keys += self._probe_examples()
        return self._selection(keys, examples)

    def _refuse_for_lack_of_tests(self, broken: list[Path]) -> NoReturn:
        aside = ""
        if broken:
            self._probe_examples()  # It raises if the function's own module is what is broken.
            name, failure = self.workspace.relative(broken[0]), self.errors[broken[0]]
            aside = f" that can be loaded ({name} cannot: {explained(failure)})"
        raise NoTestsError(
            f"No test{aside} exercises {self.function.qualname}; add a test that calls it, "
            "or a >>> example to its docstring."
        )

    def _lateness(self) -> str:
        return (
            f"looking for tests stopped after {self.settings.discovery_timeout:g} s; "
            "name the right ones with --tests, or raise `discovery_timeout`."
        )

    def _probe_examples(self) -> list[str]:
        before = len(self.results)
        self._probe(Scope((), None, True, self.exclude))
        if not self.import_callers and self.target in self.errors:
            self._refuse_broken([self.target])
        return [result["key"] for result in self.results[before:]]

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

    def _probe(self, scope: Scope) -> None:
        if not scope.files and not scope.docstring:
            return
        ends = self.ends if scope.files else 0
        rules = Rules(self.settings.test_timeout, ends=ends, restarts=1000, tripwire=True)
        report = self.runner.fresh(scope, None, rules)
        self.out_of_time |= report["end"] == "out-of-time"
        self.import_callers |= {(path, line) for path, line in report.get("import_callers", [])}
        self.other_copy = self.other_copy or report.get("other_copy", "")
        if report["end"] not in ("done", "out-of-time") and not report["cases"]:
            self._probe_around_failure(scope, report)
            return
        self.errors.update((Path(error["path"]), error) for error in report["errors"])
        self.results += report["results"]

    def _probe_around_failure(self, scope: Scope, report: Message) -> None:
        """One broken conftest, or one import that hangs, must not hide the other files' tests."""
        how = "never ends" if report["end"] == "timeout" else "ends the process"
        stuck = Path(report.get("importing") or "")
        unstarted = report["end"] == "unstarted"
        failure = report["errors"][-1] if unstarted else {"message": f"importing it {how}"}
        folders = dict.fromkeys(path.parent for path in scope.files)
        groups = [tuple(path for path in scope.files if path.parent == each) for each in folders]
        if stuck in scope.files and not unstarted:
            self.errors[stuck] = failure
            groups = [tuple(path for path in scope.files if path != stuck)]
        elif len(groups) <= 1:
            self.errors.update(dict.fromkeys(scope.files or [self.target], failure))
            return
        for files in groups:
            self._probe(dataclasses.replace(scope, files=files))

    def _relevant_keys(self) -> list[str]:
        """Tests that call the function, and those that name it but fail or skip before they can."""
        keys = [result["key"] for result in self.results if result.get("called")]
        unsure = [r for r in self.results if r["outcome"] != "passed" and not r.get("called")]
        for path in {Path(result["path"]) for result in unsure} & self.reaching:
            naming = self.index.tests_naming(path, self.target, self.function)
            named = [*naming, self.workspace.relative(path)] if naming else []
            keys += [result["key"] for result in unsure if result["key"] in named]
        return keys

    def _runnable(self, keys: list[str]) -> bool:
        skipped = {result["key"] for result in self.results if result["outcome"] == "skipped"}
        return bool(set(keys) - skipped)

    def _keys_using_import_time_results(self, files: list[Path]) -> list[str]:
        names = {self.function.name}
        for file, line in self.import_callers:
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
        calls_any = any(result.get("called") for result in self.results)
        return keys if keys or calls_any else [self.workspace.relative(path) for path in files]

    def _refuse_broken(self, files: list[Path]) -> None:
        for path in files:
            what = f"{self.workspace.relative(path)} cannot be loaded"
            raise LsrError(obstacle(what, self.errors[path], self.runner.worker.python))

    def _refuse_other_copy(self) -> None:
        if self.other_copy and not any(result.get("called") for result in self.results):
            raise LsrError(
                f"The tests import {self.other_copy}, not {self.target}; "
                "install the project in editable mode (pip install -e .)."
            )

    def _selection(self, keys: list[str], examples: bool) -> Selection:
        keys = [key for key in dict.fromkeys(keys) if not self._is_excluded(key)]
        cases = list(
            {r["id"]: r for r in self.results if r["key"] in keys or r["id"] in keys}.values()
        )
        module = self.workspace.import_name(self.target)[1]
        own = f"{self.workspace.relative(self.target)}::{module}.{self.function.qualname}"
        collected = self.workspace.config([self.target]).runs_doctests_in(self.target)
        paths = (key.partition("::")[0] for key in keys if key != own or collected)
        files = tuple(sorted({self.workspace.root / path for path in paths}))
        reached = {case["key"] for case in cases if case.get("called")}
        obstacles = [
            obstacle(
                f"{case['id']} fails before it calls {self.function.name}",
                case,
                self.runner.worker.python,
            )
            for case in cases
            if case["key"] not in reached
            and case["outcome"] not in ("passed", "skipped")
            and not self.import_callers
        ]
        obstacles += other_stubs(self.index, self.target, self.function, keys)
        scope = Scope(files, tuple(keys), examples, self.exclude)
        caveat = f"Tests may have been missed: {self._lateness()}" if self.out_of_time else ""
        return Selection(scope, cases, bool(self.import_callers), obstacles, caveat)
