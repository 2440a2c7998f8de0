"""The imports that a body uses and its module lacks."""

import ast
import builtins
import functools
import importlib
from collections.abc import Iterator, Mapping

from lsr.source.function import Function, ScopeNode
from lsr.source.text import parse

# Bare names resolve to the first of these that offers them.
_NAME_SOURCES = """collections itertools functools math typing heapq bisect datetime decimal
    fractions pathlib copy contextlib dataclasses statistics"""
_MODULES = frozenset(
    f"""{_NAME_SOURCES} array asyncio base64 binascii calendar cmath csv difflib enum errno fnmatch
    glob hashlib hmac html inspect io ipaddress json logging numbers operator os random re secrets
    shlex shutil string struct sys tempfile textwrap threading time types unicodedata uuid warnings
    weakref zlib""".split()
)
# As an undefined name, each of these is more likely a slip than a use of the library.
_TOO_PLAIN = frozenset({"e", "count", "time", "date", "field", "fields", "error", "Error", "dist"})
_NAMED = ScopeNode | ast.ExceptHandler | ast.MatchAs | ast.MatchStar


def missing_imports(
    function: Function, body: str, importable: Mapping[str, str] | None = None
) -> tuple[str, ...]:
    """Of the standard library, and of the project's names that `importable` has a line for."""
    try:
        tree = parse(body)
    except SyntaxError:
        return ()
    known = {*visible_names(function), *bound_in(tree)}
    attributes = {
        node.value.id: node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
    }
    lines = set()
    # A star import may already supply a name, and ours would hide it.
    may_import_names = "*" not in known
    for name in variables_in(tree) - known:
        attribute = attributes.get(name, "")
        if may_import_names and importable and name in importable:
            lines.add(importable[name])
        elif name in _MODULES and hasattr(importlib.import_module(name), attribute):
            lines.add(f"import {name}")
        elif may_import_names and name in _offered_names():
            is_slip = name in _TOO_PLAIN and not attribute
            if not is_slip:
                lines.add(f"from {_offered_names()[name]} import {name}")
    return tuple(sorted(lines, key=lambda line: (line.startswith("from"), line)))


def is_standard_name(name: str) -> bool:
    return name in _offered_names() and name not in _TOO_PLAIN


@functools.cache
def _offered_names() -> dict[str, str]:
    """For each bare name, the standard module to import it from."""
    offered: dict[str, str] = {}
    for source in _NAME_SOURCES.split():
        for name in names_offered_by(source):
            offered.setdefault(name, source)
    return offered


def names_offered_by(source: str) -> list[str]:
    """To a star import. Only of the usual standard modules, since loading another may act."""
    if source not in _MODULES:
        return []
    module = importlib.import_module(source)
    return [name for name in getattr(module, "__all__", dir(module)) if not name.startswith("_")]


@functools.lru_cache(maxsize=4)
def visible_names(function: Function) -> frozenset[str]:
    """The names that have a meaning at the start of the body."""
    tree = function.module.tree
    names = {*vars(builtins), *bound_in(tree, enter_scopes=False), *bound_in(function.node.args)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Global):
            names.update(node.names)
    for parent in function.parents:
        if not isinstance(parent, ast.ClassDef):
            names.update(bound_in(parent))
    return frozenset(names)


def variables_in(tree: ast.AST) -> set[str]:
    """Every name that it reads, sets or deletes."""
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def bound_in(node: ast.AST, *, enter_scopes: bool = True) -> Iterator[str]:
    """The names that it gives a meaning. A star import gives "*", unless it is from `typing`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield child.id
        elif isinstance(child, ast.arg):
            yield child.arg
        elif isinstance(child, ast.ImportFrom) and child.module == "typing":
            yield from (each.asname or each.name for each in child.names if each.name != "*")
            continue
        elif isinstance(child, ast.alias):
            yield child.asname or child.name.partition(".")[0]
        elif isinstance(child, _NAMED) and child.name:
            yield child.name
        elif isinstance(child, ast.MatchMapping) and child.rest:
            yield child.rest
        if enter_scopes or not isinstance(child, ScopeNode | ast.Lambda | ast.comprehension):
            yield from bound_in(child, enter_scopes=enter_scopes)
