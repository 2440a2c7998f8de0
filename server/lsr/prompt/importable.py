"""The project's own names that a function may need, and its module has not imported."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from lsr.prompt.context import Importable
from lsr.source.function import Function
from lsr.source.imports import visible_names
from lsr.workspace.index import Index
from lsr.workspace.outline import bound_by

_MOST_FILES = 40


def importable(index: Index, target: Path, function: Function, tests: Iterable[Path]) -> Importable:
    """Each name's import line and definition: from modules beside it, and those the tests use."""
    used = {
        path
        for test in tests
        for node in index.outline(test).imported.values()
        for path in index.resolve(node.module or "", node.level, test)
    }
    beside = [path for path in index.code_files if path.parent == target.parent]
    words = set(re.findall(r"\w+", function.docstring))
    beside.sort(key=lambda path: not any(index.mentions(path, word) for word in words))
    visible = visible_names(function)
    found = dict[str, tuple[str, ast.stmt]]()
    for path in [*sorted(filter(index.is_code, used)), *beside][:_MOST_FILES]:
        # What imports the function's module cannot be imported by it.
        tree = None if path in index.reaching(target) else index.workspace.tree(path)
        for node in tree.body if tree and path.stem not in ("setup", "__main__") else ():
            is_definition = not isinstance(node, ast.If | ast.Try | ast.For | ast.With)
            for name in bound_by(node) - visible if is_definition else ():
                if not name.startswith("_") and (hasattr(node, "body") or name.isupper()):
                    found.setdefault(name, (import_line(index, target, path, name), node))
    return found


def import_line(index: Index, importer: Path, path: Path, name: str) -> str:
    """Relative, if the importer's other imports are."""
    tree = index.workspace.tree(importer)
    module = index.workspace.import_name(path)[1]
    is_relative = tree and any(getattr(node, "level", 0) for node in tree.body)
    if is_relative and path.parent == importer.parent:
        module = "." if path.stem == "__init__" else f".{path.stem}"
    return f"from {module} import {name}"
