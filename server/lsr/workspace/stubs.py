"""The functions of a workspace that have yet to be written."""

import ast
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lsr.source.function import Def, Function
from lsr.workspace.index import Index

# Each file that may hold one has to be parsed, so only the nearest are.
MOST_FILES = 200
# The end of a header and of its docstring, and then a placeholder or nothing.
_MAY_HOLD_ONE = re.compile(
    r"NotImplemented|\)\s*(?:->[^:\n]+)?:(?:\s|#.*)*+"
    r"""(?:[ru]?("{3}|'{3}|["'])[\s\S]*?\1|pass\b|\.\.\.)"""
    r"(?:\s|#.*)*+(?:(?<=\n)|\Z|pass\b|\.\.\.|(?:async|def|class)\b|@)"
)


@dataclass(frozen=True)
class Stub:
    path: Path
    function: Function
    # `PATH::NAME`, from the workspace's root.
    label: str
    # A bare `pass` whose value nobody uses. A test that fails after it may well fail for the body.
    is_doubtful: bool

    @property
    def may_be_meant_to_do_nothing(self) -> bool:
        """As a hook is. It neither raises nor promises a value."""
        return not (self.function.promises_a_value or "NotImplemented" in self.function.body)


def stubs_near(index: Index, target: Path) -> list[Stub]:
    """Those of the target's file, and of the nearest other files."""

    def distance(path: Path) -> int:
        return -len(Path(os.path.commonpath([path, target])).parts)

    files = [path for path in index.code_files if index.workspace.derived(path, _may_hold_one)]
    return stubs_in(index, [target, *sorted(files, key=distance)[:MOST_FILES]])


def stubs_in(index: Index, files: Iterable[Path]) -> list[Stub]:
    workspace = index.workspace
    return [
        Stub(
            path,
            function,
            f"{workspace.relative(path)}::{function.qualname}",
            _is_doubtful(index, function),
        )
        for path in dict.fromkeys(files)
        if (module := workspace.module(path))
        for function in module.functions
        if is_unwritten(function) and not _is_overridden(index, path, function)
    ]


def is_unwritten(function: Function) -> bool:
    raises = any(isinstance(each, ast.Raise) for each in function.statements)
    is_refusal = raises and "NotImplemented" not in function.body
    # A dispatcher's own body is the case that no implementation covers.
    dispatches = any("dispatch" in ast.unparse(each) for each in function.node.decorator_list)
    return function.awaits_body and not (is_refusal or dispatches)


def _is_doubtful(index: Index, function: Function) -> bool:
    name, is_bare = function.name, function.body.strip() == "pass" and not function.docstring
    gives_a_value = name.startswith("__") and not re.search("init|set|del|exit", name)
    if not is_bare or function.promises_a_value or gives_a_value or function.node.decorator_list:
        return False
    as_a_value = re.compile(rf"(?m)(?:[=(\[,]|\b(?:assert|return|in|if))\s*[\w.()]*\b{name}\(")
    return not any(as_a_value.search(index.text(path)) for path in index.files_with(name))


def _may_hold_one(text: str) -> bool:
    return bool(_MAY_HOLD_ONE.search(text))


def _is_overridden(index: Index, path: Path, function: Function) -> bool:
    """Then it marks a place for subclasses."""
    if not function.owner:
        return False
    family, methods = {function.owner.name}, dict[str, bool]()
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
