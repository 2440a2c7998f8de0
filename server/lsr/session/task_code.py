"""Reading the Python that public task sets hold, to make a stub and its tests of it."""

import ast
import textwrap
from dataclasses import dataclass

from lsr.source.function import Function, Module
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
    """The last function of the code that the test names."""
    names = {node.id for node in ast.walk(parse(test)) if isinstance(node, ast.Name)}
    functions = [node for node in parse(code).body if isinstance(node, ast.FunctionDef)]
    tested = [function for function in functions if function.name in names][-1]
    return TestedFunction(tested.name, ast.unparse(tested.args))


def tests_in_check(source: str, name: str) -> tuple[str, ...]:
    """A test for each assertion, if the last function holds no more; else one for the whole."""
    *above, check = (node for node in parse(source).body if not isinstance(node, ast.Expr))
    assert isinstance(check, ast.FunctionDef)
    statements = [each for each in check.body if name in ast.unparse(each)]
    has_only_calls = all(isinstance(each, ast.Assert | ast.Expr) for each in check.body)
    if has_only_calls and all(isinstance(each, ast.Assert) for each in statements):
        return tuple(map(ast.unparse, statements))
    whole = ast.unparse(ast.Module([*above, *check.body], []))
    return (whole.replace("\n", "\n    "),)


def top_level_functions(code: str) -> dict[str, bool]:
    """Whether each is a stub, by its name."""
    functions = Module(code, "the exercise").functions
    return {each.name: each.is_stub for each in functions if not each.parents}


def names_to_write_beside(code: str, module: str, tests: list[str]) -> list[str]:
    """Constants that the code leaves as None, and names that the tests import and it lacks."""
    tree = parse(code)
    defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    missing = []
    for node in tree.body:
        if isinstance(node, ast.Assign):
            name = ast.unparse(node.targets[0])
            defined.add(name)
            if ast.unparse(node.value) == "None":
                missing.append(name)
    for each in (each for test in tests for each in ast.walk(parse(test))):
        if isinstance(each, ast.ImportFrom) and each.module == module:
            missing += [alias.name for alias in each.names if alias.name not in defined]
    return missing


def with_docstring(code: str, name: str, words: str) -> str:
    """For a top-level function that has none."""
    function = Module(code, "the exercise").named(name)
    escaped = words.strip().replace("\\", "\\\\").replace('"""', "'''")
    lines = code.splitlines(keepends=True)
    lines.insert(function.node.body[0].lineno - 1, textwrap.indent(f'"""{escaped}\n"""\n', "    "))
    return "".join(lines)


def with_function_from(source: str, name: str, *, into: str) -> str:
    def span(function: Function) -> slice:
        return slice(function.first_line - 1, function.last_line)

    stub = Module(source, "the exercise").named(name)
    solved = Module(into, "the exercise's solution").named(name)
    wanted = source.splitlines()[span(stub)]
    parameters = ast.unparse(solved.node.args)
    if "*" in parameters:  # The student is meant to add these, and LSR writes only bodies.
        wanted[0] = f"def {name}({parameters}):"
    lines = into.splitlines()
    lines[span(solved)] = wanted
    return "\n".join(lines) + "\n"
