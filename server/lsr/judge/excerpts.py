"""Reading the relevant tests' source: what to show the model, and whether they share state."""

import ast
import copy
import itertools
from collections.abc import Iterator
from pathlib import Path

from lsr.judge.findings import RelevantTests
from lsr.source.function import Def, Function
from lsr.workspace.index import Index
from lsr.workspace.outline import names_in


def excerpts(tests: list[Def], function: Function) -> list[str]:
    """Concrete examples, best first: direct calls, and one from each test before any second."""
    direct = [test for test in tests if function.name in names_in(test)]
    rounds = itertools.zip_longest(*(_examples(test) for test in (direct or tests)[:50]))
    return [example for each in rounds for example in each if example][:200]


def _examples(test: Def) -> Iterator[str]:
    statements = test.body[1:] if ast.get_docstring(test) else test.body
    for values in _parameter_sets(test):
        filled = [ast.unparse(_Fill(values).visit(copy.deepcopy(each))) for each in statements]
        if all(isinstance(each, ast.Assert) for each in statements):
            yield from filled
        else:
            yield "\n".join(filled)


def _parameter_sets(test: Def) -> list[dict[str, ast.expr]]:
    """A small model reads `f(2) == 4` far better than a table of parameters."""
    for mark in test.decorator_list:
        if not (isinstance(mark, ast.Call) and "parametrize" in names_in(mark.func)):
            continue
        try:
            given = ast.literal_eval(mark.args[0])
        except (ValueError, IndexError):
            continue
        names = given.replace(",", " ").split() if isinstance(given, str) else given
        sets: list[dict[str, ast.expr]] = []
        for row in getattr(mark.args[-1], "elts", [])[:20]:
            is_param = isinstance(row, ast.Call) and "param" in names_in(row.func)
            cells = row.args if is_param else getattr(row, "elts", []) if len(names) > 1 else [row]
            sets.append(dict(zip(names, cells, strict=False)))
        return sets or [{}]
    return [{}]


class _Fill(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._values.get(node.id, node) if isinstance(node.ctx, ast.Load) else node


def are_independent(
    index: Index, relevant: RelevantTests, target: Path, function: Function
) -> bool:
    """Whether the source shows no place where one test could leave state for the next."""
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
