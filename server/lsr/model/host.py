"""The model's process. It answers one call at a time and exits when its input ends."""

import dataclasses
import os
import pickle
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsr.core.errors import LsrError
from lsr.core.protocols import Brief, Sampling
from lsr.core.settings import Settings

if TYPE_CHECKING:
    from lsr.model.local_writer import LocalWriter

_KEPT_WRITERS = 4


class Host:
    """llama.cpp is imported inside the calls, so that a broken build becomes an answer."""

    def __init__(self) -> None:
        self._writers: dict[int, LocalWriter] = {}

    def runtime(self) -> dict[str, Any]:
        from lsr.model import llama

        version, features = llama.runtime()
        return {
            "version": version,
            "features": features,
            "gpus": [gpu.name for gpu in llama.gpus()],
        }

    def quantize(self, source: Path, target: Path, kind: str) -> None:
        from lsr.model import llama

        llama.quantize(source, target, kind)

    def load(self, path: Path, settings: Settings) -> dict[str, Any]:
        from lsr.model.local_engine import LocalEngine

        self._engine = LocalEngine(path, settings)
        return {**dataclasses.asdict(self._engine.plan), "gpu": self._engine.gpu}

    def write(
        self, key: int, brief: Brief, sampling: Sampling, method: str, *arguments: Any
    ) -> Any:
        writer = self._writers.pop(key, None) or self._engine.writer(brief, sampling)
        self._writers = dict([*self._writers.items(), (key, writer)][-_KEPT_WRITERS:])
        before = writer.tokens
        return getattr(writer, method)(*arguments), writer.tokens - before, writer.width

    def continuation(self, before: str, after: str) -> tuple[str, bool]:
        return self._engine.continuation(before, after)

    def decode_seconds(self) -> float:
        return self._engine.cache.seconds

    def forget(self) -> None:
        self._engine.cache.clear()
        self._writers.clear()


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
            reply = LsrError(f"llama.cpp cannot be started ({error}); run `lsr doctor`.")
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    main()
