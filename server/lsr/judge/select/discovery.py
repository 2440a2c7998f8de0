"""Chooses the tests of a function: from the imports, from a probe, and from the names."""

from collections.abc import Sequence

from lsr.core.ids import TestId, is_within
from lsr.judge.run.runner import Runner, TestFilter
from lsr.judge.select.findings import RelevantTests
from lsr.judge.select.given import choose_among_the_given
from lsr.judge.select.probe import Probe
from lsr.judge.select.searching import TestSearch


def discover(
    runner: Runner, tests: Sequence[str], exclude: Sequence[str], callers: Sequence[str] = ()
) -> RelevantTests:
    """All hold paths or node ids from the workspace's root. Known `callers` save the search."""
    probe = Probe(runner)
    if tests:
        relevant = choose_among_the_given(probe, tests, tuple(exclude))
    elif callers:
        relevant = choose_among_the_given(probe, callers, tuple(exclude))
        relevant.given = None  # A pass still takes the whole suite.
        relevant.has_seen_all = False
        relevant.has_all_callers = True
    else:
        relevant = TestSearch(probe, tuple(exclude)).choose()
    relevant.idle_exclusions = _idle_exclusions(runner, exclude)
    return relevant


def _idle_exclusions(runner: Runner, exclude: Sequence[str]) -> list[str]:
    """The names that fit no test."""
    workspace = runner.workspace
    names = [name for name in exclude if not name.startswith("../")]  # Not another package's.
    ids = tuple(name for name in names if "::" in name)
    files = tuple({workspace.root / TestId(name).file for name in ids})
    known = [workspace.relative(path) for path in (*runner.index.test_files, runner.path)]
    known += [key for path in files for key, _ in runner.index.tests_in(path)]
    if not all(_fits_any(name, known) for name in ids):
        # The source does not show a test's parameters, nor the tests that a class inherits.
        report = runner.list_cases(TestFilter(files, ids, docstring=runner.path in files))
        known += [case["id"] for case in report["cases"]]
        if report["errors"]:  # A file that does not load cannot tell.
            known += ids
    return [name for name in names if not _fits_any(name, known)]


def _fits_any(name: str, tests: list[str]) -> bool:
    return any(is_within(test, [name]) for test in tests)
