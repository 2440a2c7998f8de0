"""What a pass leaves open: warnings about the body, and examples to ask the user about."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "table", "constant", "undefined", "skip", "unused", "not-run", "lint", "late", "replaces"
]
Answer = Literal["right", "wrong", "skip"]
# The first four say that the pass is probably hollow. The last two say nothing of the code.
_WEIGHTS: dict[Kind, int] = {"table": 4, "constant": 4, "undefined": 4, "skip": 4, "unused": 1}
_WEIGHTS |= {"not-run": 1, "lint": 1, "late": 0, "replaces": 0}
GRAVE = 4


@dataclass(frozen=True)
class BodyWarning:
    kind: Kind
    line: int  # In the body, from 1.
    message: str

    @property
    def worded(self) -> str:
        has_place = self.kind in ("undefined", "not-run", "lint")
        return (
            f"{self.message.removesuffix('.')} (line {self.line})." if has_place else self.message
        )


@dataclass(frozen=True)
class Example:
    """A call that the tests do not settle, and what the body gives."""

    call: str  # An expression that runs in the function's module.
    outcome: str  # The result's repr, or "raises ValueError".
    why: str
    shown: str  # The call as a person would write it.
    others: tuple[str, ...] = ()  # The outcomes of other passing bodies, where they differ.

    @property
    def worded(self) -> str:
        return (
            f"{self.shown} {'' if self.outcome.startswith('raises ') else 'gives '}{self.outcome}"
        )


@dataclass(frozen=True)
class Review:
    examples: tuple[Example, ...] = ()
    note: str = ""  # Why there is none.


def gravity(warnings: tuple[BodyWarning, ...]) -> int:
    return sum(_WEIGHTS[kind] for kind in {each.kind for each in warnings})


def warned(warnings: tuple[BodyWarning, ...]) -> str:
    """A sentence after a space, on the gravest."""
    if not warnings:
        return ""
    first = max(warnings, key=lambda each: (each.kind == "replaces", _WEIGHTS[each.kind]))
    count = f"{len(warnings)} warnings, one of them" if len(warnings) > 1 else "Warning"
    return f" {count}: {first.worded}"
