"""Reading the Python that public task sets hold, to make a stub and its tests of it."""

import ast
from dataclasses import dataclass

from lsr.source.text import parse


@dataclass(frozen=True)
class TestedFunction:
    __test__ = False  # Not a test class, whatever pytest makes of the name.

    name: str
    parameters: str


def is_python(text: str) -> bool:
    try:
        parse(text)
    except SyntaxError:
        return False
    return True


def tested_function(code: str, test: str) -> TestedFunction:
    names = {node.id for node in ast.walk(parse(test)) if isinstance(node, ast.Name)}
    functions = [node for node in parse(code).body if isinstance(node, ast.FunctionDef)]
    tested = [function for function in functions if function.name in names][-1]
    return TestedFunction(tested.name, ast.unparse(tested.args))


def tests_in_check(source: str, name: str) -> tuple[str, ...]:
    *above, check = (node for node in parse(source).body if not isinstance(node, ast.Expr))
    assert isinstance(check, ast.FunctionDef)
    statements = [each for each in check.body if name in ast.unparse(each)]
    has_only_calls = all(isinstance(each, ast.Assert | ast.Expr) for each in check.body)
    if has_only_calls and all(isinstance(each, ast.Assert) for each in statements):
        return tuple(map(ast.unparse, statements))
    whole = ast.unparse(ast.Module([*above, *check.body], []))
    return (whole.replace("\n", "\n    "),)
