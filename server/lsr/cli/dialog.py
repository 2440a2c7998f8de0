"""Reviewing a result with a person at the terminal."""

import contextlib
import sys
import threading
from collections.abc import Iterator

from rich.console import Console
from rich.prompt import Prompt
from rich.text import Text

from lsr.api import Cancel, Example, LsrError, Search
from lsr.cli import report
from lsr.cli.searching import Ending, finish, on_interrupt, save, show_diff


def is_possible() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def review(search: Search) -> int:
    """Until the user accepts or quits. Gives the exit status."""
    ending = finish(search)
    while True:
        show_diff(search.diff(), b"")
        status = report.one(ending.outcome(), as_json=False, beside_a_diff=True)
        if not (choices := _choices(search, ending)):
            return status
        try:
            with _seeking_rivals(search):
                choice = ask({**choices, "q": "quit"})
            if choice in ("q", "a", "s"):
                return _end(search, choice, status)
            ending = finish(_next_run(search, ending, choice))
        except (EOFError, KeyboardInterrupt):
            print(file=sys.stderr)
            return _end(search, "q", status)
        except LsrError as error:
            report.say(f"lsr: {report.worded(str(error), error.code)}")
            ending = finish(search.retest())


def _choices(search: Search, ending: Ending) -> dict[str, str]:
    is_verified = ending.result.progress.verified
    count = len(ending.review.examples)
    choices = {"a": "accept"} if is_verified and search.diff() else {}
    choices |= {str(number): f"answer example {number}" for number in range(1, count + 1)}
    if search.answers and not is_verified:
        choices["s"] = "save only your answers' tests"
    if is_verified and choices:
        return {**choices, "n": "another solution"}
    return choices if is_verified else {**choices, "k": "keep searching"}


def _next_run(search: Search, ending: Ending, choice: str) -> Search:
    if not choice.isdigit():
        return search.resume(another=choice == "n")
    example = ending.review.examples[int(choice) - 1]
    report.say(example.worded)
    answer = ask({"r": "right", "w": "wrong", "d": "does not matter"})
    if answer != "w":
        search.answer(example.call, "right" if answer == "r" else "skip")
        return search.retest()
    example = search.compare(example.call)
    while True:
        try:
            search.answer(example.call, "wrong", _right_outcome(example))
            return search.resume()
        except LsrError as error:
            report.say(str(error))


def _right_outcome(example: Example) -> str:
    if example.others:
        options = {str(number): each for number, each in enumerate(example.others, 1)}
        if picked := options.get(ask({**options, "o": "something else"})):
            return picked
    report.say("Give the right value, or `raises ValueError`, or nothing for anything but this.")
    return Prompt.ask("It should give", console=Console(stderr=True))


def _end(search: Search, choice: str, status: int) -> int:
    if choice == "q":
        report.say("Nothing was written.")
    else:
        with on_interrupt(lambda: None):
            report.say(f"Written to {save(search, with_body=choice == 'a')}.")
    return status


def ask(choices: dict[str, str]) -> str:
    text = Text("  ").join(
        Text.assemble((f"[{key}]", "bold cyan"), " ", report.plain(words))
        for key, words in choices.items()
    )
    console = Console(stderr=True)
    return Prompt.ask(
        text, console=console, choices=[*choices], show_choices=False, case_sensitive=False
    )


@contextlib.contextmanager
def _seeking_rivals(search: Search) -> Iterator[None]:
    """While the user reads."""

    def seek() -> None:
        with contextlib.suppress(LsrError):  # The next run would say it.
            search.seek_rivals(Cancel(done.is_set))

    done = threading.Event()
    thread = threading.Thread(target=seek)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
