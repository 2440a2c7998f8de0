"""Bodies that differ from a real one in one place, and keep its comments and layout."""

import ast
import copy
from collections.abc import Callable, Iterator

from lsr.source.edit import compile_error
from lsr.source.function import Function
from lsr.source.text import LineIndex, parse

# An expression of the body, and another to put in its place.
_Replacement = tuple[ast.expr, ast.expr]
_OPPOSITES: dict[type, type] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.And: ast.Or,
    ast.Or: ast.And,
}


def mutants(function: Function) -> list[str]:
    """Bugs to put in its present body."""
    bodies = _variants(function.body, _bugs)
    return [body for body in bodies if not compile_error(function, body)]


def neighbours(body: str) -> list[str]:
    """What its author might as well have written. They parse, but need not compile."""
    return _variants(body, _slips)


def _variants(body: str, replacements: Callable[[ast.AST], Iterator[_Replacement]]) -> list[str]:
    tree = parse(body)
    index = LineIndex(body)
    # The positions of the parts of an f-string are not exact.
    f_strings = (node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr))
    in_f_strings = {part for text in f_strings for part in ast.walk(text)}
    bodies = []
    for node in ast.walk(tree):
        if node in in_f_strings:
            continue
        for old, new in replacements(node):
            head = body[: index.start_of(old)]
            tail = body[index.end_of(old) :]
            if variant := _spliced(head, ast.unparse(new), tail, tree):
                bodies.append(variant)
    return list(dict.fromkeys(bodies))


def _spliced(head: str, expression: str, tail: str, original: ast.Module) -> str:
    """With brackets only where they are needed. It is "" if it does not parse, or is no change."""
    bare = f"{head}{expression}{tail}"
    bracketed = f"{head}({expression}){tail}"
    try:
        meaning = ast.dump(parse(bracketed))
        bare_meaning = ast.dump(parse(bare))
    except SyntaxError:
        return ""
    if meaning == ast.dump(original):
        return ""
    return bare if bare_meaning == meaning else bracketed


def _slips(node: ast.AST) -> Iterator[_Replacement]:
    yield from ((old, new) for old, new in _bugs(node) if ast.unparse(new) != "None")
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


def _bugs(node: ast.AST) -> Iterator[_Replacement]:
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
