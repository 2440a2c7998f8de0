"""The calls that a docstring shows, in examples or in prose, and what it says that they give."""

import ast
import re
from collections.abc import Iterator

from lsr.review.examples.calls import Call, arguments_of
from lsr.source.function import Function

_LONGEST_LINE = 300
# What may stand between a call and its outcome. In a doctest, that is the end of the line.
_LEADS_TO = re.compile(
    r"[ `]*(#\s*)?(={1,3}>|-+>|==?|[➞→⇒]|(should |must |will )?(returns?|gives?|is|be)\b|\n)[ `]*",
    re.IGNORECASE,
)
_END_OF_A_VALUE = re.compile(r"`|[.,;]?\s*$|[.,;]?\s+(?=[#(A-Za-z])")


def documented_calls(function: Function) -> dict[Call, str]:
    """Those with literal arguments, each with code for its outcome, or "" if that is not clear."""
    text = function.docstring
    found = {}
    for start in re.finditer(rf"(?<![\w.]){re.escape(function.qualname)}\(", text):
        rest = text[start.start() :]
        for call, length in _literal_calls_starting(rest.partition("\n")[0][:_LONGEST_LINE]):
            is_a_doctest = text[: start.start()].endswith(">>> ")
            found[Call((), ast.unparse(call))] = _outcome(rest[length:], is_a_doctest=is_a_doctest)
            break
    return found


def _literal_calls_starting(line: str) -> Iterator[tuple[ast.Call, int]]:
    """Prose may follow, so each closing bracket is tried as the end. Each comes with its length."""
    for bracket in re.finditer(r"\)", line):
        try:
            call = ast.parse(line[: bracket.end()], mode="eval").body
            if not isinstance(call, ast.Call) or not arguments_of(call):
                return
            for _, argument in arguments_of(call):
                ast.literal_eval(argument)
        except (ValueError, TypeError, SyntaxError):
            continue
        yield call, bracket.end()


def _outcome(after_the_call: str, *, is_a_doctest: bool) -> str:
    sign = _LEADS_TO.match(after_the_call)
    if sign is None or ("\n" in sign[0] and not is_a_doctest):
        return ""
    line = after_the_call[sign.end() :].partition("\n")[0][:_LONGEST_LINE]
    for end in _END_OF_A_VALUE.finditer(line):
        try:
            return repr(ast.literal_eval(line[: end.start()].strip()))
        except (ValueError, TypeError, SyntaxError):
            continue
    return ""
