"""Gathers a function's prompt from the workspace, with or without running its tests."""

import ast
import dataclasses
from collections.abc import Collection, Iterable
from pathlib import Path

from lsr.core.ids import TestId
from lsr.core.settings import Settings
from lsr.judge.run.suite import Suite
from lsr.prompt.context import Importable, prompt_context_for
from lsr.prompt.excerpts import CasesByTest, excerpts, excerpts_of
from lsr.prompt.importable import importable
from lsr.prompt.pieces import ModuleReader
from lsr.prompt.wording import PromptContext
from lsr.source.function import Function, ScopeNode
from lsr.workspace.environment import secret_values
from lsr.workspace.index import Index
from lsr_sandbox.observe import assertions


def importable_for(suite: Suite) -> Importable:
    """The project's names that a body for this suite may use, if they are imported."""
    runner = suite.runner
    return importable(runner.index, runner.path, suite.function, suite.relevant.filter.files)


def context_with_tests(
    suite: Suite,
    project: Importable,
    most_tokens: int,
    cases: CasesByTest,
    *,
    first: Collection[str] = (),
) -> PromptContext:
    """With the values that the tests really use. Those named in `first` get their room first."""
    runner = suite.runner
    tests = excerpts_of(suite, cases, set(first))
    support = _support_in(runner.index, suite.relevant.filter.files, runner.path)
    read = _reader(runner.index, runner.path)
    context = prompt_context_for(suite.function, tests, read, most_tokens, project, support)
    return _with_secrets(context, runner.index, runner.worker.settings)


def context_by_reading(
    index: Index, path: Path, function: Function, most_tokens: int, settings: Settings
) -> PromptContext:
    """Runs nothing. Running the tests usually gives the same."""
    known = index.known_tests(path, function)
    files = {index.workspace.root / TestId(key).file for key in known}
    project = importable(index, path, function, files)
    tests = excerpts(known, function)
    support = _support_in(index, sorted(files), path)
    read = _reader(index, path)
    context = prompt_context_for(function, tests, read, most_tokens, project, support)
    return _with_secrets(context, index, settings)


def context_without_tests(
    index: Index, path: Path, function: Function, most_tokens: int, settings: Settings
) -> PromptContext:
    context = prompt_context_for(function, [], _reader(index, path), most_tokens)
    return _with_secrets(context, index, settings)


def _with_secrets(context: PromptContext, index: Index, settings: Settings) -> PromptContext:
    return dataclasses.replace(context, secrets=secret_values(index.workspace.root, settings))


def _support_in(index: Index, files: Iterable[Path], own: Path) -> dict[str, ScopeNode]:
    """What test files and the `conftest.py` above them define beside tests. The nearest counts."""
    found: dict[str, ScopeNode] = {}
    for file in files:
        for path in (file, *index.conftests_above(file)):
            tree = None if path == own else index.workspace.tree(path)
            for node in tree.body if tree else []:
                for each in _support_of(node):
                    found.setdefault(each.name, each)
    return found


def _support_of(node: ast.stmt) -> list[ScopeNode]:
    if not isinstance(node, ScopeNode):
        return []
    members = [each for each in node.body if isinstance(each, ScopeNode)]
    if isinstance(node, ast.ClassDef) and any(each.name.startswith("test") for each in members):
        return [each for each in members if not _is_for_checking(each)]
    return [] if _is_for_checking(node) else [node]


def _is_for_checking(node: ScopeNode) -> bool:
    """A model that is shown such code copies it into the body."""
    if isinstance(node, ast.ClassDef):
        return False
    statements = (each for each in ast.walk(node) if isinstance(each, ast.stmt))
    return node.name.startswith("test") or any(map(assertions.is_check, statements))


def _reader(index: Index, path: Path) -> ModuleReader:
    def read_module(name: str, level: int) -> ast.Module | None:
        files = [file for file in index.resolve(name, level, path) if file != path]
        if not files:
            return None
        return index.workspace.tree(min(files, key=lambda file: len(file.parts)))

    return read_module
