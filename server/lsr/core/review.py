"""What a pass leaves open: warnings about the body, and examples to ask the user about."""

from dataclasses import dataclass
from typing import Literal, get_args

# The gravest comes first. `lsr.review.vetting` says how to add a kind.
WarningKind = Literal[
    "replaces",
    # A new body fails for these four, so only the user's own is warned of them.
    "table",
    "constant",
    "undefined",
    "skip",
    # These are said of any body.
    "unused",
    "not-run",
    "lint",
    "late",
]
Answer = Literal["right", "wrong", "skip"]
_ABOUT_ONE_LINE: tuple[WarningKind, ...] = ("undefined", "not-run", "lint")


@dataclass(frozen=True)
class BodyWarning:
    kind: WarningKind
    line: int  # In the body, from 1.
    message: str

    @property
    def worded(self) -> str:
        if self.kind not in _ABOUT_ONE_LINE:
            return self.message
        return f"{self.message.removesuffix('.')} (line {self.line})."


def in_words(outcome: str) -> str:
    """Words that follow a call."""
    if not outcome:
        return "takes too long, or gives too much to show"
    return outcome if outcome.startswith("raises ") else f"gives {outcome}"


@dataclass(frozen=True)
class Example:
    """A call that the tests do not settle, and what the body gives."""

    call: str  # An expression that runs in the function's module.
    outcome: str  # The result's repr, or "raises ValueError"; or "" if it cannot be shown.
    why: str
    shown: str  # The call as a person would write it.
    others: tuple[str, ...] = ()  # The outcomes of other passing bodies, where they differ.

    @property
    def worded(self) -> str:
        return f"{self.shown} {in_words(self.outcome)}"


@dataclass(frozen=True)
class Question:
    """An example on show, with the user's answer to it."""

    example: Example
    answer: Answer | None = None
    # What the answer says of the call, such as "should give 6".
    claim: str = ""
    # The lines that it adds to the tests, and whether they are in their file already.
    test: str = ""
    is_saved: bool = False

    @property
    def worded(self) -> str:
        return f"{self.example.shown} {self.claim}" if self.answer else self.example.worded


@dataclass(frozen=True)
class Review:
    examples: tuple[Example, ...] = ()  # Those that await an answer, while the body passes.
    note: str = ""  # Why there is none.
    # All that have been shown, in that order, also the answered ones.
    questions: tuple[Question, ...] = ()
    # Their outcomes are of an earlier body, or from before a change.
    is_outdated: bool = False


def warned(warnings: tuple[BodyWarning, ...]) -> str:
    """A sentence about the gravest of them, with a space before it."""
    if not warnings:
        return ""
    first = min(warnings, key=lambda each: get_args(WarningKind).index(each.kind))
    count = f"{len(warnings)} warnings, one of them" if len(warnings) > 1 else "Warning"
    return f" {count}: {first.worded}"
