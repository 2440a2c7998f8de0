"""How a strategy waits for the outside.

A strategy is a generator that never calls the model or the judge. It yields such a call, and
whoever drives it makes the call. If that is cancelled or crashes, it is made again later, and
the strategy stays just where it was.
"""

import contextlib
from collections.abc import Callable, Generator
from typing import TypeVar

from lsr.core.cancel import Cancel
from lsr.core.errors import Stopped

T = TypeVar("T")
Action = Callable[[], object]
Steps = Generator[Action | None, None, T]


def result_of(call: Callable[[], T]) -> Steps[T]:
    results: list[T] = []
    yield lambda: results.append(call())
    return results[0]


def drive(steps: Steps[T], cancel: Cancel) -> T:
    """Make every call at once, for work that is not worth resuming."""
    with contextlib.closing(steps):
        while not cancel.is_set():
            try:
                call = next(steps)
            except StopIteration as end:
                result: T = end.value
                return result
            if call:
                call()
    raise Stopped
