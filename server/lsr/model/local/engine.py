"""Inside the model's process: the weights, their KV cache, and nothing of any search."""

import dataclasses
import functools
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
from lsr.model.local.llama.model import LARGEST_BATCH, BatchRow, LlamaModel, Logits
from lsr.model.local.pace import Pace
from lsr.model.local.state_cache import StateCache
from lsr.model.local.tokenizer import Tokenizer

_TOP_K = 40
# A token this far below the best logit is a hundred thousand times less likely.
_WIDEST_GAP = 12
_READING_SLICE = 64
_MOST_OTHERS = 10
_MOST_LOADS = 3


class LocalEngine:
    def __init__(self, path: Path, settings: Settings) -> None:
        self.plan, self.model = _loaded(path, settings)
        self.cache = KvCache(self.model) if self.model.can_rewind else StateCache(self.model)
        self.tokenizer = Tokenizer(self.model, self.plan.context)
        # Spent in llama.cpp's decoding.
        self.seconds = 0.0
        self.pace = Pace()
        self._governor = threads.Governor(self.plan.threads)
        self._meter = threads.CpuMeter()
        self._probe()

    def _probe(self) -> None:
        """Also pages the weights in, so that the first search does not pay for it."""
        self.model.use_threads(1)  # The tests are being found meanwhile.
        token = self.model.tokenize("def")[0]
        (logits,) = self.model.decode([BatchRow(token, position=0, sequence=0, wants_logits=True)])
        if not np.isfinite(logits).all():
            raise LsrError("The model gives numbers that are not finite", "download it again")
        self.model.drop(0)

    def encode(self, prompt: Prompt) -> Prefix:
        prefix = self.tokenizer.encode(prompt)
        # Feedback follows the first prompt, so only a model that cannot rewind must keep it.
        is_covered = prompt.feedback is not None and self.model.can_rewind
        if not prompt.written and not is_covered:
            self.cache.keep(tuple(map(int, prefix.tokens)))
        return prefix

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        wanted = [tuple(map(int, prefix.tokens)) for prefix in prefixes]
        # Only the CPU asks whether to stop. Short slices also notice sooner that a load has ended.
        has_all_cores = self._governor.threads == self.plan.threads
        can_abort = self.model.can_rewind and not self.plan.layers
        is_long = cancel is not None and has_all_cores and can_abort
        size = self.pace.slice(is_long=is_long, most=LARGEST_BATCH)
        try:
            found = self.cache.step(wanted, size, functools.partial(self._decode, cancel=cancel))
        except Stopped:
            found = {}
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
        decode = functools.partial(self._decode, cancel=cancel)
        all_logits = self.cache.read(tokens[:-1], start - 1, _READING_SLICE, decode)
        readings = [
            self._reading(token, logits)
            for token, logits in zip(tokens[start:], all_logits, strict=True)
        ]
        extra = len(spelled) - len(text)
        if extra:  # The first token begins on the line before.
            first = readings[0]
            readings[0] = Reading(first.piece[extra:], first.log_chance, others=())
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

    def _decode(self, rows: Sequence[BatchRow], cancel: Cancel | None) -> list[Logits]:
        self.model.use_threads(self._governor.threads)
        before = self._meter.read()
        try:
            logits = self.model.decode(rows, cancel)
        except Stopped:
            self.pace.note_abort(len(rows), self._note_time_since(before))
            raise
        self.pace.note(len(rows), self._note_time_since(before))
        return logits

    def _note_time_since(self, before: threads.CpuTimes) -> float:
        after = self._meter.read()
        seconds = after.wall - before.wall
        self.seconds += seconds
        if not self.plan.layers:  # Threads that wait for a GPU have not lost their cores.
            self._governor.note(before, after)
        return seconds

    def _likeliest(self, logits: Logits, forced: bytes) -> NextTokens:
        if forced:
            fitting = self.tokenizer.fitting(forced)
            best = fitting[_ranked(logits[fitting])]
        else:
            best = _ranked(logits)
        return [(self._token(number), float(logits[number])) for number in best.tolist()]

    def _token(self, number: int) -> Token:
        return Token(number, b"" if number in self.model.ends else self.model.pieces[number])


def _loaded(path: Path, settings: Settings) -> tuple[offload.Offload, LlamaModel]:
    """The plan is an estimate, so a load that fails is tried again with fewer layers."""
    free_bytes = _free_gpu_bytes(settings)
    plan = offload.plan(path, free_bytes, settings)
    tries = _MOST_LOADS if settings.gpu_layers < 0 else 1
    while True:
        try:
            return plan, LlamaModel(path, plan.threads, plan.layers, plan.context)
        except LsrError:
            tries -= 1
            fewer = plan.layers * 2 // 3
            if not (tries and fewer):
                raise
            plan = offload.plan(path, free_bytes, dataclasses.replace(settings, gpu_layers=fewer))


def _ranked(logits: Logits) -> NDArray[np.intp]:
    """The positions of the largest ones, best first."""
    close = np.flatnonzero(logits > logits.max() - _WIDEST_GAP)  # Quicker than partitioning.
    return close[np.argsort(-logits[close], kind="stable")[:_TOP_K]]


def _free_gpu_bytes(settings: Settings) -> int:
    if settings.backend == "cpu":
        return 0
    return sum(gpu.free_bytes for gpu in gpus())
