"""What the user expects of a call."""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from lsr.review.examples.calls import Call

# "differs" and "returns" are for a user who knows only that the outcome is wrong.
Claim = Literal["equals", "raises", "prints", "differs", "returns"]
_WORDS: dict[Claim, str] = {
    "equals": "should give {}",
    "raises": "should raise {}",
    "prints": "should give {}",
    "differs": "should not give {}",
    "returns": "should not raise",
}


@dataclass(frozen=True)
class Expectation:
    call: Call
    claim: Claim
    value: str  # An expression; for "prints", the repr itself.
    origins: dict[str, str]
    is_loud: bool = False  # Whether the call, or what prepares it, prints.
    title: str = ""  # What is special about the call, such as "an empty list".

    def __post_init__(self) -> None:
        """It may come from a damaged file."""
        self.call.refuse_unless_python()
        ast.parse(self.value_as_code, mode="eval")

    @property
    def worded(self) -> str:
        """Words that follow the call."""
        return _WORDS[self.claim].format(self.value)

    @property
    def is_nan(self) -> bool:
        """That is equal to nothing, not even itself."""
        return self.claim == "equals" and self.value in ("nan", "math.nan", "float('nan')")

    @property
    def comparer(self) -> str:
        """The function that asserts equality, for a value that `==` cannot compare; or ""."""
        if self.claim != "equals":
            return ""
        if self.value.startswith("numpy.array("):
            has_floats = re.search(r"\d\.\d|\de-|float\(", re.sub("'.*?'", "", self.value))
            return f"numpy.testing.assert_{'allclose' if has_floats else 'array_equal'}"
        if self.value.startswith(("(", "[", "{")) and "numpy.array(" in self.value:
            return "numpy.testing.assert_equal"
        kinds = {"pandas.DataFrame": "frame", "pandas.Series": "series"}
        kind = kinds.get(self.value.partition("(")[0])
        return f"pandas.testing.assert_{kind}_equal" if kind else ""

    @property
    def is_about_a_value(self) -> bool:
        """Otherwise it says only whether the call raises."""
        return self.claim not in ("raises", "returns")

    @property
    def statements(self) -> tuple[str, ...]:
        """The claim is about the last one."""
        if self.is_about_a_value:
            return self.call.statements
        return *self.call.setup, self.call.main

    @property
    def value_as_code(self) -> str:
        return repr(self.value) if self.claim == "prints" else self.value


def is_float(value: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d*|(\.\d*)?e[-+]?\d+)", value))


def as_an_operand(expression: str) -> str:
    """With brackets, if it binds less tightly than a comparison or would chain with one."""
    match ast.parse(expression, mode="eval").body:
        case ast.Compare() | ast.BoolOp() | ast.IfExp() | ast.Lambda() | ast.UnaryOp(op=ast.Not()):
            return f"({expression})"
    return expression
