"""Bodies that differ from a real one in one place, and keep its comments and layout."""

import ast
import contextlib
import copy
from collections.abc import Callable, Iterator

from lsr.source.edit import compile_error
from lsr.source.function import Function
from lsr.source.text import LineIndex, parse

Changes = Iterator[tuple[ast.expr, ast.expr]]
_OPPOSITES: dict[type, type] = {
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq},
    **{ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn},
    **{ast.NotIn: ast.In, ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add},
    **{ast.And: ast.Or, ast.Or: ast.And},
}


def mutants(function: Function) -> list[str]:
    """Bugs to put in its present body."""
    return [each for each in _made(function.body, _changes) if not compile_error(function, each)]


def neighbours(body: str) -> list[str]:
    """What its author might as well have written. They parse, but need not compile."""
    return _made(body, _slips)


def _made(body: str, changes: Callable[[ast.AST], Changes]) -> list[str]:
    tree = parse(body)
    index = LineIndex(body)
    bodies = list[str]()
    texts = (node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr))
    in_texts = {part for text in texts for part in ast.walk(text)}  # Their places are not exact.
    for node in ast.walk(tree):
        for old, new in () if node in in_texts else changes(node):
            head = body[: index.start_of(old)]
            tail = body[index.end_of(old) :]
            bare, bracketed = (
                head + form.format(ast.unparse(new)) + tail for form in ("{}", "({})")
            )
            with contextlib.suppress(SyntaxError):
                if ast.dump(parse(bracketed)) != ast.dump(tree):
                    is_same = ast.dump(parse(bare)) == ast.dump(parse(bracketed))
                    bodies.append(bare if is_same else bracketed)
    return list(dict.fromkeys(bodies))


def _slips(node: ast.AST) -> Changes:
    yield from ((old, new) for old, new in _changes(node) if ast.unparse(new) != "None")
    match node:
        case ast.If(test=test) | ast.IfExp(test=test):
            yield from ((test, ast.Constant(value)) for value in (False, True))
        case ast.BoolOp(values=parts):
            yield from ((node, part) for part in parts)
        case ast.BinOp(left=left, right=right):
            yield from ((node, part) for part in (left, right))
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            yield node, ast.Constant(value - 1)
        case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=others):
            yield from ((node, ast.Compare(left, [op], others)) for op in (ast.LtE(), ast.GtE()))
        case ast.Call(func=ast.Attribute(value=part)) | ast.Call(args=[part, *_]):
            yield node, part
        case ast.Subscript(value=part, slice=ast.Slice(), ctx=ast.Load()):
            yield node, part


def _changes(node: ast.AST) -> Changes:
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
