"""Whether tests may leave state for one another, as far as their source shows."""

import ast
from pathlib import Path

from lsr.judge.select.findings import RelevantTests
from lsr.source.function import Def, Function
from lsr.workspace.index import Index
from lsr.workspace.outline import names_in


def are_independent(
    index: Index, relevant: RelevantTests, target: Path, function: Function
) -> bool:
    if function.parents or function.node.decorator_list:
        return False
    files = relevant.filter.files
    for path in (target, *files, *_conftests_of(files, index.workspace.root)):
        tree = function.module.tree if path == target else index.workspace.tree(path)
        if tree is None or not all(_is_stateless(index, node, path, target) for node in tree.body):
            return False
    return True


def _conftests_of(files: tuple[Path, ...], root: Path) -> list[Path]:
    folders = {folder for path in files for folder in path.parents if folder.is_relative_to(root)}
    conftests = (folder / "conftest.py" for folder in folders)
    return [path for path in conftests if path.exists()]


def _is_stateless(index: Index, node: ast.stmt, path: Path, target: Path) -> bool:
    if isinstance(node, ast.ImportFrom):
        return set(index.resolve(node.module or "", node.level, path)) <= {target}
    if isinstance(node, ast.Import):
        return all(set(index.resolve(alias.name, 0, path)) <= {target} for alias in node.names)
    if isinstance(node, Def):
        return _keeps_no_state(node)
    return isinstance(node, ast.Expr | ast.Assign) and isinstance(node.value, ast.Constant)


def _keeps_no_state(function: Def) -> bool:
    """Neither in a decorator, nor in a global, nor in a default value."""
    if not all("parametrize" in names_in(each) for each in function.decorator_list):
        return False
    if any(isinstance(each, ast.Global) for each in ast.walk(function)):
        return False
    defaults = [*function.args.defaults, *filter(None, function.args.kw_defaults)]
    return all(isinstance(each, ast.Constant) for each in defaults)
