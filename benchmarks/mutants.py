"""Bodies that differ from a real one in one place."""

import ast
import copy
from collections.abc import Iterator

from lsr.source.edit import compile_error
from lsr.source.function import Function

_OPPOSITES: dict[type, type] = {
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq},
    **{ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn},
    **{ast.NotIn: ast.In, ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add},
    **{ast.And: ast.Or, ast.Or: ast.And},
}


def mutants(function: Function) -> list[str]:
    tree = ast.Module(function.statements, [])
    bodies = []
    for place, node in enumerate(ast.walk(tree)):
        for field, value in _changes(node):
            changed = copy.deepcopy(tree)
            setattr(list(ast.walk(changed))[place], field, value)
            bodies.append(ast.unparse(ast.fix_missing_locations(changed)) + "\n")
    others = (body for body in dict.fromkeys(bodies) if body != ast.unparse(tree) + "\n")
    return [body for body in others if not compile_error(function, body)]


def _changes(node: ast.AST) -> Iterator[tuple[str, object]]:
    match node:
        case ast.Compare(ops=[first, *rest]):
            yield "ops", [_OPPOSITES[type(first)](), *rest]
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in _OPPOSITES:
            yield "op", _OPPOSITES[type(op)]()
        case ast.If(test=test) | ast.IfExp(test=test):
            yield "test", ast.UnaryOp(ast.Not(), test)
        case ast.Constant(value=bool(value)):
            yield "value", not value
        case ast.Constant(value=int(value)):
            yield "value", value + 1
        case ast.Constant(value=str(value)):
            yield "value", value + "x"
        case ast.Return() | ast.Assign() | ast.keyword() | ast.Expr(value=ast.Call()):
            yield "value", ast.Constant(None)
