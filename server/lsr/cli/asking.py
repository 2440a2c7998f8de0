"""Asking a person at the terminal: for a key, and for the answer to an example."""

import sys

from rich.console import Console
from rich.prompt import Prompt
from rich.text import Text

from lsr.api import Example, LsrError, Question, Search
from lsr.cli.terminal import plain, say

_BACK = "back"


def is_possible() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def ask(choices: dict[str, str], *, also: tuple[str, ...] = ()) -> str:
    """Each key has its words, and those in `also` need none. Gives the key that the user types."""
    text = Text("  ").join(
        Text.assemble((f"[{key}]", "bold cyan"), " ", plain(words))
        for key, words in choices.items()
    )
    keys = [*also, *(key for key in choices if "-" not in key)]
    console = Console(stderr=True)
    return Prompt.ask(text, console=console, choices=keys, show_choices=False, case_sensitive=False)


def take_an_answer(search: Search, question: Question) -> bool:
    """Whether the body is now known to be wrong."""
    example = question.example
    say(example.worded)
    choices = {"r": "right", "w": "wrong", "d": "does not matter"}
    if question.answer:
        say(f"You said that it {question.claim}.")
        choices["x"] = "withdraw that"
    key = ask({**choices, "b": "back"})
    if key == "w":
        return _correct(search, search.compare(example.call))
    if key == "x":
        search.withdraw(example.call)
    elif key != "b":
        search.answer(example.call, "right" if key == "r" else "skip", outcome=example.outcome)
    return False


def take_a_call(search: Search) -> Example | None:
    """One that the user writes. It asks until that can be made, or the user gives none."""
    say("Write a call, with any steps before it and `;` between, or nothing to go back.")
    while code := _line("Call"):
        try:
            return search.ask(code)
        except LsrError as error:
            say(str(error))
    return None


def _correct(search: Search, example: Example) -> bool:
    """Asks for the right outcome until a test can use it. False if the user goes back."""
    while (outcome := _right_outcome(example)) != _BACK:
        try:
            search.answer(example.call, "wrong", outcome)
            return True
        except LsrError as error:
            say(str(error))
    return False


def _right_outcome(example: Example) -> str:
    """A value may be typed at once, so the other outcomes have letters and not numbers."""
    others = dict(zip("abcdefgh", example.others, strict=False))
    for key, other in others.items():
        say(f"  [{key}] {other}")
    letter = "one of these letters, " if others else ""
    say(f"Give {letter}the right value, `raises ValueError`, or nothing for anything but this.")
    say(f"To leave it unanswered, type {_BACK}.")
    typed = _line("It should give")
    return others.get(typed, typed)


def _line(prompt: str) -> str:
    return Prompt.ask(prompt, console=Console(stderr=True)).strip()
