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
    root = index.workspace.root
    conftests = {
        f / "conftest.py"
        for p in relevant.filter.files
        for f in p.parents
        if f.is_relative_to(root)
    }
    for path in (target, *relevant.filter.files, *filter(Path.exists, conftests)):
        tree = function.module.tree if path == target else index.workspace.tree(path)
        if tree is None or not all(_is_stateless(index, node, path, target) for node in tree.body):
            return False
    return True


def _is_stateless(index: Index, node: ast.stmt, path: Path, target: Path) -> bool:
    if isinstance(node, ast.ImportFrom):
        return set(index.resolve(node.module or "", node.level, path)) <= {target}
    if isinstance(node, ast.Import):
        return all(set(index.resolve(alias.name, 0, path)) <= {target} for alias in node.names)
    if isinstance(node, Def):
        defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        marks_only = all("parametrize" in names_in(each) for each in node.decorator_list)
        uses_global = any(isinstance(each, ast.Global) for each in ast.walk(node))
        return (
            marks_only
            and not uses_global
            and all(isinstance(each, ast.Constant) for each in defaults)
        )
    return isinstance(node, ast.Expr | ast.Assign) and isinstance(node.value, ast.Constant)
