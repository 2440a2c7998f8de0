"""The model's process. It answers one call at a time and exits when its input ends."""

import contextlib
import os
import pickle
import select
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.core.protocols import NextTokens, Prefix, Prompt, Reading
from lsr.core.settings import Settings
from lsr.model.local.offload import Gpu, Offload
from lsr.model.local.pace import Pace

# Sent in the middle of a call, which the answer True ends.
SHOULD_STOP = "should stop?"
_ASKING_SECONDS = 0.06
_PATIENCE_SECONDS = 1.0


class Host:
    """llama.cpp is imported inside the calls, so that a broken build becomes an answer."""

    def __init__(self, replies: BinaryIO) -> None:
        self._replies = replies
        self._asks_at = 0.0
        # Whether the answer to a SHOULD_STOP is yet to be read.
        self._is_unanswered = False

    def send(self, message: object) -> None:
        if self._is_unanswered:
            self._is_unanswered = False
            with contextlib.suppress(EOFError):
                pickle.load(sys.stdin.buffer)
        pickle.dump(message, self._replies)
        self._replies.flush()

    def runtime(self) -> dict[str, Any]:
        from lsr.model.local.llama import library

        version, features = library.runtime()
        return {"version": version, "features": features}

    def gpus(self) -> list[Gpu]:
        from lsr.model.local.llama import library

        return library.gpus()

    def quantize(self, source: Path, target: Path, kind: str) -> None:
        from lsr.model.local.llama import library

        library.quantize(source, target, kind)

    def load(self, path: Path, settings: Settings) -> Offload:
        from lsr.model.local.engine import LocalEngine

        self._engine = LocalEngine(path, settings)
        return self._engine.plan

    def encode(self, prompt: Prompt) -> Prefix:
        return self._engine.encode(prompt)

    def encode_cursor(self, before: str, after: str) -> Prefix:
        return self._engine.tokenizer.encode_cursor(before, after)

    def next_tokens(
        self, prefixes: Sequence[Prefix], *, may_ask: bool
    ) -> tuple[list[NextTokens | None], int, Pace]:
        """The answers, how many tokens they took, and the speed so far."""
        engine = self._engine
        self._asks_at = time.monotonic() + _ASKING_SECONDS
        before = engine.cache.evaluated
        cancel = Cancel(self._ask_the_server) if may_ask else None
        answers = engine.next_tokens(prefixes, cancel)
        return answers, engine.cache.evaluated - before, engine.pace

    def read(self, prompt: Prompt) -> tuple[list[Reading] | None, int]:
        """None after a stop; and how many tokens it took."""
        engine = self._engine
        before = engine.cache.evaluated
        try:
            readings = engine.read(prompt, Cancel(self._ask_the_server))
        except Stopped:
            readings = None
        return readings, engine.cache.evaluated - before

    def _ask_the_server(self) -> bool:
        if time.monotonic() < self._asks_at:
            return False
        if self._is_unanswered:
            return True
        try:
            self.send(SHOULD_STOP)
            if not _is_answered_in_time():
                self._is_unanswered = True
                return True
            answer = bool(pickle.load(sys.stdin.buffer))
        except (OSError, EOFError):
            return True
        self._asks_at = time.monotonic() + _ASKING_SECONDS
        return answer

    def decode_seconds(self) -> float:
        return self._engine.seconds

    def forget(self) -> None:
        self._engine.cache.clear()


def _is_answered_in_time() -> bool:
    """The other threads spin during the wait, and the server may have been suspended."""
    if os.name != "posix":  # Windows cannot wait for a pipe with a limit.
        return True
    readable, _, _ = select.select([sys.stdin], [], [], _PATIENCE_SECONDS)
    return bool(readable)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    host = Host(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # Native code may print.
    while True:
        try:
            method, arguments, keywords = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply = getattr(host, method)(*arguments, **keywords)
        except LsrError as error:
            reply = error
        except (ImportError, OSError, RuntimeError) as error:
            reply = LsrError(f"llama.cpp cannot be started ({error})", "run `lsr doctor`")
        host.send(reply)


if __name__ == "__main__":
    main()
