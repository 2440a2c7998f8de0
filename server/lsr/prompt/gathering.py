"""Gathers a function's prompt from the workspace, with or without running its tests."""

import ast
from collections.abc import Collection, Sequence
from pathlib import Path

from lsr.core.ids import TestId
from lsr.judge.run.suite import Suite
from lsr.prompt.context import Importable, prompt_context_for
from lsr.prompt.excerpts import excerpts, excerpts_of
from lsr.prompt.importable import importable
from lsr.prompt.wording import PromptContext
from lsr.source.function import Function
from lsr.workspace.index import Index


def importable_for(suite: Suite) -> Importable:
    """The project's names that a body for this suite may use, if they are imported."""
    runner = suite.runner
    return importable(runner.index, runner.path, suite.function, suite.relevant.filter.files)


def context_with_tests(
    suite: Suite, project: Importable, most_tokens: int, *, first: Collection[str] = ()
) -> PromptContext:
    """With the values that the tests really use. Those named in `first` get their room first."""
    runner = suite.runner
    tests = excerpts_of(suite, set(first))
    return _context(runner.index, runner.path, suite.function, tests, project, most_tokens)


def context_by_reading(
    index: Index, path: Path, function: Function, most_tokens: int
) -> PromptContext:
    """Runs nothing. Running the tests usually gives the same."""
    known = index.known_tests(path, function)
    files = {index.workspace.root / TestId(key).file for key in known}
    project = importable(index, path, function, files)
    return _context(index, path, function, excerpts(known, function), project, most_tokens)


def context_without_tests(
    index: Index, path: Path, function: Function, most_tokens: int
) -> PromptContext:
    return _context(index, path, function, [], {}, most_tokens)


def _context(
    index: Index,
    path: Path,
    function: Function,
    tests: Sequence[str],
    project: Importable,
    most_tokens: int,
) -> PromptContext:
    def read_module(name: str, level: int) -> ast.Module | None:
        files = [file for file in index.resolve(name, level, path) if file != path]
        if not files:
            return None
        return index.workspace.tree(min(files, key=lambda file: len(file.parts)))

    return prompt_context_for(function, tests, read_module, most_tokens, project)
