"""The project's own names that a function may need, and its module has not imported."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsr.prompt.context import Importable
from lsr.source.function import Function
from lsr.source.imports import visible_names
from lsr.workspace.index import Index
from lsr.workspace.outline import bound_by

_MOST_FILES = 40
_SCRIPTS = ("setup", "__main__")


def importable(index: Index, target: Path, function: Function, tests: Iterable[Path]) -> Importable:
    """Each name's import line and definition: from modules beside it, and those the tests use."""
    visible = visible_names(function)
    files = [*_imported_by(index, tests), *_beside(index, target, function)]
    found: dict[str, tuple[str, ast.stmt]] = {}
    for path in files[:_MOST_FILES]:
        # What imports the function's module cannot be imported by it.
        if path in index.reaching(target) or path.stem in _SCRIPTS:
            continue
        tree = index.workspace.tree(path)
        if tree is None:
            continue
        for name, node in _public_definitions(tree):
            if name not in visible and name not in found:
                found[name] = import_line(index, target, path, name), node
    return found


def _imported_by(index: Index, tests: Iterable[Path]) -> list[Path]:
    paths = {
        path
        for test in tests
        for node in index.outline(test).imported.values()
        for path in index.resolve(node.module or "", node.level, test)
    }
    return sorted(filter(index.is_code, paths))


def _beside(index: Index, target: Path, function: Function) -> list[Path]:
    """Those that share a word with the docstring come first."""
    words = set(re.findall(r"\w+", function.docstring))
    paths = [path for path in index.code_files if path.parent == target.parent]
    return sorted(paths, key=lambda path: not any(index.mentions(path, word) for word in words))


def _public_definitions(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    """Functions, classes and constants."""
    for node in tree.body:
        if isinstance(node, ast.If | ast.Try | ast.For | ast.With):
            continue
        for name in bound_by(node):
            if not name.startswith("_") and (hasattr(node, "body") or name.isupper()):
                yield name, node


def import_line(index: Index, importer: Path, path: Path, name: str) -> str:
    """It is relative if the importer's other imports are."""
    if path.parent == importer.parent and _imports_relatively(index.workspace.tree(importer)):
        module = "." if path.stem == "__init__" else f".{path.stem}"
    else:
        _, module = index.workspace.import_name(path)
    return f"from {module} import {name}"


def _imports_relatively(tree: ast.Module | None) -> bool:
    if tree is None:
        return False
    return any(isinstance(node, ast.ImportFrom) and node.level for node in tree.body)
