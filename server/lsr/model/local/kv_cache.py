"""Evaluates many token sequences at once, and never the same prefix twice while it is cached."""

import time
from collections.abc import Sequence

from lsr.core.errors import LsrError
from lsr.model.local.llama import LARGEST_BATCH, SEQUENCES, CacheFullError, Entry, Logits, Model

Tokens = tuple[int, ...]
# A long prompt is read in slices about this long, so that a cancel need not wait for it.
_SLICE_SECONDS = 0.15
_SMALLEST_SLICE = 16


def shared_length(first: Tokens, second: Tokens) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:  # Comparing slices is far quicker than a loop over tokens.
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low


class KvCache:
    def __init__(self, model: Model) -> None:
        self._model = model
        # What each llama.cpp sequence holds, least recently used first.
        self._held: dict[int, Tokens] = {}
        self._slice = 2 * _SMALLEST_SLICE
        self.evaluated = 0
        self.seconds = 0.0

    def clear(self) -> None:
        for sequence in self._held:
            self._model.drop(sequence)
        self._held.clear()

    def step(self, wanted: Sequence[Tokens]) -> dict[int, Logits]:
        """Decode one batch. Returns, by position in `wanted`, the logits that it arrived at."""
        entries: list[Entry] = []
        growing: dict[int, Tokens] = {}
        arrived: list[int] = []
        for number, tokens in enumerate(wanted):
            room = max(self._slice, len(wanted)) - len(entries)
            source, start = self._longest_match(tokens[:-1])
            # If another sequence of this batch is about to compute the same tokens, wait for it.
            if room <= 0 or any(
                held[: start + 1] == tokens[: start + 1] for held in growing.values()
            ):
                continue
            sequence = self._claim(source, start, busy=growing)
            end = min(len(tokens), start + room)
            entries += [
                Entry(tokens[at], at, sequence, at == len(tokens) - 1) for at in range(start, end)
            ]
            growing[sequence] = tokens[:end]
            arrived += [number] if end == len(tokens) else []
        logits = self._decode(entries, busy=growing)
        self._held.update(growing)
        return dict(zip(arrived, logits, strict=True))

    def _longest_match(self, tokens: Tokens) -> tuple[int | None, int]:
        for sequence, held in reversed(self._held.items()):
            if held == tokens:
                return sequence, len(held)
        lengths = {sequence: shared_length(held, tokens) for sequence, held in self._held.items()}
        best = max(lengths, key=lengths.__getitem__, default=None)
        return best, 0 if best is None else lengths[best]

    def _claim(self, source: int | None, length: int, busy: dict[int, Tokens]) -> int:
        """A sequence that holds exactly the source's first `length` tokens."""
        if source is not None and source not in busy and len(self._held[source]) == length:
            self._held[source] = self._held.pop(source)
            return source
        if len(self._held) == SEQUENCES:
            self._evict({*busy, source})
        sequence = next(each for each in range(SEQUENCES) if each not in self._held)
        self._held[sequence] = () if source is None else self._held[source][:length]
        if source is not None and length:
            self._model.share(source, sequence, length)
        return sequence

    def _evict(self, keep: set[int | None]) -> bool:
        oldest = next((sequence for sequence in self._held if sequence not in keep), None)
        if oldest is not None:
            self._model.drop(oldest)
            del self._held[oldest]
        return oldest is not None

    def _decode(self, entries: list[Entry], busy: dict[int, Tokens]) -> list[Logits]:
        while True:
            began = time.perf_counter()
            try:
                logits = self._model.decode(entries)
                break
            except CacheFullError:
                if not self._evict({*busy}):
                    self.clear()
                    raise LsrError(
                        "The model's context is full", "lower `batch` or `prompt_tokens`"
                    ) from None
        seconds = time.perf_counter() - began
        self.evaluated += len(entries)
        self.seconds += seconds
        if len(entries) >= self._slice:
            fits = int(len(entries) * _SLICE_SECONDS / max(seconds, 1e-4)) // 8 * 8
            self._slice = max(_SMALLEST_SLICE, min(fits, LARGEST_BATCH))
        return logits
