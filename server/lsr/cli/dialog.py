"""Reviewing a result with a person at the terminal."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.prompt import Prompt
from rich.text import Text

from lsr.api import Cancel, Example, LsrError, Search
from lsr.cli.printing import show_one
from lsr.cli.report import worded
from lsr.cli.searching import ReviewedResult, finish, save, save_answers, show_diff
from lsr.cli.terminal import on_interrupt, plain, say

_ACCEPT = "a"
_SAVE_ANSWERS = "s"
_ANOTHER = "n"
_KEEP_SEARCHING = "k"
_QUIT = "q"


def is_possible() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def review(search: Search) -> int:
    """Until the user accepts or quits. Gives the exit status."""
    reviewed = finish(search)
    while True:
        show_diff(search.diff())
        status = show_one(reviewed.report(), as_json=False, beside_a_diff=True)
        choices = _choices(search, reviewed)
        if not choices:
            return status
        try:
            with _seeking_rivals(search):
                choice = ask({**choices, _QUIT: "quit"})
            if choice in (_ACCEPT, _SAVE_ANSWERS):
                _write(search, save if choice == _ACCEPT else save_answers)
                return status
            if choice == _QUIT:
                break
            reviewed = finish(_next_run(search, reviewed, choice))
        except (EOFError, KeyboardInterrupt):
            print(file=sys.stderr)
            break
        except LsrError as error:
            say(f"lsr: {worded(str(error), error.code)}")
            reviewed = finish(search.retest())
    say("Nothing was written.")
    return status


def ask(choices: dict[str, str]) -> str:
    """Each key has its words. Gives the key that the user types."""
    text = Text("  ").join(
        Text.assemble((f"[{key}]", "bold cyan"), " ", plain(words))
        for key, words in choices.items()
    )
    console = Console(stderr=True)
    return Prompt.ask(
        text, console=console, choices=[*choices], show_choices=False, case_sensitive=False
    )


def _choices(search: Search, reviewed: ReviewedResult) -> dict[str, str]:
    is_verified = reviewed.result.progress.verified
    choices = {}
    if is_verified and search.diff():
        choices[_ACCEPT] = "accept"
    for number in range(1, len(reviewed.review.examples) + 1):
        choices[str(number)] = f"answer example {number}"
    if not is_verified:
        if search.answers:
            choices[_SAVE_ANSWERS] = "save only your answers' tests"
        choices[_KEEP_SEARCHING] = "keep searching"
    elif choices:
        choices[_ANOTHER] = "another solution"
    return choices


def _next_run(search: Search, reviewed: ReviewedResult, choice: str) -> Search:
    if not choice.isdigit():
        return search.resume(another=choice == _ANOTHER)
    example = reviewed.review.examples[int(choice) - 1]
    say(example.worded)
    answer = ask({"r": "right", "w": "wrong", "d": "does not matter"})
    if answer == "w":
        return _correct(search, search.compare(example.call))
    search.answer(example.call, "right" if answer == "r" else "skip")
    return search.retest()


def _correct(search: Search, example: Example) -> Search:
    """Asks for the right outcome until it gets one that a test can use."""
    while True:
        try:
            search.answer(example.call, "wrong", _right_outcome(example))
            return search.resume()
        except LsrError as error:
            say(str(error))


def _right_outcome(example: Example) -> str:
    if example.others:
        others = {str(number): other for number, other in enumerate(example.others, 1)}
        key = ask({**others, "o": "something else"})
        if key in others:
            return others[key]
    say("Give the right value, or `raises ValueError`, or nothing for anything but this.")
    return Prompt.ask("It should give", console=Console(stderr=True))


def _write(search: Search, write: Callable[[Search], str]) -> None:
    # Nothing may come between a write and its report.
    with on_interrupt(lambda: None):
        say(f"Written to {write(search)}.")


@contextlib.contextmanager
def _seeking_rivals(search: Search) -> Iterator[None]:
    """While the user reads."""
    cancel = Cancel()

    def seek() -> None:
        with contextlib.suppress(LsrError):  # The next run would say it.
            search.seek_rivals(cancel)

    thread = threading.Thread(target=seek)
    thread.start()
    try:
        yield
    finally:
        cancel.set()
        thread.join()
