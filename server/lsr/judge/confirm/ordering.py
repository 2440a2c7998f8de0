"""The names through which the order of a set may get into what a piece of code gives."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from lsr.source.function import Def
from lsr.source.text import parse

# Stands for any set that is made in the code itself. No identifier is spelt so.
A_SET = "{}"
_SET_NAMES = {"set", "frozenset", "Set", "FrozenSet", "AbstractSet", "hash"}
_SET_METHODS = {"union", "intersection", "difference", "symmetric_difference", *_SET_NAMES} - {
    "set"
}
# Without a key, these give the same in whatever order they get their items.
_ORDERLESS = {"sorted", "len", "sum", "min", "max", "any", "all", "bool", "isinstance"}
# These run without being named, wherever an instance is used.
_IMPLICIT_METHODS = {"__iter__", "__repr__", "__str__", "__call__"}
_BINDING = re.compile(
    r"\b(?:def|class|as|import)\s+(\w+)|\b(\w+)\s*(?:[:,)#;]|[|&+-]?=|$)", re.MULTILINE
)


class Bindings(NamedTuple):
    """Of one file. Scopes are not told apart, so a name has the sources of all its namesakes."""

    sources: dict[str, set[str]]
    # For each name that an absolute import binds, its top-level package.
    packages: dict[str, str]


def words_it_may_bind(text: str) -> frozenset[str]:
    """Found by a pattern, so that few files have to be parsed."""
    return frozenset(defined or assigned for defined, assigned in _BINDING.findall(text))


def bindings_in(text: str) -> Bindings:
    tree = parse(text)
    bindings = Bindings(defaultdict(set), {})
    functions = [node for node in ast.walk(tree) if isinstance(node, Def)]
    local = {node for function in functions for node in ast.walk(function)}
    for node in ast.walk(tree):
        if isinstance(node, Def):
            bindings.sources[node.name] |= sources_of_function(node.args, node.body)
        elif isinstance(node, ast.ClassDef):
            bindings.sources[node.name] |= _sources_of_class(node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            _add_import(node, bindings)
        for target in _targets_of(node):
            if isinstance(target, ast.Attribute):
                bindings.sources[target.attr] |= _sources_of(node)
            elif isinstance(target, ast.Name) and target not in local:
                bindings.sources[target.id] |= _sources_of(node)
    return bindings


def sources_of_function(arguments: ast.arguments, body: list[ast.stmt]) -> set[str]:
    """Its own variables are left out: what they are set to is among the rest."""
    nodes = [node for part in (arguments, *body) for node in ast.walk(part)]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return {name for part in (arguments, *body) for name in _sources_of(part, frozenset(own))}


def sources_passed_by(caller: Def) -> set[str]:
    """What a result is compared with does not count, and neither does comparing it as a set."""
    values: list[ast.AST] = []
    for node in ast.walk(caller):
        if isinstance(node, ast.Call):
            values += [*node.args, *node.keywords]
        elif isinstance(node, ast.Assign):
            values.append(node.value)
    return {name for value in values for name in _sources_of(value)}


def _sources_of(tree: ast.AST, own: frozenset[str] = frozenset()) -> set[str]:
    names = set()
    for node in _whose_order_may_show(tree):
        if _is_a_set(node):
            names.add(A_SET)
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.Name) and node.id not in own:
            names.add(node.id)
    return names


def _whose_order_may_show(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        match node := pending.pop():
            case ast.Compare():
                continue
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _ORDERLESS:
                continue
        yield node
        pending += ast.iter_child_nodes(node)


def _is_a_set(node: ast.AST) -> bool:
    match node:
        case ast.Set() | ast.SetComp():
            return True
        case ast.Name(id=name):
            return name in _SET_NAMES
        case ast.Attribute(attr=name):
            return name in _SET_METHODS
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr() | ast.BitXor() | ast.Sub()):
            return any(view in ast.unparse(node) for view in (".keys()", ".items()"))
    return False


def _sources_of_class(node: ast.ClassDef) -> set[str]:
    names = {name for base in node.bases for name in _sources_of(base)}
    for method in node.body:
        if isinstance(method, Def) and method.name in _IMPLICIT_METHODS:
            names |= sources_of_function(method.args, method.body)
    return names


def _add_import(node: ast.Import | ast.ImportFrom, bindings: Bindings) -> None:
    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        if isinstance(node, ast.Import):
            bindings.packages[name] = alias.name.partition(".")[0]
            continue
        bindings.sources[name].add(alias.name)
        if node.module and not node.level:
            bindings.packages[name] = node.module.partition(".")[0]


def _targets_of(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.Assign(targets=targets):
            return [part for each in targets for part in getattr(each, "elts", [each])]
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            return [target]
    return []
