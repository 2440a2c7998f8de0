"""The functions of a workspace that have yet to be written."""

import ast
import enum
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lsr.source.function import Def, Function, decorator_names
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
    # `PATH::NAME`, from the workspace's root.
    label: str
    kind: StubKind


def stubs_near(index: Index, target: Path) -> list[Stub]:
    """Those of the target's file, and of the nearest other files."""

    def distance(path: Path) -> int:
        return -len(Path(os.path.commonpath([path, target])).parts)

    files = [path for path in index.code_files if index.workspace.derived(path, _may_hold_one)]
    return stubs_in(index, [target, *sorted(files, key=distance)[:MOST_FILES]])


def stubs_in(index: Index, files: Iterable[Path]) -> list[Stub]:
    """A file that is reached through a link counts once, under its real name."""
    workspace = index.workspace
    return [
        Stub(
            path,
            function,
            f"{workspace.relative(path)}::{function.qualname}",
            kind_of(index, function),
        )
        for path in dict.fromkeys(each.resolve() for each in files)
        if (module := workspace.module(path))
        for function in module.functions
        if function.is_stub and not _is_overridden(index, path, function)
    ]


def kind_of(index: Index, function: Function) -> StubKind:
    if any(isinstance(each, ast.Raise) for each in function.statements):
        return StubKind.RAISES
    name = function.name
    is_operator = (
        name.startswith("__") and name.endswith("__") and not re.search("init|set|del|exit", name)
    )
    is_property = any(each.endswith("property") for each in decorator_names(function.node))
    if function.promises_a_value or is_operator or is_property or index.uses_the_value_of(name):
        return StubKind.GIVES_NO_VALUE
    return StubKind.DOES_NOTHING


def _may_hold_one(text: str) -> bool:
    return bool(_MAY_HOLD_ONE.search(text))


def _is_overridden(index: Index, path: Path, function: Function) -> bool:
    """Then it marks a place for subclasses."""
    if not function.owner:
        return False
    family = {function.owner.name}
    methods = dict[str, bool]()
    files = [each for each in index.files_with(function.owner.name) if each != path]
    trees = [function.module.tree, *filter(None, map(index.workspace.tree, files))]
    for node in (node for tree in trees for node in _classes_in(tree)):
        if family & {name for base in node.bases for name in re.findall(r"\w+", ast.unparse(base))}:
            family.add(node.name)
            methods |= {each.name: True for each in node.body if isinstance(each, Def)}
    return function.name in methods


def _classes_in(node: ast.AST) -> Iterable[ast.ClassDef]:
    for child in getattr(node, "body", ()):
        if isinstance(child, ast.ClassDef):
            yield child
        yield from _classes_in(child)
