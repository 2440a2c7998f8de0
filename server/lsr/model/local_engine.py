"""The engine inside the model's process: one owner of the llama.cpp context."""

import hashlib
import os
from pathlib import Path

import numpy as np
import psutil

from lsr.core.errors import LsrError
from lsr.core.protocols import Brief, Sampling
from lsr.core.recording import Recording
from lsr.core.settings import Settings
from lsr.model import llama, offload
from lsr.model.kv_cache import KvCache, Tokens
from lsr.model.local_writer import LocalWriter
from lsr.model.tokenizer import Tokenizer

_LONGEST_SUGGESTION = 48


def default_threads() -> int:
    cores = psutil.cpu_count(logical=False) or 1
    usable = (
        len(psutil.Process().cpu_affinity()) if hasattr(psutil.Process, "cpu_affinity") else cores
    )
    # Hyper-threads slow a large machine down, but a small one needs all that it has.
    return min(max(cores, 2), usable, 8)


class LocalEngine:
    def __init__(self, path: Path, settings: Settings) -> None:
        gpus = [] if settings.backend == "cpu" else llama.gpus()
        self.plan = offload.plan(path, sum(gpu.free_bytes for gpu in gpus), settings)
        self.gpu = ", ".join(gpu.name for gpu in gpus)
        self.model = llama.Model(path, settings.threads or default_threads(), self.plan.layers)
        self.cache = KvCache(self.model)
        self._tokenizer = Tokenizer(self.model)
        self._suggesting: tuple[str, str] | None = None
        self._recorded = None
        if recording := os.environ.get("LSR_RECORDING"):
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            self._recorded = Recording(Path(recording)), digest
        self._probe()

    def _probe(self) -> None:
        """Also pages the weights in, so that the first search does not pay for it."""
        (logits,) = self.cache.step([tuple(self.model.tokenize("def f"))]).values()
        if not np.isfinite(logits).all():
            raise LsrError("The model gives numbers that are not finite; download it again.")
        self.cache.clear()

    def writer(self, brief: Brief, sampling: Sampling) -> LocalWriter:
        writer = LocalWriter(self.cache, self._tokenizer, brief, sampling, self.plan.width)
        writer.recorded = self._recorded
        return writer

    def continuation(self, before: str, after: str) -> tuple[str, bool]:
        if self._suggesting != (before, after):
            self._suggesting = before, after
            self._tokens, self._owed = self._suggestion_prompt(before, after)
            self._text, self._written, self._whole = b"", 0, False
        if not self._whole:
            for logits in self.cache.step([self._tokens]).values():
                fitting = self._tokenizer.fitting(self._owed) if self._owed else None
                self._append(
                    int(logits.argmax() if fitting is None else fitting[logits[fitting].argmax()])
                )
        return self._text.decode(errors="ignore").partition("\n")[0], self._whole

    def _append(self, token: int) -> None:
        piece = b"" if token in self.model.ends else self.model.pieces[token]
        self._tokens += (token,)
        self._text += piece[len(self._owed) :]
        self._owed = self._owed[len(piece) :]
        self._written += 1
        self._whole = not piece or b"\n" in self._text or self._written >= _LONGEST_SUGGESTION

    def _suggestion_prompt(self, before: str, after: str) -> tuple[Tokens, bytes]:
        tokenize = self.model.tokenize
        if self.model.fim:
            prefix, suffix, middle = self.model.fim
            return self._tokenizer.opened(
                [prefix, *tokenize(before), suffix, *tokenize(after), middle]
            ), b""
        # The cursor may be in the middle of a word or of an indentation.
        open_end = max(len(before) - len(before.rstrip()), 1)
        return self._tokenizer.back_up(self._tokenizer.opened(tokenize(before or "\n")), open_end)
