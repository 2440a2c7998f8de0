"""Understanding what the user says of an example."""

import ast
import builtins
import re

from lsr.core.errors import LsrError
from lsr.review.answers.expectation import Expectation
from lsr.review.examples.choosing import Row
from lsr.source.function import Function, Module
from lsr.source.imports import bound_in, missing_imports, visible_names
from lsr.source.text import parse
from lsr_sandbox.messages import Gave

_RAISES = re.compile(r"raises?\s+([\w.]+)|([\w.]*(?:Error|Exception))")
_HOW_TO_WRITE_IT = "write it as in Python, with text in quotes, or as `raises ValueError`"
_LONGEST_QUOTE = 80


def confirming(row: Row) -> Expectation:
    """The user says that the body's outcome is right."""
    return _of_outcome(row, row.own)


def correcting(row: Row, value: str, function: Function) -> Expectation:
    """The user says that it is wrong. `value` is the right outcome, or "" if they give none."""
    if not value:
        return _anything_else(row)
    for rival in row.others:
        if rival["text"] == value:
            return _of_outcome(row, rival)
    if raised := _RAISES.fullmatch(value):
        name = raised[1] or raised[2]
        if _is_no_exception(name, function):
            raise LsrError(f"{value} names no exception", "write `raises ValueError`", "bad-answer")
        wanted = Expectation(row.call, "raises", *_understood(name, row, function))
        present = row.own.get("error")
    else:
        wanted = Expectation(row.call, "equals", *_understood(value, row, function))
        present = row.own.get("literal")
    if wanted.value == present:
        raise LsrError(
            f"{value} is what the body gives",
            "answer that it is right, or give another",
            "bad-answer",
        )
    return wanted


def _of_outcome(row: Row, gave: Gave) -> Expectation:
    if "error" in gave:
        return Expectation(row.call, "raises", gave["error"], row.origins)
    if "literal" in gave:
        return Expectation(row.call, "equals", gave["literal"], row.origins)
    return Expectation(row.call, "prints", gave["text"], row.origins)


def _anything_else(row: Row) -> Expectation:
    if "error" in row.own:
        return Expectation(row.call, "returns", "None", row.origins)
    if "literal" in row.own:
        return Expectation(row.call, "differs", row.own["literal"], row.origins)
    raise LsrError("This needs the right outcome", "give a value or an exception", "bad-answer")


def _is_no_exception(name: str, function: Function) -> bool:
    """A name that is neither built in nor a function of the module is taken for an exception."""
    if name in function.module.by_name:
        return True
    known = getattr(builtins, name, Exception)
    return not (isinstance(known, type) and issubclass(known, BaseException))


def _understood(value: str, row: Row, function: Function) -> tuple[str, dict[str, str]]:
    """The user's expression in one line, and where its names come from."""
    try:
        compile(value, "<answer>", "eval")  # Parsing alone takes `yield` and `await`.
        tree = parse(value)
    except (SyntaxError, ValueError):
        cause = f"{value[:_LONGEST_QUOTE]} is not a Python expression"
        raise LsrError(cause, _HOW_TO_WRITE_IT, "bad-answer") from None
    origins = {**_standard_origins(value), **row.origins}
    own_module = origins.get(function.qualname.partition(".")[0], "")
    for name in bound_in(function.module.tree, enter_scopes=False):
        origins.setdefault(name, own_module)
    known = {*origins, *bound_in(tree), *visible_names(function)}
    known -= set(bound_in(function.node.args))  # A test cannot see the parameters.
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id not in known:
            raise LsrError(f"There is no name {node.id}", _HOW_TO_WRITE_IT, "bad-answer")
    [statement] = tree.body  # Within its module, a lone string would become a docstring.
    return ast.unparse(statement), origins


def _standard_origins(value: str) -> dict[str, str]:
    """For the names of the standard library that it uses."""
    [alone_in_its_file] = Module("def _(): ...", "").functions
    origins = {}
    for line in missing_imports(alone_in_its_file, value):
        match line.split():
            case ["from", module, "import", name]:
                origins[name] = module
            case ["import", module]:
                origins[module] = ""
    return origins
