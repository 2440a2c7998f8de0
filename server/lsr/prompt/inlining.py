"""One test as concrete cases, with values in place of its parameters, fixtures and constants."""

import ast
import copy
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from lsr.source.function import Def
from lsr.source.text import parse
from lsr.workspace.outline import names_in
from lsr_sandbox.messages import CaseRecord
from lsr_sandbox.observe import assertions

MOST_CASES = 20
# The value of each name, such as `row` or `self.cart`, in one case of a test.
_Values = dict[str, ast.expr]


def concrete_cases(test: Def, records: Sequence[CaseRecord], subject: str) -> Iterator[str]:
    """The values come from the records of a run, or else from the test's `parametrize`.

    A test that only asserts gives a case for each assertion that names the function `subject`.
    """
    statements = test.body[1:] if ast.get_docstring(test) else test.body
    recorded = [_parsed(each["values"]) for each in records[:MOST_CASES] if each.get("values")]
    if all(map(_says_it_all, statements)):
        calling = [each for each in statements if subject in names_in(each)]
        groups = [[each] for each in calling or statements]
    else:
        groups = [statements]
    for values in recorded or _parameter_sets(test):
        for group in groups:
            yield _with_values(group, values)


def _says_it_all(statement: ast.stmt) -> bool:
    """An error that is caught under a name has more asked of it later."""
    items = statement.items if isinstance(statement, ast.With) else []
    return assertions.is_check(statement) and not any(each.optional_vars for each in items)


def _parsed(texts: Mapping[str, str]) -> _Values:
    values: _Values = {}
    for name, text in texts.items():
        try:
            statement = parse(text).body[0]
        except SyntaxError:
            continue
        if isinstance(statement, ast.Expr):
            values[name] = statement.value
    return values


def _with_values(statements: list[ast.stmt], values: _Values) -> str:
    """A small model reads `f(2) == 4` far better than names. What may change keeps its name."""
    tree = ast.Module(copy.deepcopy(statements), [])
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute)]
    uses = Counter(name for name in map(ast.unparse, nodes) if name in values)
    assigned = {ast.unparse(node) for node in nodes if not isinstance(node.ctx, ast.Load)}
    accesses = (node for node in ast.walk(tree) if isinstance(node, ast.Subscript | ast.Attribute))
    reached_into = {ast.unparse(node.value) for node in accesses}
    above = []
    inline = {}
    for name, count in uses.items():
        is_shared = count > 1 and not isinstance(values[name], ast.Constant)
        if is_shared or name in assigned or name in reached_into:
            above.append(f"{name} = {ast.unparse(values[name])}")
        else:
            inline[name] = values[name]
    inlined = _Inliner(inline).visit(tree).body
    told = (
        assertions.as_text(each) if _says_it_all(each) else ast.unparse(each) for each in inlined
    )
    return "\n".join([*above, *told])


def _parameter_sets(test: Def) -> list[_Values]:
    """There is at least one, which may be empty."""
    for mark in test.decorator_list:
        if not (isinstance(mark, ast.Call) and "parametrize" in names_in(mark.func)):
            continue
        try:
            given = ast.literal_eval(mark.args[0])
        except (ValueError, IndexError):
            continue
        names = given.replace(",", " ").split() if isinstance(given, str) else given
        rows = _elements(mark.args[-1])[:MOST_CASES]
        sets = [dict(zip(names, _cells(row, len(names)), strict=False)) for row in rows]
        return sets or [{}]
    return [{}]


def _cells(row: ast.expr, columns: int) -> list[ast.expr]:
    if isinstance(row, ast.Call) and "param" in names_in(row.func):
        return row.args
    return _elements(row) if columns > 1 else [row]


def _elements(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.List | ast.Tuple | ast.Set) else []


class _Inliner(ast.NodeTransformer):
    def __init__(self, values: _Values) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._values.get(node.id, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self._values.get(ast.unparse(node)) or self.generic_visit(node)
