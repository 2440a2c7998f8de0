"""Looks for a function's tests when the user has named none, in the likeliest places first."""

from pathlib import Path

from lsr.core.errors import NoTestsError
from lsr.core.ids import is_within
from lsr.core.verdict import names_of
from lsr.judge.run.runner import TestFilter
from lsr.judge.select.blockers import explained
from lsr.judge.select.concluding import relevant_tests
from lsr.judge.select.findings import RelevantTests
from lsr.judge.select.keys import (
    kept_files,
    key_of_the_examples,
    keys_using_import_time_results,
    look_for_missed_calls,
    relevant_keys,
)
from lsr.judge.select.probe import Probe
from lsr.judge.select.refusals import lateness, refuse_broken, refuse_other_copy


class TestSearch:
    __test__ = False

    def __init__(self, probe: Probe, exclude: tuple[str, ...]) -> None:
        runner = probe.runner
        self._probe = probe
        self._exclude = exclude
        self._index = runner.index
        self._workspace = runner.workspace
        self._target = runner.path
        self._function = runner.function
        covered = filter(runner.command.covers, runner.index.test_files)
        kept = kept_files(runner, covered, exclude)
        self._files = runner.index.nearest_first(kept, runner.path, runner.function)
        reaching = runner.index.reaching(runner.path)
        # The test files whose imports may lead to the function.
        self._near = [path for path in self._files if path in reaching]

    def choose(self) -> RelevantTests:
        probe = self._probe
        keys = self._search_near()
        has_seen_all = probe.is_complete and len(self._near) == len(self._files)
        self._refuse_broken_tests_of_the_function()
        if probe.import_callers:
            keys += keys_using_import_time_results(probe, self._near)
        refuse_other_copy(probe)
        has_tests = self._has_one_that_runs(keys)
        has_examples = ">>>" in self._function.docstring
        with_examples = has_examples and (self._function.is_stub or not has_tests)
        if with_examples:
            keys += self._probe_examples()
        elif not has_tests:
            keys = self._search_everywhere(keys)
        relevant = relevant_tests(probe, keys, self._exclude, with_examples=with_examples)
        relevant.has_seen_all = has_seen_all
        return relevant

    def _search_near(self) -> list[str]:
        probe = self._probe
        exclude = self._exclude
        by_the_source = self._index.known_tests(self._target, self._function)
        known = [key for key in by_the_source if not is_within(key, exclude)]
        likely = (*known, *map(str, self._near))
        naming = [path for path in self._near if self._index.mentions(path, self._function.name)]
        others = [path for path in self._near if path not in naming]
        probe.search(TestFilter(tuple(naming), exclude=exclude), likely)
        probe.search(TestFilter(tuple(others), exclude=exclude), likely)
        look_for_missed_calls(probe, TestFilter(tuple(self._near), exclude=exclude))
        keys = relevant_keys(probe)
        if probe.out_of_time:
            tried = {result["key"] for result in probe.results}
            keys += [key for key in known if key not in tried]
        return keys

    def _refuse_broken_tests_of_the_function(self) -> None:
        errors = self._probe.errors
        broken = [
            path for path in errors if self._index.file_names(path, self._target, self._function)
        ]
        if self._probe.import_callers:
            # The present body may be what breaks an import, but it cannot hide a package.
            broken = [path for path in broken if "No module named" in errors[path]["message"]]
        refuse_broken(self._probe, broken)

    def _has_one_that_runs(self, keys: list[str]) -> bool:
        skipped = {each["key"] for each in self._probe.results if each["outcome"] == "skipped"}
        return bool(set(keys) - skipped)

    def _search_everywhere(self, known: list[str]) -> list[str]:
        """The last resort: imports that no reading can follow, and tests in the module itself."""
        probe = self._probe
        tried = tuple(map(self._workspace.relative, self._near))
        has_own = self._target not in self._files and any(self._index.tests_in(self._target))
        own = (self._target,) if has_own else ()
        probe.search(TestFilter(own, exclude=self._exclude + tried, whole=True), likely=())
        keys = known + relevant_keys(probe)
        if probe.import_callers and not keys:
            keys = keys_using_import_time_results(probe, self._files)
        if keys:
            return keys
        if probe.out_of_time:
            raise lateness(probe, f"No test of {self._function.distinct_name} was found")
        refuse_other_copy(probe)
        raise self._lack_of_tests()

    def _probe_examples(self) -> list[str]:
        """The key of the docstring's examples, if they can be collected."""
        probe = self._probe
        wanted = TestFilter((), docstring=True, exclude=self._exclude)
        probe.run(wanted)
        examples = [result for result in probe.results if "held" in result]
        if any(each["outcome"] == "failed" and not each["called"] for each in examples):
            probe.try_other_ways(wanted)
        if not probe.import_callers and self._target in probe.errors:
            refuse_broken(probe, [self._target])
        key = key_of_the_examples(probe.runner)
        return [key for result in probe.results if result["key"] == key]

    def _lack_of_tests(self) -> NoTestsError:
        name = self._function.distinct_name
        cause = f"No test exercises {name}"
        if broken := list(self._probe.errors):
            cause = f"No test that can be loaded ({self._why_not_loaded(broken)}) exercises {name}"
        stubs = [label for each in self._probe.results for label in each.get("waits_for", ())]
        if stubs:
            cause += f", unless it is one that waits for {names_of(stubs)}"
        return NoTestsError(cause, "add a test that calls it, or a >>> example to its docstring")

    def _why_not_loaded(self, broken: list[Path]) -> str:
        """It raises a better error if the function's own module or the sandbox is to blame."""
        probe = self._probe
        self._probe_examples()
        refuse_broken(probe, [path for path in broken if probe.errors[path].get("refusal")])
        first = broken[0]
        return f"{self._workspace.relative(first)} cannot: {explained(probe.errors[first])}"
