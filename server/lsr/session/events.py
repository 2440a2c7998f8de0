"""Work that goes on only while somebody iterates over its events."""

from collections.abc import Generator, Iterator
from typing import Generic, TypeVar

from lsr.session.resources import Resources

T = TypeVar("T")


class Events(Generic[T]):
    """Each step is taken under the lock, so others may use the model between two events."""

    def __init__(self, steps: Generator[T, None, None], resources: Resources) -> None:
        self._steps = self._held(steps, resources.unfinished)
        self._turn = resources.turn
        self._error: Exception | None = None

    def _held(
        self, steps: Generator[T, None, None], unfinished: set[object]
    ) -> Generator[T, None, None]:
        unfinished.add(self)
        try:
            yield from steps
        finally:
            unfinished.remove(self)

    def __iter__(self) -> Iterator[T]:
        while True:
            with self._turn:
                try:
                    event = next(self._steps)
                except StopIteration:
                    return
                except Exception as error:
                    self._error = error
                    raise
            yield event

    def finish(self) -> None:
        """Run to the end. An error is raised again, also if an earlier loop has met it."""
        for _ in self:
            pass
        if self._error:
            raise self._error

    def close(self) -> None:
        with self._turn:
            self._steps.close()
