"""Whether a body's result may follow the order of a set, which differs from one run to the next."""

import ast
from collections.abc import Iterable

from lsr.source.function import Def, Function
from lsr.source.text import parse

_NAMES = {"set", "frozenset", "Set", "FrozenSet", "AbstractSet", "hash"}
_METHODS = {"union", "intersection", "difference", "symmetric_difference"}
# Without a key, these give the same in whatever order they get their items.
_ORDERLESS = {"sorted", "len", "sum", "min", "max", "any", "all", "bool", "isinstance"}


def may_follow_hashes(function: Function, body: str, tests: Iterable[ast.AST] = ()) -> bool:
    """The set may be the body's own, an argument, or one that its module keeps or makes."""
    try:
        tree = parse(body)
    except SyntaxError:  # Newer than LSR's own Python.
        return True
    if _has_a_set(function.node.args) or any(map(_passes_a_set, tests)):
        return True
    return _has_a_set(tree, _names_of_sets(function.module.tree) - {function.name})


def _has_a_set(tree: ast.AST, more: Iterable[str] = ()) -> bool:
    """One whose order may show."""
    names, pending = _NAMES.union(more), [tree]
    for node in pending:
        if _is_a_set(node, names):
            return True
        match node:
            case ast.Compare():
                continue
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _ORDERLESS:
                continue
        pending += ast.iter_child_nodes(node)
    return False


def _is_a_set(node: ast.AST, names: set[str]) -> bool:
    match node:
        case ast.Set() | ast.SetComp():
            return True
        case ast.Name(id=name):
            return name in names
        case ast.Attribute(attr=name):
            return name in _METHODS or (name in names and name != "set")
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr() | ast.BitXor() | ast.Sub()):
            return any(view in ast.unparse(node) for view in (".keys()", ".items()"))
    return False


def _passes_a_set(test: ast.AST) -> bool:
    """What a result is compared with does not count, and neither does comparing it as a set."""
    for node in ast.walk(test):
        given = [*node.args, *node.keywords] if isinstance(node, ast.Call) else []
        given += [node.value] if isinstance(node, ast.Assign) else []
        if any(map(_has_a_set, given)):
            return True
    return False


def _names_of_sets(module: ast.Module) -> set[str]:
    """Its variables and attributes that hold one, and its functions that give one."""
    names = set()
    local = {n for f in ast.walk(module) if isinstance(f, Def) for n in ast.walk(f)}
    for node in ast.walk(module):
        if isinstance(node, ast.Assign | ast.AnnAssign) and _has_a_set(node):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Attribute):
                    names.add(target.attr)
                elif isinstance(target, ast.Name) and target not in local:
                    names.add(target.id)
        elif isinstance(node, Def):
            returns = (each for each in ast.walk(node) if isinstance(each, ast.Return))
            if any(map(_has_a_set, [*returns, *filter(None, [node.returns])])):
                names.add(node.name)
    return names
