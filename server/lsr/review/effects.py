"""Whether a body might do more than give a value. In doubt, it does."""

import ast
import re

from lsr.source.function import Function
from lsr.source.text import parse

_PURE_CALL = re.compile(
    r"abs|all|any|bin|bool|chr|dict|divmod|enumerate|float|frozenset|hex|int|isinstance|len|list"
    r"|max|min|ord|pow|range|repr|reversed|round|set|sorted|str|sum|tuple|zip|\w*Error"
    r"|math\.\w+|re\.\w+"
)
_PURE_METHODS = {*dir(str), "get", "items", "keys", "values"} - {"replace"}
_FRESH = ast.Constant | ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp
_ACTS = ast.Global | ast.Nonlocal | ast.Await | ast.Yield | ast.YieldFrom | ast.With | ast.AsyncWith


def only_computes(function: Function, body: str) -> bool:
    """It changes only what it has made, and gives back nothing that the caller holds."""
    nodes = list(ast.walk(parse(body)))
    given = {node.arg for node in ast.walk(function.node.args) if isinstance(node, ast.arg)}
    assigned = [(t, n.value) for n in nodes if isinstance(n, ast.Assign) for t in n.targets]
    own = {ast.unparse(target) for target, _ in assigned} - given
    own -= {ast.unparse(target) for target, value in assigned if not isinstance(value, _FRESH)}

    def is_harmless(node: ast.AST) -> bool:
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name))) if name in own:
                return True
            case ast.Call(func=ast.Attribute(attr=method), args=arguments) if (
                method in _PURE_METHODS or (method == "replace" and len(arguments) > 1)
            ):
                return ast.unparse(node.func).partition(".")[0] not in ("os", "self")
            case ast.Call(func=called):
                name = ast.unparse(called)
                return name == function.name or bool(_PURE_CALL.fullmatch(name))
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                return ast.unparse(node.value) in own
            case ast.AugAssign(target=ast.Name(id=name), value=value):
                return name in own or isinstance(value, ast.Constant)
            case ast.Return(value=ast.Name(id=name)):
                return name not in given
        return not isinstance(node, _ACTS)

    return all(map(is_harmless, nodes))


def uses_a_set(body: str) -> bool:
    nodes = list(ast.walk(parse(body)))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return bool(names & {"set", "frozenset"}) or any(
        isinstance(node, ast.Set | ast.SetComp) for node in nodes
    )


def reads_the_clock(body: str) -> bool:
    return bool(re.search(r"\b(today|now|utcnow|time|time_ns|localtime|gmtime)\(\)|\bnow\(", body))
