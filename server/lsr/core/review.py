"""What a pass leaves open: warnings about the body, and examples to ask the user about."""

from dataclasses import dataclass
from typing import Literal, get_args

WarningKind = Literal[
    "table", "constant", "undefined", "skip", "unused", "not-run", "lint", "late", "replaces"
]
Answer = Literal["right", "wrong", "skip"]
# The gravest first. A new body fails for the first four, so only the user's own gets those.
_ORDER = ("replaces", *get_args(WarningKind))


@dataclass(frozen=True)
class BodyWarning:
    kind: WarningKind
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


def warned(warnings: tuple[BodyWarning, ...]) -> str:
    """A sentence after a space, on the gravest."""
    if not warnings:
        return ""
    first = min(warnings, key=lambda each: _ORDER.index(each.kind))
    count = f"{len(warnings)} warnings, one of them" if len(warnings) > 1 else "Warning"
    return f" {count}: {first.worded}"
