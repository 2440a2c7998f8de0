"""Work that can be stopped all at once, again and again."""

from lsr.api import Cancel


class UnderWay:
    def __init__(self) -> None:
        self._parent = Cancel()

    def token(self) -> Cancel:
        """For one more piece of work. The next `stop` sets it."""
        return self._parent.child()

    def stop(self) -> None:
        self._parent.set()
        self._parent = Cancel()
