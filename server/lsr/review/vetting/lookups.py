"""The cases of a body that are chosen by comparing with values that are written out."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lsr.review.vetting.task import literal
from lsr.source.function import Function
from lsr.source.imports import bound_in


@dataclass(frozen=True)
class Entry:
    """A branch, or an item of a dict."""

    keys: frozenset[str]
    is_constant: bool


def entries_in(tree: ast.AST, function: Function) -> Iterator[Entry]:
    variables = {*bound_in(tree), *bound_in(function.node.args)}

    def is_constant(answer: ast.AST) -> bool:
        value = answer.value if isinstance(answer, ast.Return | ast.Assign) else answer
        if not isinstance(value, ast.expr):
            return False
        return variables.isdisjoint(n.id for n in ast.walk(value) if isinstance(n, ast.Name))

    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp) and (keys := _compared_with(node.test)):
            branch = node.body[0] if isinstance(node.body, list) else node.body
            yield Entry(keys, is_constant(branch))
        elif isinstance(node, ast.Return) and isinstance(node.value, ast.Compare | ast.BoolOp):
            if keys := _compared_with(node.value):
                yield Entry(keys, is_constant=isinstance(node.value, ast.Compare))
        elif isinstance(node, ast.match_case):
            values = (n.value for n in ast.walk(node.pattern) if isinstance(n, ast.MatchValue))
            if keys := _keys(values):
                yield Entry(keys, is_constant(node.body[0]))
        elif isinstance(node, ast.Dict) and is_constant(node):
            yield from (Entry(_keys([key]), is_constant=True) for key in node.keys)


def literals_in(tree: ast.AST) -> set[str]:
    return {value for node in ast.walk(tree) if (value := literal(node)) is not None}


def _keys(nodes: Iterable[ast.AST | None]) -> frozenset[str]:
    """A tuple may stand for one argument, or for several."""
    found = set()
    for node in nodes:
        parts = [node, *node.elts] if isinstance(node, ast.Tuple) else [node]
        found |= {value for part in parts if (value := literal(part)) is not None}
    return frozenset(found)


def _compared_with(test: ast.expr) -> frozenset[str]:
    keys: set[str] = set()
    for node in ast.walk(test):
        match node:
            case ast.Compare(
                ops=[ast.In()], comparators=[ast.Tuple() | ast.List() | ast.Set() as all_]
            ):
                keys |= _keys(all_.elts)
            case ast.Compare(ops=[ast.Eq() | ast.Is() | ast.NotEq()]):
                keys |= _keys([node.left, *node.comparators])
            case ast.Compare(
                left=ast.Constant(value=int(low)),
                ops=[ast.Lt() | ast.LtE() as above, ast.Lt() | ast.LtE() as below],
                comparators=[_, ast.Constant(value=int(high))],
            ):
                first = low + 1 if isinstance(above, ast.Lt) else low
                last = high - 1 if isinstance(below, ast.Lt) else high
                keys |= {repr(first)} if first == last else set()
    return frozenset(keys)
