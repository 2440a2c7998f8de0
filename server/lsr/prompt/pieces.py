"""The code around a function that its prompt could show, each piece with a rank."""

import ast
import contextlib
import copy
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lsr.prompt import abridging
from lsr.source.function import Def, Function, ScopeNode
from lsr.workspace.environment import may_hold_a_secret

# Gives the parsed workspace module that an import names: (dotted name, leading dots).
ModuleReader = Callable[[str, int], ast.Module | None]

# These ranks are fixed. Other pieces rank by relevance, which is at most 2.5, and a bonus.
_CONSTRUCTOR_RANK = 5
_IMPORT_RANK = 2.5
_IMPORTABLE_RANK = 2.4
_IMPORTED_BONUS = 0.4
_FIELD_BONUS = 3


@dataclass(frozen=True)
class Piece:
    text: str
    depth: int  # 0 at module level, 1 inside the outermost enclosing scope, and so on.
    rank: float  # Higher goes in first.
    is_common: bool = False  # Whether every function of its scope needs it alike.


def pieces_for_importing(line: str, node: ast.stmt) -> Iterator[Piece]:
    """An import that the module lacks, and the definition that it would bring."""
    if abridging.is_empty_function(node):
        return
    yield Piece(line, 0, _IMPORT_RANK)
    text = abridging.definition(node) if isinstance(node, ScopeNode) else abridging.assignment(node)
    yield Piece(text, 0, _IMPORTABLE_RANK)


class Surroundings:
    def __init__(
        self, function: Function, task: str, read: ModuleReader, longest_body: int
    ) -> None:
        """A name ranks higher if its words occur in `task`."""
        self._function = function
        self._wanted = _words(task)
        self._read = read
        self._named = set(re.findall(r"\w+", task))
        self._longest_body = longest_body

    def pieces(self) -> Iterator[Piece]:
        """In the file's order, from the outermost scope inwards."""
        function = self._function
        scopes: list[ast.Module | ScopeNode] = [function.module.tree, *function.parents]
        for depth, scope in enumerate(scopes):
            for node in scope.body:
                holds_the_function = node is function.node or node in function.parents
                if holds_the_function:
                    continue
                if not abridging.is_empty_function(node):
                    # Python cannot spell a huge number or a very deep expression.
                    with contextlib.suppress(ValueError, RecursionError):
                        yield from self._pieces_of(node, depth)
                elif isinstance(node, Def) and self._is_a_sketched_helper(node):
                    yield Piece(abridging.sketch(node), depth, _IMPORTABLE_RANK)

    def _is_a_sketched_helper(self, stub: Def) -> bool:
        """Other stubs are left out, or the body would wait for a function that it does not need."""
        is_private = stub.name.startswith("_") and not stub.name.endswith("__")
        return stub.name != self._function.name and (is_private or stub.name in self._named)

    def _pieces_of(self, node: ast.stmt, depth: int) -> Iterator[Piece]:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from self._pieces_of_import(node, depth)
        elif isinstance(node, Def) and node.name in ("__init__", "__post_init__") and depth:
            yield Piece(abridging.constructor(node), depth, _CONSTRUCTOR_RANK, is_common=True)
        elif isinstance(node, ScopeNode):
            text = abridging.definition(node, self._longest_body)
            yield Piece(text, depth, self._relevance(node.name, node) + depth)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            name = ast.unparse(node).partition(" ")[0]
            if not name.startswith("__"):
                rank = self._relevance(name, node) + _FIELD_BONUS * depth
                yield Piece(abridging.assignment(node), depth, rank, is_common=depth > 0)

    def _pieces_of_import(self, node: ast.Import | ast.ImportFrom, depth: int) -> Iterator[Piece]:
        is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
        if not is_future:
            yield Piece(ast.unparse(node), depth, _IMPORT_RANK, is_common=True)
        for alias in node.names:
            for helper in self._brought_by(node, alias):
                if not abridging.is_empty_function(helper):
                    rank = self._relevance(helper.name, node) + _IMPORTED_BONUS
                    yield Piece(abridging.definition(helper, self._longest_body), depth, rank)
        if isinstance(node, ast.ImportFrom):
            yield from self._pieces_of_constants(node, depth)

    def _pieces_of_constants(self, node: ast.ImportFrom, depth: int) -> Iterator[Piece]:
        """A model that is shown only their names makes up their values."""
        module = self._read(node.module or "", node.level)
        values = _values_in(module, {alias.name for alias in node.names}) if module else {}
        for alias in node.names:
            if alias.name in values:
                name = alias.asname or alias.name
                constant = ast.Assign([ast.Name(name)], values[alias.name], lineno=0)
                text = abridging.assignment(constant)
                if not may_hold_a_secret(f"{alias.name} {text}"):
                    yield Piece(text, depth, self._relevance(name, node) + _IMPORTED_BONUS)

    def _brought_by(
        self, node: ast.Import | ast.ImportFrom, alias: ast.alias
    ) -> Iterator[ScopeNode]:
        """The workspace's functions and classes, each named as the importer would spell it."""
        if isinstance(node, ast.Import):
            whole_module = self._read(alias.name, 0)
        else:
            source = node.module or ""
            for helper in _definitions_in(self._read(source, node.level)):
                if alias.name in (helper.name, "*"):
                    yield _renamed(helper, alias.asname or helper.name)
            whole_module = self._read(f"{source}.{alias.name}".lstrip("."), node.level)
        for helper in _definitions_in(whole_module):
            if not helper.name.startswith("_"):
                yield _renamed(helper, f"{alias.asname or alias.name}.{helper.name}")

    def _relevance(self, name: str, node: ast.stmt) -> float:
        """Up to 2 for sharing its words with the task, and up to 0.5 for standing nearby."""
        words = _words(name)
        agreement = 2 * len(words & self._wanted) / max(len(words), 1)
        distance = abs(node.lineno - self._function.node.lineno)
        return agreement + 1 / (2 + distance / 20)


def _definitions_in(tree: ast.Module | None) -> list[ScopeNode]:
    if tree is None:
        return []
    return [node for node in tree.body if isinstance(node, ScopeNode)]


def _values_in(tree: ast.Module, wanted: set[str]) -> dict[str, ast.expr]:
    """Of the wanted variables that the module binds only once, by their names."""
    values: dict[str, ast.expr] = {}
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            values |= {each.id: node.value for each in targets if isinstance(each, ast.Name)}
    if wanted.isdisjoint(values):  # Most imports bring no constant, and need no walk.
        return {}
    names = (each for each in ast.walk(tree) if isinstance(each, ast.Name))
    bindings = Counter(each.id for each in names if isinstance(each.ctx, ast.Store))
    bindings.update(each.name for each in _definitions_in(tree))
    return {name: values[name] for name in wanted & values.keys() if bindings[name] == 1}


def _renamed(node: ScopeNode, name: str) -> ScopeNode:
    renamed = copy.copy(node)
    renamed.name = name
    return renamed


def _words(text: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}", text)}
