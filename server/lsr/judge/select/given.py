"""The tests to run when the user has named some. Those are then the whole suite too."""

from collections.abc import Sequence
from pathlib import Path

from lsr.core.errors import LsrError, NoTestsError
from lsr.core.ids import TestId
from lsr.judge.run.runner import Runner, TestFilter
from lsr.judge.select.concluding import relevant_tests
from lsr.judge.select.findings import RelevantTests
from lsr.judge.select.keys import kept_files, look_for_missed_calls, relevant_keys
from lsr.judge.select.probe import Probe
from lsr.judge.select.refusals import lateness, refuse_broken, refuse_other_copy


def choose_among_the_given(
    probe: Probe, tests: Sequence[str], exclude: tuple[str, ...]
) -> RelevantTests:
    given = _filter_for(probe.runner, tests, exclude)
    probe.run(given, within=tests)
    look_for_missed_calls(probe, given)
    if probe.out_of_time:
        raise lateness(probe, "The chosen tests are too slow to search with")
    if not probe.errors:
        _refuse_unknown_names(probe, tests)
    if not probe.import_callers:
        refuse_broken(probe, probe.errors)
        _refuse_if_none_calls(probe)
    keys = _keys_of(probe, tests)
    return relevant_tests(probe, keys, exclude, with_examples=given.docstring, given=given)


def _filter_for(runner: Runner, tests: Sequence[str], exclude: tuple[str, ...]) -> TestFilter:
    root = runner.workspace.root
    named = [path for test in tests for path in _files_of(runner, test)]
    files = kept_files(runner, named, exclude)
    return TestFilter(
        tuple(files),
        keys=None if "." in tests else tuple(tests),
        docstring=">>>" in runner.function.docstring and runner.path in files,
        exclude=exclude,
        whole=any((root / test).is_dir() for test in tests),
    )


def _files_of(runner: Runner, test: str) -> list[Path]:
    path = runner.workspace.root / TestId(test).file
    if not path.exists():
        raise LsrError(f"The tests at {test} do not exist", "check the path")
    if path.is_dir():
        return [each for each in runner.index.test_files if each.is_relative_to(path)]
    return [path]


def _refuse_unknown_names(probe: Probe, tests: Sequence[str]) -> None:
    for test in tests:
        if "::" in test and not any(result["id"].startswith(test) for result in probe.results):
            raise LsrError(f"There is no test {test}", "check its name")


def _refuse_if_none_calls(probe: Probe) -> None:
    if not relevant_keys(probe):
        refuse_other_copy(probe)
        name = probe.runner.function.distinct_name
        raise NoTestsError(f"None of the chosen tests calls {name}", "choose ones that do")


def _keys_of(probe: Probe, tests: Sequence[str]) -> list[str]:
    """A single case that was named, such as `test_total[3]`, stands in place of its whole test."""
    single_cases = [test for test in tests if "[" in TestId(test).name]
    found = [result["key"] for result in probe.results]
    whole = [key for key in found if not any(case.startswith(f"{key}[") for case in single_cases)]
    broken = [probe.runner.workspace.relative(path) for path in probe.errors]
    return [*whole, *single_cases, *broken]
