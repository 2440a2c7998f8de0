"""How far a run of the project's tests has come, for whoever waits for it."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

_listener = ContextVar[Callable[[int, int], None] | None]("listener", default=None)


@contextlib.contextmanager
def following_tests(listener: Callable[[int, int], None]) -> Iterator[None]:
    """While this thread confirms a pass, the listener hears how many tests are done, of all."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tell_of_tests(done: int, total: int) -> None:
    if listener := _listener.get():
        listener(min(done, total), total)
