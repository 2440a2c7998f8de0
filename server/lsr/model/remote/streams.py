"""The answers that a server is writing, each filed under the text that it has reached."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lsr.core.protocols import Draw, NextTokens
from lsr.model.remote.client import ContextError, CrowdedError
from lsr.model.remote.stream import Stream, chosen_token


class Key(NamedTuple):
    """What an answer goes on from, and how its tokens are chosen."""

    text: bytes
    draw: Draw | None


class TooLongError(Exception):
    """The server's context has no room to go on from this key, even alone. No step is lost."""

    def __init__(self, key: Key, refusal: ContextError) -> None:
        self.key = key
        self.refusal = refusal


class Streams:
    def __init__(self, make: Callable[[Key], Stream]) -> None:
        self._make = make
        self._streams: dict[Key, Stream] = {}
        # How many the server's context has room for, as far as this search has seen.
        self.room = math.inf
        self.tokens = 0

    def steps(self, wanted: Sequence[Key]) -> dict[Key, NextTokens]:
        """Those that have come. Any other stream is stopped."""
        for key in self._streams.keys() - set(wanted):
            self._drop(key)
        for key in wanted:  # Before any step is taken, so that none is lost.
            self._deal_with_a_failure(key)
        moved = {key: step for key in dict.fromkeys(wanted) if (step := self._step(key))}
        self._follow(moved)
        return moved

    def stop(self) -> None:
        for key in list(self._streams):
            self._drop(key)
        self.room = math.inf

    def _deal_with_a_failure(self, key: Key) -> None:
        """A stream that was crowded out starts again, beside fewer others."""
        stream = self._streams.get(key)
        if stream is None or (error := stream.failure) is None:
            return
        running = len(self._streams)
        self._drop(key)
        if isinstance(error, CrowdedError) and stream.room > 1:
            if stream.room == self.room:  # Else it has failed together with another.
                self.room = max(1, running // 2)
        elif isinstance(error, ContextError):
            raise TooLongError(key, error)
        else:
            raise error

    def _step(self, key: Key) -> NextTokens | None:
        if key not in self._streams:
            if len(self._streams) >= self.room:
                return None
            self._streams[key] = self._make(key)
            self._streams[key].start(self.room)
        stream = self._streams[key]
        is_over = stream.is_over  # Read first: the other thread may still add a step.
        step, tokens = stream.take()
        self.tokens += tokens
        if is_over and not (step or stream.error):
            self._drop(key)
        return step

    def _follow(self, moved: dict[Key, NextTokens]) -> None:
        # All are taken out first, since one may move to the place that another leaves.
        going_on = {key: self._streams.pop(key) for key in moved}
        for key, stream in going_on.items():
            following = Key(key.text + chosen_token(moved[key]).piece, key.draw)
            self._drop(following)
            self._streams[following] = stream

    def _drop(self, key: Key) -> None:
        if stream := self._streams.pop(key, None):
            self.tokens += stream.stop()
