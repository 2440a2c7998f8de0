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
_PURE_METHODS = {*dir(str), "get", "items", "keys", "values"}
_FRESH = ast.Constant | ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp
_ACTS = ast.Global | ast.Nonlocal | ast.Await | ast.Yield | ast.YieldFrom | ast.With | ast.AsyncWith


def only_computes(function: Function, body: str) -> bool:
    """It changes only what it has made, and gives back nothing that the caller holds."""
    tree = parse(body)
    given = {node.arg for node in ast.walk(function.node.args) if isinstance(node, ast.arg)}
    own = _always_fresh(tree) - given

    def is_harmless(node: ast.AST) -> bool:
        match node:
            case ast.Call():
                return _is_harmless_call(node, own, function.name)
            case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
                return ast.unparse(node.value) in own
            case ast.AugAssign(target=ast.Name(id=name), value=value):
                return name in own or isinstance(value, ast.Constant)
            case ast.Return(value=ast.Name(id=name)):
                return name not in given
        return not isinstance(node, _ACTS)

    return all(map(is_harmless, ast.walk(tree)))


def _always_fresh(tree: ast.Module) -> set[str]:
    """The targets that are only ever assigned a value that is made on the spot."""
    fresh: set[str] = set()
    shared: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            group = fresh if isinstance(node.value, _FRESH) else shared
            group.update(map(ast.unparse, node.targets))
    return fresh - shared


def _is_harmless_call(call: ast.Call, own: set[str], function_name: str) -> bool:
    spelling = ast.unparse(call.func)
    match call.func:
        case ast.Attribute(value=ast.Name(id=name)) if name in own:
            return True
        case ast.Attribute(attr="replace") if len(call.args) < 2:
            pass  # A string's `replace` takes two arguments. A path's takes one, and moves a file.
        case ast.Attribute(attr=method) if method in _PURE_METHODS:
            return spelling.partition(".")[0] not in ("os", "self")
    return spelling == function_name or bool(_PURE_CALL.fullmatch(spelling))


def reads_the_clock(body: str) -> bool:
    return bool(re.search(r"\b(today|now|utcnow|time|time_ns|localtime|gmtime)\(\)|\bnow\(", body))
