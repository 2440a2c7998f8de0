"""Evaluates many token sequences at once, and never the same prefix twice while it is cached."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

from lsr.core.errors import LsrError
from lsr.model.local.llama.model import CacheFullError, Entry, Logits, Model

Tokens = tuple[int, ...]
Decode = Callable[[Sequence[Entry]], list[Logits]]
_KEPT_PROMPTS = 4


def shared_length(first: Tokens, second: Tokens) -> int:
    low = 0
    high = min(len(first), len(second))
    while low < high:  # Comparing slices is far quicker than a loop over tokens.
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low


class KvCache:
    def __init__(self, model: Model) -> None:
        self._model = model
        # What each llama.cpp sequence holds, least recently used first.
        self._held: dict[int, Tokens] = {}
        self._prompts: deque[Tokens] = deque(maxlen=_KEPT_PROMPTS)
        self.evaluated = 0

    def keep(self, prompt: Tokens) -> None:
        """Evict the last few such prompts only when there is nothing else."""
        if prompt in self._prompts:
            self._prompts.remove(prompt)
        self._prompts.append(prompt)

    def clear(self) -> None:
        for sequence in self._held:
            self._model.drop(sequence)
        self._held.clear()

    def step(self, wanted: Sequence[Tokens], size: int, decode: Decode) -> dict[int, Logits]:
        """Decode one batch. Returns, by position in `wanted`, the logits that it arrived at."""
        entries: list[Entry] = []
        growing: dict[int, Tokens] = {}
        arrived: list[int] = []
        for number, tokens in enumerate(wanted):
            room = max(size, len(wanted)) - len(entries)
            source, start = self._longest_match(tokens[:-1])
            is_full = room <= 0 or len(growing) >= self._model.sequences - _KEPT_PROMPTS - 1
            if is_full or any(self._will_serve(held, tokens, start) for held in growing.values()):
                continue
            sequence = self._claim(source, start, busy=growing)
            end = self._slice_end(tokens, start, room)
            entries += [
                Entry(tokens[at], at, sequence, at == len(tokens) - 1) for at in range(start, end)
            ]
            growing[sequence] = tokens[:end]
            arrived += [number] if end == len(tokens) else []
        logits = self._decode(entries, decode, busy=growing)
        self._held.update(growing)
        return dict(zip(arrived, logits, strict=True))

    def read(self, tokens: Tokens, start: int, size: int, decode: Decode) -> Iterator[Logits]:
        """The logits after each token from `start` on. Each is valid until the next is taken."""
        source, known = self._longest_match(tokens[:start])
        sequence = self._claim(source, known, busy={})
        for first in range(known, len(tokens), size):
            end = min(first + size, len(tokens))
            entries = [Entry(tokens[at], at, sequence, at >= start) for at in range(first, end)]
            logits = self._decode(entries, decode, busy={sequence: ()})
            self._held[sequence] = tokens[:end]
            yield from logits

    def _will_serve(self, growing: Tokens, tokens: Tokens, start: int) -> bool:
        """Whether another sequence of this batch is about to compute the next of these tokens."""
        return growing[: start + 1] == tokens[: start + 1]

    def _slice_end(self, tokens: Tokens, start: int, room: int) -> int:
        return min(len(tokens), start + room)

    def _may_extend(self, held: Tokens) -> bool:
        return True

    def _longest_match(self, tokens: Tokens) -> tuple[int | None, int]:
        for sequence, held in reversed(self._held.items()):
            if held == tokens:
                return sequence, len(held)
        lengths = {sequence: shared_length(held, tokens) for sequence, held in self._held.items()}
        best = max(lengths, key=lengths.__getitem__, default=None)
        return best, 0 if best is None else lengths[best]

    def _claim(self, source: int | None, length: int, busy: dict[int, Tokens]) -> int:
        """A sequence that holds exactly the source's first `length` tokens."""
        is_free = source is not None and source not in busy and self._may_extend(self._held[source])
        if source is not None and is_free and len(self._held[source]) == length:
            self._held[source] = self._held.pop(source)
            return source
        if len(self._held) == self._model.sequences:
            self._evict({*busy, source})
        sequence = next(each for each in range(self._model.sequences) if each not in self._held)
        self._held[sequence] = () if source is None else self._held[source][:length]
        if source is not None and length:
            self._model.share(source, sequence, length)
        return sequence

    def _evict(self, keep: set[int | None]) -> bool:
        holders = [self._newest_holder(prompt) for prompt in self._prompts]
        order = [*(each for each in self._held if each not in holders), *holders]
        oldest = next((each for each in order if each is not None and each not in keep), None)
        if oldest is not None:
            self._model.drop(oldest)
            del self._held[oldest]
        return oldest is not None

    def _newest_holder(self, prompt: Tokens) -> int | None:
        newest_first = reversed(self._held.items())
        return next((each for each, held in newest_first if held[: len(prompt)] == prompt), None)

    def _decode(
        self, entries: list[Entry], decode: Decode, busy: dict[int, Tokens]
    ) -> list[Logits]:
        while True:
            try:
                logits = decode(entries)
            except CacheFullError:
                if not self._evict({*busy}):
                    self.clear()
                    raise LsrError(
                        "The model's context is full", "lower `batch` or `prompt_tokens`"
                    ) from None
            else:
                self.evaluated += len(entries)
                return logits
