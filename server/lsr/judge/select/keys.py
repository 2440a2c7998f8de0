"""Which of the tests that a probe has run are about the function.

A key names a test with all its cases, such as `test_cart.py::test_total`. An id names one case.
"""

import ast
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from lsr.core.ids import is_within
from lsr.judge.run.runner import Runner, TestFilter
from lsr.judge.select.probe import Probe
from lsr.workspace.outline import bound_by, names_in


def kept_files(runner: Runner, files: Iterable[Path], exclude: tuple[str, ...]) -> list[Path]:
    """Each once, and without those that the user has left out."""
    relative = runner.workspace.relative
    return [path for path in dict.fromkeys(files) if not is_within(relative(path), exclude)]


def key_of_the_examples(runner: Runner) -> str:
    """Of those in the function's own docstring."""
    _, module = runner.workspace.import_name(runner.path)
    return f"{runner.workspace.relative(runner.path)}::{module}.{runner.function.qualname}"


def relevant_keys(probe: Probe) -> list[str]:
    """Tests that call the function, and those that name it but fail or skip before they can."""
    runner = probe.runner
    reaching = runner.index.reaching(runner.path)
    keys = [result["key"] for result in probe.results if result.get("called")]
    not_passed = [result for result in probe.results if result["outcome"] != "passed"]
    unsure = [result for result in not_passed if not result.get("called")]
    for path in dict.fromkeys(Path(result["path"]) for result in unsure):
        if path not in reaching and path.resolve() not in reaching:
            continue
        naming = runner.index.tests_naming(path, runner.path, runner.function)
        if naming:
            # A file that is skipped as a whole has its own name for a key.
            named = {*naming, runner.workspace.relative(path)}
            keys += [result["key"] for result in unsure if result["key"] in named]
    return keys


def look_for_missed_calls(probe: Probe, wanted: TestFilter) -> None:
    """A compiler, an import hook or a plugin's own loop may keep the tripwire from a test."""
    results = probe.results
    if probe.import_callers or not (results or wanted.files):
        return
    explained = {each["key"] for each in results if each.get("called") or each.get("waits_for")}
    if not explained:
        probe.try_other_ways(wanted)
        return
    only_named = set(relevant_keys(probe)) - explained
    failing = [
        each for each in results if each["key"] in only_named and each["outcome"] == "failed"
    ]
    if failing:
        files = tuple({Path(each["path"]) for each in failing})
        probe.try_other_ways(replace(wanted, files=files, whole=False))


def keys_using_import_time_results(probe: Probe, files: list[Path]) -> list[str]:
    """For a function that an import calls: the tests that use what it gave, or else all files."""
    runner = probe.runner
    index = runner.index
    names = index.spread(_names_made_at_import(probe), index.reaching(runner.path))
    keys = [key for path in files for key, test in index.tests_in(path) if names_in(test) & names]
    if keys or probe.has_seen_a_call:
        return keys
    return [runner.workspace.relative(path) for path in files]


def _names_made_at_import(probe: Probe) -> set[str]:
    runner = probe.runner
    names = set()
    # The tripwire has found the direct callers, unless a cache or a failed import hid them.
    if runner.function.node.decorator_list or probe.errors:
        names.add(runner.function.name)
    for file, line in probe.import_callers:
        tree = runner.workspace.tree(Path(file).resolve())
        if tree is None:
            continue
        for statement in tree.body:
            if _spans(statement, line):
                names |= bound_by(statement) or names_in(statement)
    return names


def _spans(statement: ast.stmt, line: int) -> bool:
    decorators = getattr(statement, "decorator_list", [])
    first = min(node.lineno for node in (statement, *decorators))
    return first <= line <= (statement.end_lineno or 0)
