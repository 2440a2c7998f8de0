"""Understanding what the user says of an example."""

import ast
import builtins
import re

from lsr.core.errors import LsrError
from lsr.review.answers.expectation import Claim, Expectation
from lsr.review.examples.rows import Row
from lsr.review.naming import Origins
from lsr.source.function import Function, Module
from lsr.source.imports import bound_in, missing_imports, visible_names
from lsr.source.text import parse
from lsr_sandbox.messages import Gave

_RAISES = re.compile(r"raises?\s+([\w.]+)|([\w.]*(?:Error|Exception))")
_HOW_TO_WRITE_IT = "write it as in Python, with text in quotes, or as `raises ValueError`"
_LONGEST_QUOTE = 80
_LIBRARIES = {"np": "numpy", "pd": "pandas"}


def confirming(row: Row) -> Expectation:
    """The user says that the body's outcome is right."""
    if not row.own:
        raise LsrError("There is no outcome to agree with", "give the right one", "bad-answer")
    return _of_outcome(row, row.own)


def correcting(
    row: Row, value: str, function: Function, *, is_a_change: bool = False
) -> Expectation:
    """The user says that it is wrong. `value` is the right outcome, or "" if they give none.

    A change of an earlier answer may come back to what the body gives.
    """
    if not value:
        return _anything_else(row)
    for rival in row.others:
        if rival["text"] == value:
            return _of_outcome(row, rival)
    if raised := _RAISES.fullmatch(value):
        name = raised[1] or raised[2]
        if _is_no_exception(name, function):
            raise LsrError(f"{value} names no exception", "write `raises ValueError`", "bad-answer")
        wanted = _expecting(row, "raises", *_understood(name, row, function))
        present = row.own.get("error")
    else:
        value = with_full_library_names(value)
        if value.startswith("[") and row.own.get("literal", "").startswith("numpy.array("):
            value = f"numpy.array({value})"
        wanted = _expecting(row, "equals", *_understood(value, row, function))
        present = row.own.get("literal")
    if wanted.value == present and not is_a_change:
        raise LsrError(
            f"{value} is what the body gives",
            "answer that it is right, or give another",
            "bad-answer",
        )
    return wanted


def _expecting(row: Row, claim: Claim, value: str, origins: dict[str, str]) -> Expectation:
    return Expectation(row.call, claim, value, origins, "prints" in row.own, row.title)


def _of_outcome(row: Row, gave: Gave) -> Expectation:
    if "error" in gave:
        return _expecting(row, "raises", gave["error"], row.origins)
    if "literal" in gave:
        return _expecting(row, "equals", gave["literal"], row.origins)
    return _expecting(row, "prints", gave["text"], row.origins)


def _anything_else(row: Row) -> Expectation:
    if "error" in row.own:
        return _expecting(row, "returns", "None", row.origins)
    if "literal" in row.own and not _of_outcome(row, row.own).comparer:
        return _expecting(row, "differs", row.own["literal"], row.origins)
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
    [statement] = tree.body  # Within its module, a lone string would become a docstring.
    return ast.unparse(statement), origins_for(value, function, row.origins, _HOW_TO_WRITE_IT)


def with_full_library_names(code: str) -> str:
    return re.sub(r"(?<![\w.'\"])(np|pd)(?=\.\w+\()", lambda short: _LIBRARIES[short[0]], code)


def origins_for(code: str, function: Function, known: Origins, remedy: str) -> dict[str, str]:
    """Where each name in the user's code comes from."""
    tree = parse(code)
    origins = {**dict.fromkeys(_LIBRARIES.values(), ""), **_standard_origins(code), **known}
    own_module = origins.get(function.qualname.partition(".")[0], "")
    for name in bound_in(function.module.tree, enter_scopes=False):
        origins.setdefault(name, own_module)
    # A test cannot see the parameters.
    visible = set(visible_names(function)) - set(bound_in(function.node.args))
    names = {*origins, *bound_in(tree), *visible}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id not in names:
            raise LsrError(f"There is no name {node.id}", remedy, "bad-answer")
    return origins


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
