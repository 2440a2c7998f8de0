"""What reading a passing body shows to be doubtful."""

import ast
from collections.abc import Collection, Iterator

from lsr.core.review import BodyWarning
from lsr.core.verdict import names_of
from lsr.review.vetting.constants import constant_line
from lsr.review.vetting.tables import is_table
from lsr.review.vetting.task import TestedCall
from lsr.source.function import Function, decorator_names
from lsr.source.text import parse


def junk_in(
    function: Function, body: str, undefined: Collection[str], calls: Collection[TestedCall]
) -> Iterator[BodyWarning]:
    """Each of these fails a new body. Of the user's own, it is only said."""
    tree = parse(body)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for name in sorted(set(undefined) - _expected_to_be_missing(tree)):
        line = min(node.lineno for node in names if node.id == name)
        yield BodyWarning("undefined", line, f"{name} is not defined.")
    if is_table(function, body, calls):
        yield BodyWarning("table", 1, "It looks like a table of the tests' own answers.")
    if line := constant_line(function, body):
        yield BodyWarning("constant", line, "It gives the same, whatever it is given.")


def unused_parameters(function: Function, body: str) -> Iterator[BodyWarning]:
    parameters = _parameters(function)
    used = {node.id for node in ast.walk(parse(body)) if isinstance(node, ast.Name)}
    if {"locals", "vars"} & used:
        return
    if "super" in used:
        used.update(parameters[:1])
    if unused := [name for name in parameters if name not in used and not name.startswith("_")]:
        yield BodyWarning("unused", 1, f"It never uses {names_of(unused)}.")


def _expected_to_be_missing(tree: ast.Module) -> set[str]:
    """The names in a `try` that catches their absence."""
    tries = (node for node in ast.walk(tree) if isinstance(node, ast.Try))
    catching = (
        t for t in tries if any(h.type and "NameError" in ast.unparse(h.type) for h in t.handlers)
    )
    parts = (node for each in catching for line in each.body for node in ast.walk(line))
    return {node.id for node in parts if isinstance(node, ast.Name)}


def unrun_lines(body: str, ran: Collection[int]) -> Iterator[BodyWarning]:
    """`ran` counts from 0. One warning for each stretch of statements."""

    def unrun(block: list[ast.stmt]) -> Iterator[tuple[int, int]]:
        for at, statement in enumerate(block):
            lines = range(statement.lineno - 1, statement.end_lineno or statement.lineno)
            if _makes_code(statement) and not any(line in ran for line in lines):
                yield statement.lineno, block[-1].end_lineno or statement.lineno
                return
            for inner in blocks_of(block[at]):
                yield from unrun(inner)

    for first, last in unrun(parse(body).body):
        which = "this line" if first == last else f"these {last - first + 1} lines"
        yield BodyWarning("not-run", first, f"No test ran {which}.")


def blocks_of(statement: ast.stmt) -> list[list[ast.stmt]]:
    parts = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    blocks = (getattr(part, name, []) for part in parts for name in ("body", "orelse", "finalbody"))
    return [block for block in blocks if block]


def _makes_code(statement: ast.stmt) -> bool:
    """Python reports no line for the others."""
    is_remark = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    is_declaration = isinstance(statement, ast.AnnAssign) and statement.value is None
    return not (is_remark or is_declaration or isinstance(statement, ast.Global | ast.Nonlocal))


def _parameters(function: Function) -> list[str]:
    arguments = function.node.args
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg]
    names = [each.arg for each in (*every, *arguments.kwonlyargs, arguments.kwarg) if each]
    if function.name in ("__exit__", "__aexit__"):
        return names[:1]
    return names["classmethod" in decorator_names(function.node) :]
