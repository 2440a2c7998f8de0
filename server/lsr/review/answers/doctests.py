"""An expectation as a doctest, in a docstring or in a text file."""

import ast
import re

from lsr.core.errors import LsrError
from lsr.review.answers.expectation import Expectation, as_an_operand
from lsr.review.naming import Naming
from lsr.source.function import Function
from lsr.source.text import Edit, newline_near, parse

_SILENCE = "contextlib.redirect_stdout(io.StringIO())"
_SILENCE_ORIGINS = dict.fromkeys(["contextlib", "io"], "")
# An example with its output, which ends at a blank line or at a fence.
_EXAMPLE = re.compile(r"(?m)^(?P<indent>[ \t]*)>>> .*(\n[ \t]*[^\s`~].*)*")


def with_doctest(function: Function, module_name: str, wanted: Expectation) -> str:
    """The file's text, with the example at the end of the function's own docstring."""
    module = function.module
    node = function.docstring_node
    start = module.index.start_of(node) if node else 0
    end = module.index.end_of(node) if node else 0
    docstring = module.text[start:end]
    if not docstring.endswith(('"""', "'''")):
        raise LsrError(f"{function.qualname} has no docstring in triple quotes", "give it one")
    quote = docstring[-1]
    closing = quote * 3
    kept = docstring.removesuffix(closing).rstrip()

    lines = doctest_lines(wanted, Naming(module.tree, module_name, may_import=True))
    last_paragraph = re.split(r"\n\s*\n", kept)[-1]
    if ">>>" not in last_paragraph:
        lines.insert(0, "")
    is_raw = docstring.startswith(("r", "R"))
    if not is_raw:
        lines = [line.replace("\\", "\\\\").replace(closing, f"\\{quote}" * 3) for line in lines]

    indent, _ = function.indentation
    indented = [indent + line if line else "" for line in lines]
    text = newline_near(module.text, start).join(["", *indented, indent])
    return module.edited([Edit(start + len(kept), end - len(closing), text)])


def with_doctest_in_prose(text: str, wanted: Expectation) -> str:
    """After the last example of a text file, and with its indentation."""
    last = list(_EXAMPLE.finditer(text))[-1]
    imports = "\n".join(re.findall(r"(?m)^\s*>>> ((?:from|import) [\w., ]+)", text))
    lines = doctest_lines(wanted, Naming(parse(imports), "", may_import=True))
    at = last.start() + len(last[0].rstrip())
    line_break = newline_near(text, last.start()) + last["indent"]
    return text[:at] + "".join(line_break + line for line in lines) + text[at:]


def doctest_lines(wanted: Expectation, naming: Naming) -> list[str]:
    """They start with the imports that `naming` has had to add."""
    code = [*wanted.statements, wanted.value_as_code, wanted.comparer or "None"]
    *before, last, value, comparer = naming.respelled(code, wanted.origins)
    if wanted.is_loud:
        preparation, last = _silenced(wanted, before, last, naming)
    else:
        preparation = _preparation(wanted, before)
    imports = [f">>> {line}" for line in naming.imports]
    check = [f">>> {comparer}({last}, {value})"] if wanted.comparer else _check(wanted, last, value)
    return [*imports, *preparation, *check]


def _preparation(wanted: Expectation, statements: list[str]) -> list[str]:
    quiet = [_without_an_echo(statement) for statement in statements]
    if wanted.call.then and wanted.is_about_a_value:
        quiet[-1] = statements[-1]  # This is the call itself, and it gives None.
    return [f">>> {statement}" for statement in quiet]


def _silenced(
    wanted: Expectation, before: list[str], last: str, naming: Naming
) -> tuple[list[str], str]:
    """A block that runs whatever prints, and the expression that is left to check."""
    [silence] = naming.respelled([_SILENCE], _SILENCE_ORIGINS)
    block = list(before)
    if wanted.claim == "returns":
        block.append(last)
        last = "None"
    elif wanted.is_about_a_value:
        block.append(f"result = {last}")
        last = "result"
    if not block:
        return [], last
    return [f">>> with {silence}:", *(f"...     {statement}" for statement in block)], last


def _check(wanted: Expectation, actual: str, value: str) -> list[str]:
    match wanted.claim:
        case "raises":
            return [
                f">>> {actual}  # doctest: +IGNORE_EXCEPTION_DETAIL",
                "Traceback (most recent call last):",
                f"{value}: ...",
            ]
        case "returns":
            return [f">>> {_without_an_echo(actual)}"]
        case "prints":
            return [f">>> {actual}", wanted.value]
        case "differs":
            return [f">>> {as_an_operand(actual)} != {as_an_operand(value)}", "True"]
    if re.fullmatch(r"\w+\.(True|False)_", value):  # numpy's, whose repr differs by version.
        return [f">>> bool({actual})", value.rpartition(".")[2].rstrip("_")]
    if wanted.is_nan:
        return [f">>> {actual}", "nan"]
    if _has_a_steady_repr(value):
        return [f">>> {actual}", repr(ast.literal_eval(value))]
    sign = "is" if value == "None" else "=="
    return [f">>> {as_an_operand(actual)} {sign} {as_an_operand(value)}", "True"]


def _without_an_echo(statement: str) -> str:
    """doctest would take the value of a bare expression for output."""
    is_assignment = isinstance(ast.parse(statement).body[0], ast.Assign)
    return statement if is_assignment else f"_ = {statement}"


def _has_a_steady_repr(value: str) -> bool:
    """None is not echoed, the order within braces may vary, and doctest reads dots as a gap."""
    try:
        is_none = ast.literal_eval(value) is None
    except (ValueError, TypeError):
        return False
    return not (is_none or "{" in value or "..." in value)
