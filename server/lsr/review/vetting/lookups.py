"""The places where a body chooses its answer by comparing with values that are written out."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lsr.review.vetting.task import literal
from lsr.source.function import Function
from lsr.source.imports import bound_in, variables_in


@dataclass(frozen=True)
class Lookup:
    """A branch, or an item of a dict."""

    keys: frozenset[str]  # The values that lead to it.
    is_constant: bool  # Whether its answer uses no variable.


def lookups_in(tree: ast.AST, function: Function) -> Iterator[Lookup]:
    variables = {*bound_in(tree), *bound_in(function.node.args)}

    def is_constant(answer: ast.AST) -> bool:
        value = answer.value if isinstance(answer, ast.Return | ast.Assign) else answer
        return isinstance(value, ast.expr) and variables.isdisjoint(variables_in(value))

    for node in ast.walk(tree):
        match node:
            case ast.If(test=test, body=[answer, *_]) | ast.IfExp(test=test, body=answer):
                if keys := _compared_with(test):
                    yield Lookup(keys, is_constant(answer))
            case ast.Return(value=ast.Compare() | ast.BoolOp() as test):
                if keys := _compared_with(test):
                    yield Lookup(keys, is_constant=isinstance(test, ast.Compare))
            case ast.match_case(pattern=pattern, body=[answer, *_]):
                values = (n.value for n in ast.walk(pattern) if isinstance(n, ast.MatchValue))
                if keys := _keys(values):
                    yield Lookup(keys, is_constant(answer))
            case ast.Dict() if is_constant(node):
                for key in node.keys:
                    yield Lookup(_keys([key]), is_constant=True)


def literals_in(tree: ast.AST) -> set[str]:
    return _literals(ast.walk(tree))


def _literals(nodes: Iterable[ast.AST | None]) -> set[str]:
    return {value for value in map(literal, nodes) if value is not None}


def _keys(nodes: Iterable[ast.AST | None]) -> frozenset[str]:
    """A tuple may stand for one argument, or for several."""
    parts = []
    for node in nodes:
        parts.append(node)
        if isinstance(node, ast.Tuple):
            parts += node.elts
    return frozenset(_literals(parts))


def _compared_with(test: ast.expr) -> frozenset[str]:
    keys: set[str] = set()
    for node in ast.walk(test):
        match node:
            case ast.Compare(
                ops=[ast.In()], comparators=[ast.Tuple(items) | ast.List(items) | ast.Set(items)]
            ):
                keys |= _keys(items)
            case ast.Compare(ops=[ast.Eq() | ast.Is() | ast.NotEq()]):
                keys |= _keys([node.left, *node.comparators])
            case ast.Compare(
                left=ast.Constant(value=int(low)),
                ops=[ast.Lt() | ast.LtE() as above, ast.Lt() | ast.LtE() as below],
                comparators=[_, ast.Constant(value=int(high))],
            ):
                # `1999 < x < 2001` is `x == 2000` in disguise.
                first = low + 1 if isinstance(above, ast.Lt) else low
                last = high - 1 if isinstance(below, ast.Lt) else high
                if first == last:
                    keys.add(repr(first))
    return frozenset(keys)
