"""Evaluates many token sequences at once, and never the same prefix twice while it is cached."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from lsr.core.errors import LsrError
from lsr.model.local.llama.model import BatchRow, CacheFullError, LlamaModel, Logits

Tokens = tuple[int, ...]
Decode = Callable[[Sequence[BatchRow]], list[Logits]]
_KEPT_PROMPTS = 4
# Sequences may share less than they could. If the cache overflows, it counts as this much smaller.
_AFTER_AN_OVERFLOW = 0.75


def shared_length(first: Tokens, second: Tokens) -> int:
    low = 0
    high = min(len(first), len(second))
    while low < high:  # Comparing slices is far quicker than a loop over tokens.
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def cells_for(sequences: Sequence[Tokens]) -> int:
    """If all that they have in common is shared."""
    ordered = sorted(sequences)
    shared = sum(map(shared_length, ordered, ordered[1:]))
    return sum(map(len, ordered)) - shared


class KvCache:
    def __init__(self, model: LlamaModel) -> None:
        self._model = model
        # What each llama.cpp sequence holds, least recently used first.
        self._held: dict[int, Tokens] = {}
        self._prompts: deque[Tokens] = deque(maxlen=_KEPT_PROMPTS)
        self.evaluated = 0
        self._cells = model.cells

    def keep(self, prompt: Tokens) -> None:
        """Evict the last few such prompts only when there is nothing else."""
        if prompt in self._prompts:
            self._prompts.remove(prompt)
        else:  # What overflowed for the last prompt says nothing of this one.
            self._cells = self._model.cells
        self._prompts.append(prompt)

    def clear(self) -> None:
        for sequence in self._held:
            self._model.drop(sequence)
        self._held.clear()

    def step(self, wanted: Sequence[Tokens], size: int, decode: Decode) -> dict[int, Logits]:
        """Decode one batch. Returns, by position in `wanted`, the logits that it arrived at.

        If they do not all fit in the cache, the last ones wait until others have ended.
        """
        while len(wanted) > 1 and cells_for(wanted) > self._cells:
            wanted = wanted[:-1]
        try:
            return self._step(wanted, size, decode)
        except CacheFullError:
            self.clear()
            if len(wanted[0]) > self._model.cells:
                raise LsrError("The text does not fit in the model's context") from None
            self._cells = int(self._cells * _AFTER_AN_OVERFLOW)
            return {}

    def _step(self, wanted: Sequence[Tokens], size: int, decode: Decode) -> dict[int, Logits]:
        rows: list[BatchRow] = []
        # What each sequence of this batch will hold after it.
        growing: dict[int, Tokens] = {}
        arrived: list[int] = []
        most_rows = max(size, len(wanted))
        most_growing = self._model.sequences - _KEPT_PROMPTS - 1
        for number, tokens in enumerate(wanted):
            room = most_rows - len(rows)
            source, start = self._longest_match(tokens[:-1])
            if room <= 0 or len(growing) >= most_growing:
                continue
            if any(self._will_serve(held, tokens, start) for held in growing.values()):
                continue
            sequence = self._claim(source, start, busy=growing)
            end = self._slice_end(tokens, start, room)
            last = len(tokens) - 1
            rows += [
                BatchRow(tokens[position], position, sequence, wants_logits=position == last)
                for position in range(start, end)
            ]
            growing[sequence] = tokens[:end]
            if end == len(tokens):
                arrived.append(number)
        logits = self._decode(rows, decode, busy=growing)
        self._held.update(growing)
        return dict(zip(arrived, logits, strict=True))

    def read(self, tokens: Tokens, start: int, size: int, decode: Decode) -> Iterator[Logits]:
        """The logits after each token from `start` on. Each is valid until the next is taken."""
        source, known = self._longest_match(tokens[:start])
        sequence = self._claim(source, known, busy=[])
        for first in range(known, len(tokens), size):
            end = min(first + size, len(tokens))
            rows = [
                BatchRow(tokens[position], position, sequence, wants_logits=position >= start)
                for position in range(first, end)
            ]
            logits = self._decode(rows, decode, busy=[sequence])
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
        """The sequence that shares the most of these tokens, and how many it shares."""
        for sequence, held in reversed(self._held.items()):
            if held == tokens:
                return sequence, len(held)
        lengths = {sequence: shared_length(held, tokens) for sequence, held in self._held.items()}
        longest_first = sorted(lengths.items(), key=lambda each: -each[1])
        return next((each for each in longest_first if self._model.can_branch(*each)), (None, 0))

    def _claim(self, source: int | None, length: int, busy: Collection[int]) -> int:
        """A sequence that holds exactly the source's first `length` tokens."""
        if source is None:
            return self._empty_sequence(spared=busy)
        held = self._held[source]
        if source not in busy and len(held) == length and self._may_extend(held):
            self._held[source] = self._held.pop(source)  # It is now the most recently used.
            return source
        sequence = self._empty_sequence(spared=[*busy, source])
        self._held[sequence] = held[:length]
        if length:
            self._model.share(source, sequence, length)
        return sequence

    def _empty_sequence(self, spared: Collection[int]) -> int:
        if len(self._held) == self._model.sequences:
            self._evict_one(spared, self._prompts)
        sequence = next(each for each in range(self._model.sequences) if each not in self._held)
        self._held[sequence] = ()
        return sequence

    def _evict_one(self, spared: Collection[int], prompts: Iterable[Tokens]) -> bool:
        """Whether there was one to evict. Those that hold these prompts go last."""
        holders = [self._newest_holder(prompt) for prompt in prompts]
        others = [sequence for sequence in self._held if sequence not in holders]
        for sequence in (*others, *holders):
            if sequence is not None and sequence not in spared:
                self._model.drop(sequence)
                del self._held[sequence]
                return True
        return False

    def _newest_holder(self, prompt: Tokens) -> int | None:
        newest_first = reversed(self._held.items())
        return next((each for each, held in newest_first if held[: len(prompt)] == prompt), None)

    def _decode(self, rows: list[BatchRow], decode: Decode, busy: Collection[int]) -> list[Logits]:
        while True:
            try:
                logits = decode(rows)
            except CacheFullError:
                # Earlier functions' prompts must not push out the bodies that are being written.
                if not self._evict_one(busy, list(self._prompts)[-1:]):
                    raise
            else:
                self.evaluated += len(rows)
                return logits
