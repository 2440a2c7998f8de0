"""The functions of a workspace that have yet to be written."""

import ast
import enum
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lsr.core.ids import FunctionLabel
from lsr.source.function import Def, Function, decorator_names
from lsr.source.text import parse
from lsr.workspace.files import shared_depth
from lsr.workspace.index import Index

# Each file that may hold one has to be parsed, so only the nearest are.
MOST_FILES = 200
# The end of a header and of its docstring, and then a placeholder or nothing.
_MAY_HOLD_ONE = re.compile(
    r"NotImplemented|\)\s*(?:->[^:\n]+)?:(?:\s|#.*)*+"
    r"""(?>[ru]?("{3}|'{3}|["'])[\s\S]*?\1|pass\b|\.\.\.)"""
    r"(?:\s|#.*)*+(?:(?<=\n)|\Z|pass\b|\.\.\.|(?:async|def|class)\b|@)"
)


class StubKind(enum.Enum):
    """What shows that a function is unwritten."""

    RAISES = enum.auto()
    GIVES_NO_VALUE = enum.auto()
    # It may be meant to.
    DOES_NOTHING = enum.auto()


@dataclass(frozen=True)
class Stub:
    path: Path
    function: Function
    label: FunctionLabel
    kind: StubKind


def stubs_near(index: Index, target: Path) -> list[Stub]:
    """Those of the target's file, and of the nearest other files."""
    files = [path for path in index.code_files if index.workspace.derived(path, _may_hold_one)]
    files.sort(key=lambda path: -shared_depth(path, target))
    return stubs_in(index, [target, *files[:MOST_FILES]])


def stubs_in(index: Index, files: Iterable[Path]) -> list[Stub]:
    """A file that is reached through a link counts once, under its real name."""
    stubs = []
    for path in dict.fromkeys(each.resolve() for each in files):
        module = index.workspace.module(path)
        if module is None:
            continue
        for function in module.functions:
            if function.is_stub and not _is_overridden(index, path, function):
                label = FunctionLabel(f"{index.workspace.relative(path)}::{function.distinct_name}")
                stubs.append(Stub(path, function, label, kind_of(index, function)))
    return stubs


def kind_of(index: Index, function: Function) -> StubKind:
    if any(isinstance(each, ast.Raise) for each in function.statements):
        return StubKind.RAISES
    name = function.name
    is_special = name.startswith("__") and name.endswith("__")
    is_operator = is_special and not re.search("init|set|del|exit", name)
    is_property = any(each.endswith("property") for each in decorator_names(function.node))
    if function.promises_a_value or is_operator or is_property or _is_value_used(index, name):
        return StubKind.GIVES_NO_VALUE
    return StubKind.DOES_NOTHING


def _is_value_used(index: Index, name: str) -> bool:
    """Whether some file does anything with what a function of this name gives."""
    for path in index.sources_mentioning(name):
        called = index.workspace.derived(path, _called_for_a_value)
        if called and name in called:
            return True
    return False


def _called_for_a_value(text: str) -> frozenset[str]:
    nodes = list(ast.walk(parse(text)))
    statements = (node.value for node in nodes if isinstance(node, ast.Expr))
    dropped = {each.value if isinstance(each, ast.Await) else each for each in statements}
    callees = [node.func for node in nodes if isinstance(node, ast.Call) and node not in dropped]
    methods = {each.attr for each in callees if isinstance(each, ast.Attribute)}
    functions = {each.id for each in callees if isinstance(each, ast.Name)}
    return frozenset(methods | functions)


def _may_hold_one(text: str) -> bool:
    return bool(_MAY_HOLD_ONE.search(text))


def _is_overridden(index: Index, path: Path, function: Function) -> bool:
    """Then it marks a place for subclasses."""
    if not function.owner:
        return False
    others = [each for each in index.sources_mentioning(function.owner.name) if each != path]
    trees = [function.module.tree, *filter(None, map(index.workspace.tree, others))]
    classes = [node for tree in trees for node in _classes_in(tree)]
    family = {function.owner.name}
    for node in classes:
        if family & _words_in_bases(node):
            family.add(node.name)
            if any(isinstance(each, Def) and each.name == function.name for each in node.body):
                return True
    return False


def _words_in_bases(node: ast.ClassDef) -> set[str]:
    return {word for base in node.bases for word in re.findall(r"\w+", ast.unparse(base))}


def _classes_in(node: ast.AST) -> Iterable[ast.ClassDef]:
    for child in getattr(node, "body", ()):
        if isinstance(child, ast.ClassDef):
            yield child
        yield from _classes_in(child)
