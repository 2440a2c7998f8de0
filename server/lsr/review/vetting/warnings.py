"""The warnings that come from reading a passing body."""

import ast
from collections.abc import Collection, Iterator

from lsr.core.review import BodyWarning
from lsr.core.verdict import names_of
from lsr.review.vetting.constants import constant_line
from lsr.review.vetting.tables import is_table
from lsr.review.vetting.task import TestedCall
from lsr.source.function import Function, decorator_names
from lsr.source.imports import variables_in
from lsr.source.text import parse


def junk_in(
    function: Function, body: str, undefined: Collection[str], calls: Collection[TestedCall]
) -> Iterator[BodyWarning]:
    """Each of these fails a new body. The user's own body only gets the warning."""
    tree = parse(body)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for name in sorted(set(undefined) - _expected_to_be_missing(tree)):
        line = min(node.lineno for node in names if node.id == name)
        yield BodyWarning("undefined", line, f"{name} is not defined.")
    if is_table(function, body, calls):
        yield BodyWarning("table", 1, "It looks like a table of the tests' own answers.")
    if line := constant_line(function, body):
        yield BodyWarning("constant", line, "It gives the same, whatever it is given.")


def _expected_to_be_missing(tree: ast.Module) -> set[str]:
    """The names in a `try` that catches their absence."""
    names: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Try) and any(map(_catches_a_missing_name, node.handlers)):
            names.update(*map(variables_in, node.body))
    return names


def _catches_a_missing_name(handler: ast.ExceptHandler) -> bool:
    return handler.type is not None and "NameError" in ast.unparse(handler.type)


def unused_parameters(function: Function, body: str) -> Iterator[BodyWarning]:
    parameters = _parameters_to_use(function)
    used = variables_in(parse(body))
    if {"locals", "vars"} & used:
        return
    if "super" in used:  # It reads the first parameter without naming it.
        used.update(parameters[:1])
    if unused := [name for name in parameters if name not in used and not name.startswith("_")]:
        yield BodyWarning("unused", 1, f"It never uses {names_of(unused)}.")


def _parameters_to_use(function: Function) -> list[str]:
    """It is usual to ignore `cls`, and the exception that `__exit__` is given."""
    arguments = function.node.args
    positional = [*arguments.posonlyargs, *arguments.args, arguments.vararg]
    names = [each.arg for each in (*positional, *arguments.kwonlyargs, arguments.kwarg) if each]
    if function.name in ("__exit__", "__aexit__"):
        return names[:1]
    if "classmethod" in decorator_names(function.node):
        return names[1:]
    return names
