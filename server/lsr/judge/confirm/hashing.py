"""Whether a body's result may follow the order of a set, which differs from one run to the next.

A set can reach a body in too many ways to follow, so any set in the code around it counts.
"""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lsr.core.verdict import Program
from lsr.source.text import parse
from lsr.workspace.imports import Import
from lsr.workspace.index import Index

_SET_WORD = re.compile(r"(frozen)?set|\w*Set|union|intersection|(symmetric_)?difference")
# A quoted annotation, or a docstring's example.
_SET_IN_TEXT = re.compile(r"[sS]et[\[(]|^[ \t]*(>>>|\.\.\.) .*\{", re.MULTILINE)
# On a dictionary's views, these make a set.
_SET_OPERATORS = ast.BitAnd | ast.BitOr | ast.BitXor | ast.Sub
_ORDERLESS = {"sorted", "len", "min", "max", "any", "all", "bool"}
_HARMLESS_PACKAGES = {*sys.stdlib_module_names, "pytest"}


class _Reading(NamedTuple):
    has_a_set: bool
    imports: frozenset[Import]


def may_follow_hashes(
    index: Index, path: Path, program: Program, test_files: Iterable[Path] = ()
) -> bool:
    """False only if the body, its file, its tests and all that they import have no set."""
    text = "\n".join([*program.imports, program.body])
    try:
        of_the_body = _read(text)
    except SyntaxError:  # Newer than LSR's own Python.
        return True
    if _may_give_a_set(index, path, of_the_body):
        return True
    files = {path, *test_files}
    files |= {each for file in files for each in index.conftests_above(file) if each.is_file()}
    files |= set(_with_their_modules(index, index.imported_in(text, path)))
    return any(
        _may_give_a_set(index, file, index.workspace.derived(file, _read))
        for file in _with_their_imports(index, files)
    )


def _with_their_imports(index: Index, files: set[Path]) -> Iterator[Path]:
    seen: set[Path] = set()
    while fresh := files - seen:
        yield from sorted(fresh)
        seen |= fresh
        files = {imported for file in fresh for imported in index.imported_by(file)}


def _with_their_modules(index: Index, files: set[Path]) -> Iterator[Path]:
    """Through a package, the body can reach any of its modules that other code has loaded."""
    for file in files:
        yield file
        if file.name == "__init__.py":
            yield from (each for each in index.code_files if each.parent == file.parent)


def _may_give_a_set(index: Index, path: Path, reading: _Reading | None) -> bool:
    """Code that is not read, such as a library's, may give anything."""
    if reading is None or reading.has_a_set:
        return True
    return not all(_is_read_or_harmless(index, path, each) for each in reading.imports)


def _is_read_or_harmless(index: Index, importer: Path, imported: Import) -> bool:
    files = index.resolve(imported.name, imported.level, importer)
    if imported.level:
        return bool(files)
    package = imported.name.partition(".")[0]
    # A file of the project that lies elsewhere may only share a library's name.
    folders = (*importer.parents, index.workspace.root / "src")
    places = {(folder, package) for folder in folders}
    is_own = any(index.workspace.package_of(file) in places for file in files)
    return is_own or package in _HARMLESS_PACKAGES


def _read(text: str) -> _Reading:
    nodes = list(ast.walk(parse(text)))
    harmless = {each for node in nodes for each in _used_without_order(node)}
    shows_a_set = any(_is_a_set(node) for node in nodes if node not in harmless)
    uses_a_hash = any(isinstance(node, ast.Name) and node.id == "hash" for node in nodes)
    has_a_view = any(_is_a_view(node) for node in nodes)
    has_an_operator = any(isinstance(node, _SET_OPERATORS) for node in nodes)
    imports = frozenset(each for node in nodes for each in _imports_of(node))
    return _Reading(shows_a_set or uses_a_hash or (has_a_view and has_an_operator), imports)


def _used_without_order(node: ast.AST) -> list[ast.expr]:
    """Only the direct operands: an order that was used further inside has already done harm."""
    match node:
        case ast.Compare():
            operands = [node.left, *node.comparators]
        case ast.Call(func=ast.Name(id=name), args=[only], keywords=[]) if name in _ORDERLESS:
            operands = [only]
        case _:
            return []
    return [each.func if isinstance(each, ast.Call) else each for each in operands]


def _is_a_set(node: ast.AST) -> bool:
    match node:
        case ast.Set() | ast.SetComp():
            return True
        case ast.Name(id=word) | ast.Attribute(attr=word):
            return bool(_SET_WORD.fullmatch(word))
        case ast.Constant(value=str(text)):
            return bool(_SET_IN_TEXT.search(text))
    return False


def _is_a_view(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr="keys" | "items")):
            return True
    return False


def _imports_of(node: ast.AST) -> list[Import]:
    if isinstance(node, ast.Import):
        return [Import(alias.name, 0) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [Import(node.module or "", node.level)]
    return []
