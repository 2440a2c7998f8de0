"""Inside the model's process: the weights, their KV cache, and nothing of any search."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.core.protocols import NextTokens, Prefix, Prompt, Reading, Token
from lsr.core.settings import Settings
from lsr.model.local import offload, threads
from lsr.model.local.kv_cache import KvCache
from lsr.model.local.llama.library import gpus
from lsr.model.local.llama.model import LARGEST_BATCH, Entry, Logits, Model
from lsr.model.local.pace import Pace
from lsr.model.local.state_cache import StateCache
from lsr.model.local.tokenizer import Tokenizer

_TOP_K = 40
# A token this far below the best logit is a hundred thousand times less likely.
_WIDEST_GAP = 12
_READING_SLICE = 64
_MOST_OTHERS = 10


class LocalEngine:
    def __init__(self, path: Path, settings: Settings) -> None:
        free = 0 if settings.backend == "cpu" else sum(gpu.free_bytes for gpu in gpus())
        self.plan = offload.plan(path, free, settings)
        self.model = Model(path, self.plan.threads, self.plan.layers)
        self.cache = (KvCache if self.model.can_rewind else StateCache)(self.model)
        self.tokenizer = Tokenizer(self.model)
        self.seconds = 0.0
        self.pace, self._governor = Pace(), threads.Governor(self.plan.threads)
        self._read = threads.reader()
        self._probe()

    def _probe(self) -> None:
        """Also pages the weights in, so that the first search does not pay for it."""
        self.model.use_threads(1)  # The tests are being found meanwhile.
        (logits,) = self.model.decode([Entry(self.model.tokenize("def")[0], 0, 0, True)])
        if not np.isfinite(logits).all():
            raise LsrError("The model gives numbers that are not finite", "download it again")
        self.model.drop(0)

    def encode(self, prompt: Prompt) -> Prefix:
        prefix = self.tokenizer.encode(prompt)
        # Feedback follows the first prompt, so only a model that cannot rewind must keep it.
        if not (prompt.written or (prompt.feedback and self.model.can_rewind)):
            self.cache.keep(tuple(map(int, prefix.tokens)))
        return prefix

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        wanted = [tuple(map(int, prefix.tokens)) for prefix in prefixes]
        # Only the CPU asks whether to stop. Short slices also notice sooner that a load has ended.
        has_all_cores = self._governor.threads == self.plan.threads
        can_abort = self.model.can_rewind and not self.plan.layers
        is_long = bool(cancel) and has_all_cores and can_abort
        size = self.pace.slice(is_long=is_long, most=LARGEST_BATCH)
        found: dict[int, Logits] = {}
        with contextlib.suppress(Stopped):
            found = self.cache.step(wanted, size, lambda rows: self._decode(rows, cancel))
        return [
            self._likeliest(found[number], prefix.forced) if number in found else None
            for number, prefix in enumerate(prefixes)
        ]

    def read(self, prompt: Prompt, cancel: Cancel | None = None) -> list[Reading]:
        tokens, start = self.tokenizer.encode_whole(prompt)
        pieces = self.model.pieces
        text = prompt.written.encode(errors="replace")
        spelled = b"".join(pieces[token] for token in tokens[start:])
        if not spelled.endswith(text):
            return []
        every = self.cache.read(
            tokens[:-1], start - 1, _READING_SLICE, lambda rows: self._decode(rows, cancel)
        )
        readings = [self._reading(*pair) for pair in zip(tokens[start:], every, strict=True)]
        if extra := len(spelled) - len(text):  # The first token begins on the line before.
            readings[0] = Reading(readings[0].piece[extra:], readings[0].log_chance, ())
        return readings

    def _reading(self, token: int, logits: Logits) -> Reading:
        most = float(logits.max())
        total = most + float(np.log(np.exp(logits - most).sum()))
        others = [
            (other.piece, logit - total)
            for other, logit in self._likeliest(logits, b"")
            if other.piece and other.id != token
        ]
        chance = float(logits[token]) - total
        return Reading(self.model.pieces[token], chance, tuple(others[:_MOST_OTHERS]))

    def _decode(self, entries: Sequence[Entry], cancel: Cancel | None) -> list[Logits]:
        self.model.use_threads(self._governor.threads)
        before = self._read()
        try:
            logits = self.model.decode(entries, cancel)
        except Stopped:
            self.pace.note_abort(len(entries), self._note_time_since(before))
            raise
        self.pace.note(len(entries), self._note_time_since(before))
        return logits

    def _note_time_since(self, before: threads.Reading) -> float:
        after = self._read()
        self.seconds += after.wall - before.wall
        if not self.plan.layers:  # Threads that wait for a GPU have not lost their cores.
            self._governor.note(before, after)
        return after.wall - before.wall

    def _likeliest(self, logits: NDArray[np.float32], forced: bytes) -> NextTokens:
        among = self.tokenizer.fitting(forced) if forced else None
        values = logits if among is None else logits[among]
        close = np.flatnonzero(values > values.max() - _WIDEST_GAP)  # Quicker than partitioning.
        best = close[np.argsort(-values[close], kind="stable")[:_TOP_K]]
        pieces = self.model.pieces
        ends = self.model.ends
        return [
            (Token(token, b"" if token in ends else pieces[token]), logit)
            for token, logit in zip(
                (best if among is None else among[best]).tolist(),
                values[best].tolist(),
                strict=True,
            )
        ]
