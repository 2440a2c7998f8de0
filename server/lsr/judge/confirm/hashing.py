"""Whether a body's result may follow the order of a set, which differs from one run to the next."""

import ast
from collections.abc import Iterable, Iterator

from lsr.source.function import Def, Function
from lsr.source.text import parse

_NAMES = {"set", "frozenset", "Set", "FrozenSet", "AbstractSet", "hash"}
_METHODS = {"union", "intersection", "difference", "symmetric_difference"}
# Without a key, these give the same in whatever order they get their items.
_ORDERLESS = {"sorted", "len", "sum", "min", "max", "any", "all", "bool", "isinstance"}


def may_follow_hashes(
    function: Function, body: str, tests: Iterable[Def], modules: Iterable[ast.Module]
) -> bool:
    """The set may be the body's own, an argument, or one that these modules keep or make."""
    try:
        tree = parse(body)
    except SyntaxError:  # Newer than LSR's own Python.
        return True
    names = {name for each in (function.module.tree, *modules) for name in _names_of_sets(each)}
    names.discard(function.name)
    if _has_a_set(function.node.args) or _has_a_set(tree, names):
        return True
    return any(_passes_a_set(test, names) for test in tests)


def _has_a_set(tree: ast.AST, more: Iterable[str] = ()) -> bool:
    """One whose order may show."""
    names = _NAMES.union(more)
    pending = [tree]
    while pending:
        node = pending.pop()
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


def _passes_a_set(test: Def, names: set[str]) -> bool:
    """What a result is compared with does not count, and neither does comparing it as a set."""
    return any(_has_a_set(value, names) for value in _passed_or_assigned(test))


def _passed_or_assigned(test: Def) -> Iterator[ast.AST]:
    for node in ast.walk(test):
        if isinstance(node, ast.Call):
            yield from node.args
            yield from node.keywords
        elif isinstance(node, ast.Assign):
            yield node.value


def _names_of_sets(module: ast.Module) -> set[str]:
    """Its variables and attributes that hold one, and its functions that use one."""
    functions = [node for node in ast.walk(module) if isinstance(node, Def)]
    names = {function.name for function in functions if _has_a_set(function)}
    local = {node for function in functions for node in ast.walk(function)}
    for target in _assigned_a_set(module):
        if isinstance(target, ast.Attribute):
            names.add(target.attr)
        elif isinstance(target, ast.Name) and target not in local:
            names.add(target.id)
    return names


def _assigned_a_set(module: ast.Module) -> Iterator[ast.expr]:
    for node in ast.walk(module):
        if isinstance(node, ast.Assign) and _has_a_set(node):
            yield from node.targets
        elif isinstance(node, ast.AnnAssign) and _has_a_set(node):
            yield node.target
