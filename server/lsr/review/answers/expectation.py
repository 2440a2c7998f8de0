"""What the user expects of a call, as the lines of a test."""

import ast
import contextlib
import io
import re
import tokenize
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lsr.review.examples.calls import Call
from lsr.review.naming import Naming, Origins

# "differs" and "returns" are for a user who knows only that the outcome is wrong.
Kind = Literal["equals", "raises", "prints", "differs", "returns"]
Style = Literal["pytest", "unittest", "plain"]
_SINGLETONS = ("None", "True", "False")
_TOOLS = dict.fromkeys(["pytest", "unittest", "math"], "")
_QUIET = dict.fromkeys(["contextlib", "io"], "")
# Below this, the test tools' absolute tolerances would let a wrong value through.
_TINY = 1e-3


@dataclass(frozen=True)
class Expectation:
    call: Call
    kind: Kind
    value: str  # An expression; for "prints", the repr itself.
    origins: Origins
    is_loud: bool = False  # Whether the call, or what prepares it, prints.

    def lines(self, naming: Naming, style: Style) -> list[str]:
        call = self.call
        value = self.value
        *before, last = call.statements
        if self.kind == "returns":
            before = [*call.setup]
            template = "{0}"
            last = call.main
        elif self.kind == "raises":
            before = [*call.setup]
            last = call.main
            start = {"pytest": "pytest.raises", "unittest": "self.assertRaises"}
            value = f"{start.get(style, 'unittest.TestCase().assertRaises')}({value})"
            template = "with {1}:\n    {0}"
        elif self.kind == "prints":
            last = f"repr({last})"
            value = repr(value)
            template = _comparison(style, "", "equals")
        else:
            template = _comparison(style, value, self.kind)
        if tool := re.search(r"pytest|math", template):
            origin = naming.respelled([tool[0]], _TOOLS)[0]
            template = template.replace(tool[0], origin)
        *before, last, value = naming.respelled([*before, last, value], {**_TOOLS, **self.origins})
        return [*before, *template.format(_operand(last, template), value).split("\n")]

    def doctest(self, naming: Naming) -> list[str]:
        call = self.call
        known = set(naming.imports)
        value = repr(self.value) if self.kind == "prints" else self.value
        acts = self.kind in ("raises", "returns")
        statements = (*call.setup, call.main) if acts else call.statements
        *before, last, value = naming.respelled([*statements, value], self.origins)
        prepared = [f">>> {each if _is_assignment(each) else f'_ = {each}'}" for each in before]
        if call.then and not acts:
            prepared[-1] = f">>> {before[-1]}"  # It gives None.
        if self.is_loud:
            hush = naming.respelled(["contextlib.redirect_stdout(io.StringIO())"], _QUIET)[0]
            if self.kind == "returns":
                before = [*before, last]
                last = "None"
            elif self.kind != "raises":
                before = [*before, f"result = {last}"]
                last = "result"
            prepared = [f">>> with {hush}:", *(f"...     {each}" for each in before)] * bool(before)
        if self.kind == "raises":
            last += "  # doctest: +IGNORE_EXCEPTION_DETAIL"
            wanted = ["Traceback (most recent call last):", f"{value}: ..."]
        elif self.kind == "returns":
            last = last if _is_assignment(last) else f"_ = {last}"
            wanted = []
        elif self.kind == "prints" or (self.kind == "equals" and _is_its_own_repr(value)):
            wanted = [self.value if self.kind == "prints" else repr(ast.literal_eval(value))]
        else:
            sign = "!=" if self.kind == "differs" else "is" if value == "None" else "=="
            last = f"{_operand(last, 'assert')} {sign} {value}"
            wanted = ["True"]
        imports = (f">>> {line}" for line in naming.imports if line not in known)
        return [*imports, *prepared, f">>> {last}", *wanted]


def with_quotes_of(text: str, lines: Sequence[str]) -> list[str]:
    """With double quotes, unless the text prefers single ones."""
    code = re.sub(r'(?s)""".*?"""|#[^\n]*', "", text)
    strings = re.findall(r"'[^'\n]*'|\"[^\"\n]*\"", code)
    if 2 * sum(each[0] == "'" for each in strings) > len(strings):
        return list(lines)
    return [_with_double_quotes(line) for line in lines]


def _with_double_quotes(line: str) -> str:
    with contextlib.suppress(tokenize.TokenError):
        for token in list(tokenize.generate_tokens(io.StringIO(line).readline))[::-1]:
            if token.type == tokenize.STRING and (
                found := re.fullmatch("(b?)'([^\"]*)'", token.string)
            ):
                line = f'{line[: token.start[1]]}{found[1]}"{found[2]}"{line[token.end[1] :]}'
    return line


def is_float(value: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d*|(\.\d*)?e[-+]?\d+)", value))


def _is_assignment(statement: str) -> bool:
    return isinstance(ast.parse(statement).body[0], ast.Assign)


def _comparison(style: Style, value: str, kind: Kind) -> str:
    if kind == "equals" and is_float(value) and 0 < abs(float(value)) < _TINY:
        check = "math.isclose({0}, {1})"
        return f"self.assertTrue({check})" if style == "unittest" else f"assert {check}"
    if style == "unittest":
        how = "NotEqual" if kind == "differs" else "AlmostEqual" if is_float(value) else "Equal"
        return (
            f"self.assert{'Is' if kind == 'equals' and value in _SINGLETONS else how}({{0}}, {{1}})"
        )
    if kind == "differs":
        return "assert {0} is not {1}" if value in _SINGLETONS else "assert {0} != {1}"
    if is_float(value):
        return (
            "assert {0} == pytest.approx({1})"
            if style == "pytest"
            else "assert math.isclose({0}, {1})"
        )
    return "assert {0} is {1}" if value in _SINGLETONS else "assert {0} == {1}"


def _operand(expression: str, template: str) -> str:
    is_loose = template.startswith("assert") and isinstance(
        ast.parse(expression, mode="eval").body, ast.Compare
    )
    return f"({expression})" if is_loose else expression


def _is_its_own_repr(value: str) -> bool:
    with contextlib.suppress(ValueError, TypeError):
        return ast.literal_eval(value) is not None and "{" not in value and "..." not in value
    return False
