"""The token with which one operation is asked to stop."""

import threading
from collections.abc import Callable

from lsr.core.clock import Clock
from lsr.core.errors import Stopped


class Cancel:
    """Any thread may set it. Work that is given one asks it often, and raises `Stopped`.

    A token for a part of the work is made from the token of the whole, and is set with it.
    """

    def __init__(
        self, reason: Callable[[], bool] | None = None, parent: "Cancel | None" = None
    ) -> None:
        """It counts as set for as long as the `reason` holds."""
        self._event = threading.Event()
        self._reason = reason
        self._parent = parent

    def set(self) -> None:
        self._event.set()

    def is_set(self) -> bool:
        if self._event.is_set() or (self._parent and self._parent.is_set()):
            return True
        return bool(self._reason and self._reason())

    def raise_if_set(self) -> None:
        if self.is_set():
            raise Stopped

    def child(self) -> "Cancel":
        return Cancel(parent=self)

    def or_when(self, reason: Callable[[], bool]) -> "Cancel":
        return Cancel(reason, self)

    def or_after(self, seconds: float, clock: Clock) -> "Cancel":
        ends = clock.now() + seconds
        return self.or_when(lambda: clock.now() > ends)

    def is_part_of(self, whole: "Cancel") -> bool:
        return self is whole or (self._parent is not None and self._parent.is_part_of(whole))


class _Never(Cancel):
    def set(self) -> None:
        raise TypeError("NEVER is shared by all callers; make a Cancel() of your own")


# For work that nobody can cancel.
NEVER: Cancel = _Never()
