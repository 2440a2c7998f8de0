"""The model's process. It answers one call at a time and exits when its input ends."""

import os
import pickle
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsr.core.errors import LsrError
from lsr.core.protocols import NextTokens, Prefix, Prompt
from lsr.core.settings import Settings
from lsr.model.local.offload import Plan


class Host:
    """llama.cpp is imported inside the calls, so that a broken build becomes an answer."""

    def runtime(self) -> dict[str, Any]:
        from lsr.model.local import llama

        version, features = llama.runtime()
        return {
            "version": version,
            "features": features,
            "gpus": [gpu.name for gpu in llama.gpus()],
        }

    def quantize(self, source: Path, target: Path, kind: str) -> None:
        from lsr.model.local import llama

        llama.quantize(source, target, kind)

    def load(self, path: Path, settings: Settings) -> Plan:
        from lsr.model.local.engine import LocalEngine

        self._engine = LocalEngine(path, settings)
        return self._engine.plan

    def encode(self, prompt: Prompt) -> Prefix:
        return self._engine.tokenizer.encode(prompt)

    def encode_cursor(self, before: str, after: str) -> Prefix:
        return self._engine.tokenizer.encode_cursor(before, after)

    def next_tokens(self, prefixes: Sequence[Prefix]) -> tuple[list[NextTokens | None], int]:
        """The answers, and how many tokens they took."""
        before = self._engine.cache.evaluated
        return self._engine.next_tokens(prefixes), self._engine.cache.evaluated - before

    def decode_seconds(self) -> float:
        return self._engine.cache.seconds

    def forget(self) -> None:
        self._engine.cache.clear()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Native code may print.
    host = Host()
    while True:
        try:
            method, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply = getattr(host, method)(*arguments)
        except LsrError as error:
            reply = error
        except (ImportError, OSError, RuntimeError) as error:
            reply = LsrError(f"llama.cpp cannot be started ({error})", "run `lsr doctor`")
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    main()
