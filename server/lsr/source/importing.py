"""Adding imports where isort would: merged, sorted, and in their own section."""

import ast
import itertools
import re
import sys
from collections.abc import Iterable

from lsr.source.function import Module
from lsr.source.text import Edit, LineIndex, apply_edits, parse, split_lines

Import = ast.Import | ast.ImportFrom


def import_edits(module: Module, lines: Iterable[str], above: int = sys.maxsize) -> list[Edit]:
    """At most one edit, of whole lines before the line `above`."""
    wanted = [node for line in lines for node in parse(line).body if isinstance(node, Import)]
    if not wanted:
        return []
    own = {_package(node) for node in wanted} - {"pytest"}
    text = module.text
    for node in wanted:
        tree = module.tree if text == module.text else parse(text)
        room = above + len(split_lines(text)) - len(split_lines(module.text))
        text = apply_edits(text, _Header(text, tree, room, own).adding(node))
    old = split_lines(module.text)
    new = split_lines(text)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    start = len("".join(old[:head]))
    end = len("".join(old[: len(old) - tail]))
    return [Edit(start, end, "".join(new[head : len(new) - tail]))] * (old != new)


def _shared(first: list[str], second: list[str]) -> int:
    return sum(itertools.takewhile(bool, map(str.__eq__, first, second)))


def newline_near(text: str, offset: int) -> str:
    pattern = re.compile(r"\r\n|\r|\n")
    found = pattern.search(text, offset) or pattern.search(text)
    return found[0] if found else "\n"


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
    if line == 0:
        while line + 1 < len(index.starts) and index.line(line).startswith("#"):
            line += 1
        if index.line(line).strip():
            # Comments that touch the first statement describe it; two kinds must stay on top.
            fixed = [n for n in range(min(line, 2)) if re.search(r"^#!|coding[:=]", index.line(n))]
            line = fixed[-1] + 1 if fixed else 0
    return line


class _Header:
    def __init__(self, text: str, tree: ast.Module, above: int, own: set[str]) -> None:
        self._tree = tree
        self._index = LineIndex(text)
        self._own = own
        self._newline = newline_near(text, 0)
        pairs = itertools.pairwise(tree.body)
        crowded = {n for a, b in pairs if a.end_lineno == b.lineno for n in (a, b)}
        runs = itertools.groupby(tree.body, lambda node: isinstance(node, Import))
        self._runs = [
            [n for n in run if isinstance(n, Import) and n not in crowded and n.lineno < above]
            for is_import, run in runs
            if is_import
        ]

    def adding(self, new: Import) -> list[Edit]:
        for node in (node for run in self._runs for node in run if _source(node) == _source(new)):
            names = {ast.unparse(alias) for alias in node.names}
            if ast.unparse(new.names[0]) in names:
                return []
            if isinstance(node, ast.ImportFrom) and "*" not in names:
                return [self._merged(node, new.names[0])]
        end = after_the_imports(self._tree, self._index)
        # A project's import may work only after some set-up, such as of `sys.path`.
        kin = [run for run in self._runs if any(_package(n) == _package(new) for n in run)]
        leading = [run for run in self._runs[:1] if run and run[0].lineno <= end]
        run = next(iter([*(kin if self._rank(new)[0] > 1 else ()), *leading]), None)
        return [self._among(run, new) if run else self._first(end, new)]

    def _merged(self, node: ast.ImportFrom, alias: ast.alias) -> Edit:
        index = self._index
        name = ast.unparse(alias)
        later = next((each for each in node.names if _order(each) > _order(alias)), None)
        near = later or node.names[-1]
        line = index.line(near.lineno - 1)
        if re.fullmatch(rf"\s+{re.escape(ast.unparse(near))},\s*(#.*)?", line):
            at = index.starts[near.lineno - bool(later)]
            return Edit(at, at, f"{line[: near.col_offset]}{name},{self._newline}")
        at = index.start_of(near) if later else index.end_of(near)
        return Edit(at, at, f"{name}, " if later else f", {name}")

    def _among(self, run: list[Import], new: Import) -> Edit:
        index = self._index
        newline = self._newline
        rank = self._rank(new)
        earlier = [node for node in run if self._rank(node) <= rank]
        peers = [node for node in run if self._rank(node)[0] == rank[0]]
        if before := [node for node in earlier if node in peers] or earlier * (not peers):
            at = index.end_of_line((before[-1].end_lineno or 1) - 1)
            return Edit(at, at, newline * (1 if peers else 2) + ast.unparse(new))
        at = index.starts[(peers or run)[0].lineno - 1]
        return Edit(at, at, ast.unparse(new) + newline * (1 if peers else 2))

    def _first(self, line: int, new: Import) -> Edit:
        index = self._index
        newline = self._newline
        if line >= len(index.starts):
            return Edit(len(index.text), len(index.text), 2 * newline + ast.unparse(new))
        lines = range(line, len(index.starts))
        end = next((n for n in lines if index.line(n).strip()), line)
        following = next((node for node in self._tree.body if node.lineno > line), None)
        gap = 0 if following is None else 2 if hasattr(following, "decorator_list") else 1
        text = newline * bool(line) + ast.unparse(new) + newline * (1 + gap)
        return Edit(index.starts[line], index.starts[end], text)

    def _rank(self, node: Import) -> tuple[int, bool, str]:
        package = _package(node)
        if package in sys.stdlib_module_names:
            section = int(package != "__future__")
        else:
            section = 4 if not package else 3 if package in self._own else 2
        return (
            section,
            isinstance(node, ast.ImportFrom),
            (_source(node) or node.names[0].name).lower(),
        )


def _source(node: Import) -> str:
    return "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""


def _package(node: Import) -> str:
    return (_source(node) or node.names[0].name).partition(".")[0]


def _order(alias: ast.alias) -> tuple[int, str]:
    name = alias.name
    return 0 if name.isupper() and len(name) > 1 else 1 if name[0].isupper() else 2, name.lower()
