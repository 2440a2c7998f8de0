"""What the user expects of a call."""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from lsr.review.examples.calls import Call
from lsr.review.naming import Origins

# "differs" and "returns" are for a user who knows only that the outcome is wrong.
Claim = Literal["equals", "raises", "prints", "differs", "returns"]


@dataclass(frozen=True)
class Expectation:
    call: Call
    claim: Claim
    value: str  # An expression; for "prints", the repr itself.
    origins: Origins
    is_loud: bool = False  # Whether the call, or what prepares it, prints.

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
    """A comparison needs brackets, or it would chain with the next one."""
    is_comparison = isinstance(ast.parse(expression, mode="eval").body, ast.Compare)
    return f"({expression})" if is_comparison else expression
