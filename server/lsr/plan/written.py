"""The functions to check in files, folders or a change, and the tests that call each."""

import ast
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError, NoTestsError
from lsr.plan.scope import surveying
from lsr.plan.targets import is_class
from lsr.session.definitions import parsed
from lsr.session.target import Target, argument_for, function_of, module_of
from lsr.source.function import Def, Function, Module, is_placeholder
from lsr.source.imports import bound_in
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index
from lsr.workspace.revisions import earlier_texts
from lsr.workspace.saving import from_here
from lsr.workspace.stubs import stubs_in


@dataclass(frozen=True)
class Written:
    """One function; or else a file or a name that cannot be read, with its `error`."""

    argument: str  # As a command in the current folder takes it.
    target: Target
    function: Function | None = None
    # The user has named it, and not only its file.
    is_named: bool = False
    callers: tuple[str, ...] = ()
    error: LsrError | None = None


def written_in(
    targets: Sequence[Target], buffers: Mapping[Path, str], since: str | None, cancel: Cancel
) -> list[Written]:
    """`since` is a revision. One run of each project's suite shows which tests call what."""
    indexes = {target.root: Index(Workspace(target.root, buffers)) for target in targets}
    found: dict[str, Written] = {}
    for target in targets:
        for each in _functions_of(target, indexes[target.root], since):
            found.setdefault(each.argument, each)
    for root, index in indexes.items():
        own = [each for each in found.values() if each.target.root == root and each.function]
        if not all(each.is_named for each in own):
            with surveying(own[0].target, own[0].target.tests, buffers, cancel) as surveyor:
                callers = surveyor.callers()
            if callers:  # If there is none at all, a search for the tests will say why.
                found |= {each.argument: _with_callers(each, callers, index) for each in own}
    return list(found.values())


def _functions_of(target: Target, index: Index, since: str | None) -> Iterator[Written]:
    is_a_folder = target.path.is_dir()
    files = [target.path]
    if is_a_folder:
        files = [path for path in index.code_files if path.is_relative_to(target.path)]
    elif (
        target.locator == "" and index.is_test_file(target.path) and not index.is_code(target.path)
    ):
        files = []  # A hook may pass on every file of a commit.
    earlier = None
    if since is not None:
        earlier = earlier_texts(target.path if is_a_folder else target.path.parent, since)
        files = [path for path in files if path in earlier]
    for path in files:
        file = dataclasses.replace(target, path=path)
        try:
            found = list(_functions_in_a_file(file, index))
        except LsrError as error:
            name = f"{from_here(path)}::{target.locator}" if target.locator else from_here(path)
            yield Written(name, file, error=error)
            continue
        old = parsed(earlier[path], path.name) if earlier else None
        yield from _changed_since(old, found) if old else found


def _changed_since(old: Module, found: list[Written]) -> list[Written]:
    unchanged = {_meaning_of(each) for each in old.functions}
    return [each for each in found if each.function and _meaning_of(each.function) not in unchanged]


def _functions_in_a_file(target: Target, index: Index) -> Iterator[Written]:
    module = module_of(target, index.workspace.buffers)
    if target.locator != "" and not is_class(target, module):
        function = function_of(target, index.workspace.buffers)
        yield Written(argument_for(target.path, function), target, function, is_named=True)
        return
    unwritten = {stub.function.first_line for stub in stubs_in(index, [target.path])}
    for function in module.functions:
        is_within = not target.locator or function.qualname.startswith(f"{target.locator}.")
        # Such as an abstract method.
        has_nothing_to_test = (
            is_placeholder(function.statements) and function.first_line not in unwritten
        )
        is_a_test = function.name.startswith("test_") and index.is_test_file(target.path)
        if is_within and not (function.is_nested or has_nothing_to_test or is_a_test):
            located = dataclasses.replace(target, locator=function.node.lineno)
            yield Written(argument_for(target.path, function), located, function)


def _meaning_of(function: Function) -> tuple[str, ...]:
    """With the constants of its module that it names. Comments and layout do not count."""
    used = {node.id for node in ast.walk(function.node) if isinstance(node, ast.Name)}
    assignments = (
        each for each in function.module.tree.body if isinstance(each, ast.Assign | ast.AnnAssign)
    )
    constants = [each for each in assignments if not used.isdisjoint(bound_in(each))]
    return function.qualname, *map(ast.dump, [function.node, *constants])


def _may_run_at_import(function: Function) -> bool:
    """Its module names it outside any body: as a decorator, say, or to make a constant."""
    outside: list[ast.AST] = [function.module.tree]
    while outside:
        node = outside.pop()
        if isinstance(node, ast.Name) and node.id == function.name:
            return True
        outside += node.decorator_list if isinstance(node, Def) else ast.iter_child_nodes(node)
    return False


def _with_callers(
    written: Written, callers: Mapping[tuple[Path, int], list[str]], index: Index
) -> Written:
    """A search for its tests would run the whole suite again, for each function that has none."""
    function = written.function
    assert function
    path = written.target.path
    if keys := callers.get((path, function.first_line)):
        return dataclasses.replace(written, callers=tuple(keys))
    if written.is_named or ">>>" in function.docstring or index.known_tests(path, function):
        return written
    if _may_run_at_import(function):
        return written
    cause = f"No test was seen to call {function.distinct_name}"
    error = NoTestsError(
        cause, "add one, or check it by its name to look at imports and other processes too"
    )
    return dataclasses.replace(written, error=error)
