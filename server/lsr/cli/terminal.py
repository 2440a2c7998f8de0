"""Words to the terminal, and Ctrl-C from it."""

import contextlib
import re
import signal
import sys
from collections.abc import Callable, Iterator

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """With control characters spelled out, so that a terminal shows them and does not obey them."""
    return _CONTROL.sub(lambda found: ascii(found.group()).strip("'"), text)


def say(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


@contextlib.contextmanager
def on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C does this, and raises nothing: a search ends, and still gives its best so far."""
    previous = signal.signal(signal.SIGINT, lambda *_: action())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
