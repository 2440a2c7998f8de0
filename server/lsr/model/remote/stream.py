"""One streamed answer, read on its own thread."""

import abc
import math
import threading
from collections import deque

from lsr.core.errors import LsrError
from lsr.core.protocols import NextTokens, Token

END: NextTokens = [(Token(b"", b""), 0.0)]


def chosen_token(step: NextTokens) -> Token:
    """The one that the server went on with."""
    token, _ = step[0]
    return token


class Stream(abc.ABC):
    def __init__(self, news: threading.Event) -> None:
        """`news` is set whenever there is something to take."""
        self.is_over = False
        self.error: LsrError | None = None
        # How many streams were allowed at once when it started.
        self.room = math.inf
        self._steps: deque[NextTokens] = deque()
        self._stop = threading.Event()
        self._news = news

    @property
    def failure(self) -> LsrError | None:
        """Once all that came before it has been taken."""
        return self.error if self.is_over and not self._steps else None

    def start(self, room: float) -> None:
        self.room = room
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> int:
        """Gives how many tokens have come that nobody has taken."""
        self._stop.set()
        return len([step for step in self._steps.copy() if chosen_token(step).piece])

    def take(self) -> tuple[NextTokens | None, int]:
        """The next step, if it has come, and how many tokens that accounts for."""
        return (self._steps.popleft(), 1) if self._steps else (None, 0)

    @abc.abstractmethod
    def _read(self) -> None:
        """Make the request, and add its steps."""

    def _add(self, *steps: NextTokens) -> None:
        self._steps.extend(steps)
        self._news.set()

    def _run(self) -> None:
        try:
            self._read()
        except LsrError as error:
            self.error = error
        finally:
            self.is_over = True
            self._news.set()
