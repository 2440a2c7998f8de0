"""Bodies that differ from a real one in one place, and keep its comments and layout."""

import ast
import contextlib
import copy
from collections.abc import Iterator

from lsr.api.editing import Function, LineIndex
from lsr.api.measuring import compile_error, parse

_OPPOSITES: dict[type, type] = {
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq},
    **{ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn},
    **{ast.NotIn: ast.In, ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add},
    **{ast.And: ast.Or, ast.Or: ast.And},
}


def mutants(function: Function) -> list[str]:
    body = function.body
    tree, index, bodies = parse(body), LineIndex(body), list[str]()
    texts = (node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr))
    in_texts = {part for text in texts for part in ast.walk(text)}  # Their places are not exact.
    for node in ast.walk(tree):
        for old, new in () if node in in_texts else _changes(node):
            head, tail = body[: index.start_of(old)], body[index.end_of(old) :]
            bare, bracketed = (
                head + form.format(ast.unparse(new)) + tail for form in ("{}", "({})")
            )
            with contextlib.suppress(SyntaxError):
                if ast.dump(parse(bracketed)) != ast.dump(tree):
                    is_same = ast.dump(parse(bare)) == ast.dump(parse(bracketed))
                    bodies.append(bare if is_same else bracketed)
    return [each for each in dict.fromkeys(bodies) if not compile_error(function, each)]


def _changes(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.Compare(ops=[first, *rest]):
            yield node, ast.Compare(node.left, [_OPPOSITES[type(first)](), *rest], node.comparators)
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in _OPPOSITES:
            changed = copy.copy(node)
            changed.op = _OPPOSITES[type(op)]()
            yield node, changed
        case ast.If(test=test) | ast.IfExp(test=test):
            yield test, ast.UnaryOp(ast.Not(), test)
        case ast.Constant(value=bool(value)):
            yield node, ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield node, ast.Constant(value + 1)
        case ast.Constant(value=str(value)):
            yield node, ast.Constant(value + "x")
        case ast.Return() | ast.Assign() | ast.keyword() | ast.Expr(value=ast.Call()) if node.value:
            yield node.value, ast.Constant(None)
