"""Understanding a call that the user writes as an example of their own."""

import ast

from lsr.core.errors import LsrError
from lsr.review.answers.replies import origins_for, with_full_library_names
from lsr.review.examples.calls import Call
from lsr.review.naming import Origins
from lsr.source.function import Function
from lsr.source.text import parse

_LONGEST = 2000


def call_from(code: str, function: Function, known: Origins) -> tuple[Call, dict[str, str]]:
    """With where its names come from. Statements that prepare it may stand before it, after `;`."""
    if len(code) > _LONGEST:
        raise LsrError(f"That call has over {_LONGEST} characters", "shorten it", "bad-answer")
    code = with_full_library_names(code.strip())
    remedy = f"write a call such as {function.name}(...), with any steps before it and `;` between"
    try:
        compile(code, "<example>", "exec")
        tree = parse(code)
    except (SyntaxError, ValueError):
        raise LsrError("That is not Python", remedy, "bad-answer") from None
    may_end_in = ast.Expr | ast.Assign if function.role == "setter" else ast.Expr
    steps = tree.body
    if not (steps and all(map(_is_a_step, steps)) and isinstance(steps[-1], may_end_in)):
        raise LsrError("That does not end in a value", remedy, "bad-answer")
    origins = origins_for(code, function, known, remedy)
    *setup, last = map(ast.unparse, steps)
    shows_an_effect = setup and _runs(steps[-2], function) and not _runs(steps[-1], function)
    if shows_an_effect:
        return Call(tuple(setup[:-1]), setup[-1], last), origins
    return Call(tuple(setup), last), origins


def _runs(statement: ast.stmt, function: Function) -> bool:
    name = function.name
    if function.owner and name in ("__init__", "__post_init__"):
        name = function.owner.name
    context = ast.Store if function.role == "setter" else ast.Load
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=used, ctx=how) | ast.Attribute(attr=used, ctx=how):
                if used == name and isinstance(how, context):
                    return True
    return False


def _is_a_step(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr() | ast.Assign(targets=[ast.Name() | ast.Attribute()]):
            return True
    return False
