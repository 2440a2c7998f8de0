"""Adding imports where isort would: merged, sorted, and in their own section.

isort itself cannot do this. It prints the whole block of imports anew, so it also reorders,
splits and rewraps the lines that the user wrote.
"""

import ast
import enum
import itertools
import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

from lsr.source.function import Module, ScopeNode
from lsr.source.text import Edit, LineIndex, apply_edits, newline_near, parse, split_lines

Import = ast.Import | ast.ImportFrom


def import_edits(module: Module, lines: Iterable[str], above: int = sys.maxsize) -> list[Edit]:
    """At most one edit, of whole lines before the line `above`."""
    wanted = [node for line in lines for node in parse(line).body if isinstance(node, Import)]
    if not wanted:
        return []
    # Apart from pytest, what LSR imports is either standard or the project's own.
    own_packages = {_package(node) for node in wanted} - {"pytest"}
    text = module.text
    for node in wanted:
        tree = module.tree if text == module.text else parse(text)
        added = len(split_lines(text)) - len(split_lines(module.text))
        imports = _FileImports(text, tree, above + added, own_packages)
        text = apply_edits(text, imports.adding(node))
    if text == module.text:
        return []
    return [_single_edit(module.text, text)]


def _single_edit(before: str, after: str) -> Edit:
    old = split_lines(before)
    new = split_lines(after)
    head = _count_equal(old, new)
    tail = _count_equal(reversed(old[head:]), reversed(new[head:]))
    start = len("".join(old[:head]))
    end = len("".join(old[: len(old) - tail]))
    return Edit(start, end, "".join(new[head : len(new) - tail]))


def _count_equal(first: Iterable[str], second: Iterable[str]) -> int:
    """How many lines come before the first difference."""
    count = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        count += 1
    return count


def after_the_imports(tree: ast.Module, index: LineIndex) -> int:
    """The line, from 0, after the leading imports, or else the docstring and what must be first."""
    line = 0
    for number, node in enumerate(tree.body):
        is_docstring = number == 0 and ast.get_docstring(tree) is not None
        if not is_docstring and not isinstance(node, Import):
            if node.lineno <= line:  # It shares the last import's line.
                line = node.end_lineno or line
            break
        line = node.end_lineno or line
    return line or _after_the_opening_comments(index)


def _after_the_opening_comments(index: LineIndex) -> int:
    line = 0
    while line + 1 < len(index.starts) and index.line(line).startswith("#"):
        line += 1
    if not index.line(line).strip():
        return line
    # Comments that touch the first statement describe it. A shebang and a coding line stay on top.
    for number in reversed(range(min(line, 2))):
        if re.search(r"^#!|coding[:=]", index.line(number)):
            return number + 1
    return 0


class _Section(enum.IntEnum):
    FUTURE = enum.auto()
    STANDARD = enum.auto()
    THIRD_PARTY = enum.auto()
    OWN = enum.auto()
    RELATIVE = enum.auto()


class _Rank(NamedTuple):
    """Imports are sorted by this."""

    section: _Section
    is_from: bool
    module: str


