"""Choosing tests that exercise a function: from the imports, a probe and the names.

It only makes the search fast. What it misses, confirmation finds.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from lsr.core.errors import LsrError, NoTestsError
from lsr.core.ids import is_within
from lsr.core.verdict import NotRun, names_of
from lsr.judge.run.runner import Runner, TestFilter
from lsr.judge.select.blockers import blocker, explained
from lsr.judge.select.findings import RelevantTests
from lsr.judge.select.probe import Probe, failures_before_the_call, idle_exclusions
from lsr.workspace.outline import bound_by, names_in
from lsr_sandbox.messages import Context


def discover(runner: Runner, tests: Sequence[str], exclude: Sequence[str]) -> RelevantTests:
    """`tests` and `exclude` hold paths or node ids, relative to the workspace's root."""
    discovery = _Discovery(runner, tuple(exclude))
    relevant = discovery.given(tests) if tests else discovery.search()
    relevant.idle_exclusions = idle_exclusions(runner, exclude)
    return relevant


class _Discovery:
    def __init__(self, runner: Runner, exclude: tuple[str, ...]) -> None:
        self.runner = runner
        self.index = runner.index
        self.exclude = exclude
        self.target = runner.path
        self.function = runner.function
        self.workspace = runner.workspace
        self.probe = Probe(runner)
        self.reaching = self.index.reaching(self.target)
        self.has_examples = ">>>" in self.function.docstring
        self.has_seen_all = True

    def given(self, tests: Sequence[str]) -> RelevantTests:
        files: list[Path] = []
        for test in tests:
            path = self.workspace.root / test.partition("::")[0]
            if not path.exists():
                raise LsrError(f"The tests at {test} do not exist", "check the path")
            inside = [each for each in self.index.test_files if each.is_relative_to(path)]
            files += inside if path.is_dir() else [path]
        files = self._kept(files)
        keys = None if "." in tests else tuple(tests)
        examples = self.has_examples and self.target in files
        has_folder = any((self.workspace.root / test).is_dir() for test in tests)
        named = TestFilter(tuple(files), keys, examples, self.exclude, has_folder)
        self.probe.run(named, tests)
        self._look_for_missed_calls(named)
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
        found = [result["key"] for result in self.probe.results]
        whole = [test for test in tests if "[" in test.partition("::")[2]]  # Single cases.
        found = [key for key in found if not any(test.startswith(key + "[") for test in whole)]
        broken = [self.workspace.relative(path) for path in self.probe.errors]
        return self._relevant_tests([*found, *whole, *broken], examples=examples, given=named)

    def search(self) -> RelevantTests:
        files = self._kept(list(filter(self.runner.command.covers, self.index.test_files)))
        files = self.index.nearest_first(files, self.target, self.function)
        near = [path for path in files if path in self.reaching]
        known = [k for k in self.index.known_tests(self.target, self.function) if self._is_kept(k)]
        naming = [path for path in near if self.index.mentions(path, self.function.name)]
        likely = (*known, *map(str, near))
        self.probe.search(TestFilter(tuple(naming), exclude=self.exclude), likely)
        others = tuple(path for path in near if path not in naming)
        self.probe.search(TestFilter(others, exclude=self.exclude), likely)
        self._look_for_missed_calls(TestFilter(tuple(near), exclude=self.exclude))
        self.has_seen_all = self.probe.is_complete and len(near) == len(files)
        keys = self._relevant_keys()
        if self.probe.out_of_time:
            tried = {result["key"] for result in self.probe.results}
            keys += [key for key in known if key not in tried]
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
        if not self._runnable(keys) and not examples:
            # The last resort: imports that no reading can follow, and tests in the module itself.
            tried_files = tuple(map(self.workspace.relative, near))
            has_own = self.target not in files and any(self.index.tests_in(self.target))
            own = (self.target,) if has_own else ()
            self.probe.search(TestFilter(own, None, False, self.exclude + tried_files, True), ())
            keys += self._relevant_keys()
            if self.probe.import_callers and not keys:
                keys = self._keys_using_import_time_results(files)
            if not keys and self.probe.out_of_time:
                raise self._lateness(f"No test of {self.function.qualname} was found")
            if not keys:
                self._refuse_other_copy()
                self._refuse_for_lack_of_tests(list(self.probe.errors))
        if examples:
            keys += self._probe_examples()
        return self._relevant_tests(keys, examples=examples)

    def _look_for_missed_calls(self, wanted: TestFilter) -> None:
        """A compiler, an import hook or a plugin's own loop may keep the tripwire from a test."""
        results = self.probe.results
        callers = {each["key"] for each in results if each.get("called") or each.get("waits_for")}
        named = set(self._relevant_keys()) - callers
        failing = [each for each in results if each["key"] in named and each["outcome"] == "failed"]
        if self.probe.import_callers or not (results or wanted.files):
            return
        if not callers:
            self.probe.try_other_ways(wanted)
        elif failing:
            files = tuple({Path(each["path"]) for each in failing})
            self.probe.try_other_ways(replace(wanted, files=files, whole=False))

    def _refuse_for_lack_of_tests(self, broken: list[Path]) -> NoReturn:
        aside = ""
        if broken:
            self._probe_examples()  # It raises if the function's own module is what is broken.
            if any(self.probe.errors[path].get("refusal") for path in broken):
                self._refuse_broken([p for p in broken if self.probe.errors[p].get("refusal")])
            name = self.workspace.relative(broken[0])
            failure = self.probe.errors[broken[0]]
            aside = f" that can be loaded ({name} cannot: {explained(failure)})"
        cause = f"No test{aside} exercises {self.function.qualname}"
        if labels := [label for each in self.probe.results for label in each.get("waits_for", ())]:
            cause += f", unless it is one that waits for {names_of(labels[:8])}"
        raise NoTestsError(cause, "add a test that calls it, or a >>> example to its docstring")

    def _lateness(self, what: str) -> LsrError:
        seconds = self.runner.worker.settings.discovery_timeout
        return LsrError(
            f"{what}: looking for tests stopped after {seconds:g} s",
            "raise `discovery_timeout`, or name the right tests",
            "slow-discovery",
        )

    def _probe_examples(self) -> list[str]:
        wanted = TestFilter((), None, True, self.exclude)
        self.probe.run(wanted)
        if any(
            "held" in r and r["outcome"] == "failed" and not r["called"] for r in self.probe.results
        ):
            self.probe.try_other_ways(wanted)
        if not self.probe.import_callers and self.target in self.probe.errors:
            self._refuse_broken([self.target])
        return [result["key"] for result in self.probe.results if result["key"] == self._own_key]

    @property
    def _own_key(self) -> str:
        """Of the examples in the function's docstring."""
        module = self.workspace.import_name(self.target)[1]
        return f"{self.workspace.relative(self.target)}::{module}.{self.function.qualname}"

    def _is_kept(self, key: str) -> bool:
        return not is_within(key, self.exclude)

    def _kept(self, files: list[Path]) -> list[Path]:
        return [p for p in dict.fromkeys(files) if self._is_kept(self.workspace.relative(p))]

    def _relevant_keys(self) -> list[str]:
        """Tests that call the function, and those that name it but fail or skip before they can."""
        keys = [result["key"] for result in self.probe.results if result.get("called")]
        unsure = [r for r in self.probe.results if r["outcome"] != "passed" and not r.get("called")]
        for path in dict.fromkeys(Path(result["path"]) for result in unsure):
            if self.reaching.isdisjoint((path, path.resolve())):
                continue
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
            if unreadable := self.index.decoding_error(path):
                raise LsrError(
                    unreadable.cause, f"{unreadable.remedy}, or leave it out", "blocked-test"
                )
            raise blocker(what, self.probe.errors[path], self.runner.worker.python)

    def _refuse_other_copy(self) -> None:
        if self.probe.other_copy and not any(result.get("called") for result in self.probe.results):
            raise LsrError(
                f"The tests import {self.probe.other_copy}, not {self.target}",
                "install the project in editable mode (pip install -e .)",
            )

    def _relevant_tests(
        self, keys: list[str], *, examples: bool, given: TestFilter | None = None
    ) -> RelevantTests:
        keys = list(filter(self._is_kept, dict.fromkeys(keys)))
        chosen = set(keys)
        cases = list(
            {r["id"]: r for r in self.probe.results if chosen & {r["key"], r["id"]}}.values()
        )
        own = self._own_key
        is_given = given is not None
        collected = self.workspace.config([self.target]).runs_doctests_in(self.target)
        paths = (key.partition("::")[0] for key in keys if key != own or collected)
        files = tuple(sorted({self.workspace.root / path for path in paths}))
        # Of a test's cases, those that fail and never call the function are not about it.
        calling = {case["key"] for case in cases if case.get("called") and not is_given}
        failing = (c for c in cases if c["outcome"] == "failed" and not c.get("called"))
        aside = [c["id"] for c in failing if c["key"] in calling and c["id"] != c["key"]]
        cases = [case for case in cases if case["id"] not in aside]
        # No body can mend an example that fails before it calls the function.
        broken = [
            c for c in cases if c["id"] == own and c["outcome"] == "failed" and not c.get("called")
        ]
        if broken and not self.probe.import_callers:
            aside = [*aside, own]
            examples = False
            keys = [key for key in keys if key != own]
            cases = [c for c in cases if c["id"] != own]
            if not keys:
                raise NoTestsError(
                    f"No test exercises {self.function.qualname}, and its example cannot run "
                    f"({explained(broken[0])})",
                    "mend the example, or add a test",
                )
        context: Context = "" if is_given else "shared"
        wanted = TestFilter(files, tuple(keys), examples, (*self.exclude, *aside), context=context)
        relevant = RelevantTests(
            wanted, cases, self.exclude, given, self.probe.way, self.probe.stand_in
        )
        relevant.has_seen_all = self.has_seen_all
        relevant.quick = {each["key"] for each in self.probe.results if each["outcome"] == "passed"}
        relevant.global_names = frozenset(self.probe.global_names)
        if own in aside:
            relevant.set_aside = (NotRun(own, f"It cannot run as written: {explained(broken[0])}"),)
        relevant.called_at_import = bool(self.probe.import_callers)
        if not relevant.called_at_import:
            relevant.blockers += failures_before_the_call(self.runner, relevant)
        return relevant
