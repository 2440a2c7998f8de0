"""What reading a passing body shows to be doubtful."""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator

from lsr.core.review import BodyWarning
from lsr.core.verdict import names_of
from lsr.source.function import Def, Function, decorator_names
from lsr.source.imports import bound_in
from lsr.source.lookup_table import is_lookup_table
from lsr.source.text import parse


def read_warnings(
    function: Function, body: str, undefined: Collection[str], tests: Iterable[str]
) -> Iterator[BodyWarning]:
    tree = parse(body)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for name in sorted(undefined):
        line = min(node.lineno for node in names if node.id == name)
        yield BodyWarning("undefined", line, f"{name} is not defined.")
    if is_lookup_table(function, body, tests):
        yield BodyWarning("table", 1, "It looks like a table of the tests' own answers.")
    parameters, used = _parameters(function), {node.id for node in names}
    used |= set(
        parameters[:1] if "super" in used else parameters if {"locals", "vars"} & used else ()
    )
    unused = [name for name in parameters if name not in used and not name.startswith("_")]
    if unused and used.isdisjoint(parameters) and (line := _constant_result(tree)):
        yield BodyWarning("constant", line, "It gives the same, whatever it is given.")
    if unused:
        yield BodyWarning("unused", 1, f"It never uses {names_of(unused)}.")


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


def _constant_result(tree: ast.Module) -> int:
    """The line of the result, if the body reads nothing from outside but classes and constants."""
    known = {*bound_in(tree), *vars(builtins)}
    names = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    if any(name not in known and not name[0].isupper() for name in names):
        return 0
    if any(isinstance(node, Def | ast.Import | ast.ImportFrom) for node in ast.walk(tree)):
        return 0
    return next((node.lineno for node in ast.walk(tree) if isinstance(node, ast.Return)), 0)