class _FileImports:
    def __init__(self, text: str, tree: ast.Module, above: int, own_packages: set[str]) -> None:
        self._tree = tree
        self._index = LineIndex(text)
        self._own_packages = own_packages
        self._newline = newline_near(text, 0)
        self._blocks = _blocks_of_imports(tree, above)

    def adding(self, new: Import) -> list[Edit]:
        alias = new.names[0]
        for node in itertools.chain.from_iterable(self._blocks):
            if _source(node) != _source(new):
                continue
            names = {ast.unparse(each) for each in node.names}
            if ast.unparse(alias) in names:
                return []
            if isinstance(node, ast.ImportFrom) and "*" not in names:
                return [self._merged(node, alias)]
        end = after_the_imports(self._tree, self._index)
        if block := self._block_for(new, end):
            return [self._among(block, new)]
        return [self._as_the_first(end, new)]

    def _block_for(self, new: Import, end_of_leading: int) -> list[Import]:
        # A project's import may work only after some set-up, such as of `sys.path`.
        if self._rank(new).section > _Section.STANDARD:
            for block in self._blocks:
                if any(_package(node) == _package(new) for node in block):
                    return block
        first = self._blocks[0] if self._blocks else []
        if first and first[0].lineno <= end_of_leading:
            return first
        return []

    def _merged(self, node: ast.ImportFrom, alias: ast.alias) -> Edit:
        index = self._index
        name = ast.unparse(alias)
        later = next((each for each in node.names if _order(each) > _order(alias)), None)
        neighbour = later or node.names[-1]
        line = index.line(neighbour.lineno - 1)
        has_own_line = re.fullmatch(rf"\s+{re.escape(ast.unparse(neighbour))},\s*(#.*)?", line)
        if has_own_line:
            number = neighbour.lineno - 1 if later else neighbour.lineno
            indent = line[: neighbour.col_offset]
            return Edit.inserting(index.starts[number], f"{indent}{name},{self._newline}")
        if later:
            return Edit.inserting(index.start_of(later), f"{name}, ")
        return Edit.inserting(index.end_of(neighbour), f", {name}")

    def _among(self, block: list[Import], new: Import) -> Edit:
        rank = self._rank(new)
        section = [node for node in block if self._rank(node).section == rank.section]
        # A blank line sets a new section apart.
        separator = self._newline if section else self._newline * 2
        neighbours = section or block
        earlier = [node for node in neighbours if self._rank(node) <= rank]
        if earlier:
            at = self._index.end_of_last_line(earlier[-1])
            return Edit.inserting(at, separator + ast.unparse(new))
        at = self._index.starts[neighbours[0].lineno - 1]
        return Edit.inserting(at, ast.unparse(new) + separator)

    def _as_the_first(self, line: int, new: Import) -> Edit:
        """It replaces the blank lines that start at this line."""
        index = self._index
        newline = self._newline
        if line >= len(index.starts):
            return Edit.inserting(len(index.text), newline * 2 + ast.unparse(new))
        rest = range(line, len(index.starts))
        end = next((number for number in rest if index.line(number).strip()), line)
        following = next((node for node in self._tree.body if node.lineno > line), None)
        above = newline if line else ""
        below = newline * _blank_lines_before(following)
        return Edit(
            index.starts[line], index.starts[end], above + ast.unparse(new) + newline + below
        )

    def _rank(self, node: Import) -> _Rank:
        section = self._section(_package(node))
        return _Rank(section, isinstance(node, ast.ImportFrom), _module(node).lower())

    def _section(self, package: str) -> _Section:
        if package == "__future__":
            return _Section.FUTURE
        if package in sys.stdlib_module_names:
            return _Section.STANDARD
        if not package:
            return _Section.RELATIVE
        return _Section.OWN if package in self._own_packages else _Section.THIRD_PARTY


def _blocks_of_imports(tree: ast.Module, above: int) -> list[list[Import]]:
    """Runs of imports with no other statement between them, before the line `above`."""
    sharing_a_line: set[ast.stmt] = set()
    for first, second in itertools.pairwise(tree.body):
        if first.end_lineno == second.lineno:
            sharing_a_line.update((first, second))
    blocks = []
    for is_import, run in itertools.groupby(tree.body, lambda node: isinstance(node, Import)):
        if is_import:
            usable = [node for node in run if node not in sharing_a_line and node.lineno < above]
            blocks.append([node for node in usable if isinstance(node, Import)])
    return blocks


def _blank_lines_before(statement: ast.stmt | None) -> int:
    if statement is None:
        return 0
    return 2 if isinstance(statement, ScopeNode) else 1


def _source(node: Import) -> str:
    """What follows `from`, or "" for a plain import."""
    if isinstance(node, ast.Import):
        return ""
    return "." * node.level + (node.module or "")


def _module(node: Import) -> str:
    return _source(node) or node.names[0].name


def _package(node: Import) -> str:
    """It is "" for a relative import."""
    return _module(node).partition(".")[0]


def _order(alias: ast.alias) -> tuple[int, str]:
    """Constants come first, then classes, then the rest."""
    name = alias.name
    if name.isupper() and len(name) > 1:
        return 0, name.lower()
    if name[0].isupper():
        return 1, name.lower()
    return 2, name.lower()
