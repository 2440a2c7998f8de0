"""Rewrites the function under test so that it reports to `watch`. Line numbers stay as they are."""

from __future__ import annotations

import ast

_WRAPPER = """\
__lsr_called__({first_line})
try:
    {opening}
except:
    __lsr_raised__()
    raise
"""


def instrument(tree: ast.AST, line: int, *, swappable: bool) -> None:
    """The function is the one whose `def` is on that line."""
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno == line:
                _wrap(node, needs_class_cell=swappable and isinstance(parent, ast.ClassDef))
                return


def _wrap(function: ast.FunctionDef | ast.AsyncFunctionDef, *, needs_class_cell: bool) -> None:
    start = start_of_code(function)
    code = function.body[start:]
    first_line = code[0].lineno if code else function.lineno
    # With the __class__ cell always there, a body that uses super() can be swapped in.
    opening = "if 0: __class__" if needs_class_cell else "pass"
    source = _WRAPPER.format(first_line=first_line, opening=opening)
    report, attempt = statements_at(function, source)
    assert isinstance(attempt, ast.Try)
    attempt.body += code
    function.body[start:] = [report, attempt]


def start_of_code(function: ast.FunctionDef | ast.AsyncFunctionDef) -> int:
    """The place in its body that comes after the docstring."""
    return 0 if ast.get_docstring(function) is None else 1


def statements_at(place: ast.AST, source: str) -> list[ast.stmt]:
    module = ast.parse(source)
    for part in ast.walk(module):
        ast.copy_location(part, place)
    return module.body
