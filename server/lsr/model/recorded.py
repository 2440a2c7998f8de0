"""A local model behind a recording: only what the recording lacks is evaluated."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsr.core.cancel import Cancel
from lsr.core.protocols import (
    Model,
    NextTokens,
    Prefix,
    Prompt,
    Reading,
    Token,
    TokenId,
)
from lsr.core.recording import Recording

# Not by the measured speed, so that a search takes the same steps on any machine.
_WIDTH = 4


class RecordedModel:
    """`evaluated` counts what a model with an empty cache would evaluate, hit or miss."""

    gives_probabilities = True
    can_draw = False
    only_chats = False
    spare_cores = 0

    def __init__(self, model: Model, weights: Path, recording: Recording, batch: int) -> None:
        self._model = model
        self._recording = recording
        self._width = batch or _WIDTH
        with weights.open("rb") as file:
            self._digest = hashlib.file_digest(file, "sha256").hexdigest()
        # A tree of the prefixes so far: each token leads to those that have followed it.
        self._seen: dict[TokenId, Any] = {}
        self.evaluated = 0

    @property
    def context(self) -> float:
        return self._model.context

    def width(self, finished: int) -> int:
        return self._width if finished else 1

    def encode(self, prompt: Prompt, cancel: Cancel | None = None) -> Prefix:
        return self._model.encode(prompt)

    def encode_cursor(self, before: str, after: str) -> Prefix:
        return self._model.encode_cursor(before, after)

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        """Answers all at once, so that a search takes the same steps whatever is recorded."""
        distinct = list(dict.fromkeys(prefixes))
        missing = [each for each in distinct if self._recording.get(self._question(each)) is None]
        self._recording.count("tokens", asked=len(distinct), missed=len(missing))
        self._record(missing)
        for prefix in distinct:
            self._count(prefix)
        return [self._recorded(prefix) for prefix in prefixes]

    def _question(self, prefix: Prefix) -> tuple[object, ...]:
        return self._digest, prefix.tokens, prefix.forced

    def _record(self, prefixes: list[Prefix]) -> None:
        while prefixes:
            unanswered = []
            for prefix, top in zip(prefixes, self._model.next_tokens(prefixes), strict=True):
                if top:
                    self._recording.put(self._question(prefix), _as_rows(top))
                else:
                    unanswered.append(prefix)
            prefixes = unanswered

    def _recorded(self, prefix: Prefix) -> NextTokens:
        rows = self._recording.get(self._question(prefix))
        return [(Token(number, piece.encode("latin-1")), logit) for number, piece, logit in rows]

    def read(self, prompt: Prompt, cancel: Cancel | None = None) -> list[Reading]:
        prefix = self.encode(prompt)
        self._count(prefix)
        question = "reading", *self._question(prefix)
        if self._recording.get(question) is None:
            self._recording.put(question, [_as_a_row(each) for each in self._model.read(prompt)])
        return [_as_a_reading(*row) for row in self._recording.get(question)]

    def _count(self, prefix: Prefix) -> None:
        seen = self._seen
        for token in prefix.tokens:
            if token not in seen:
                seen[token] = {}
                self.evaluated += 1
            seen = seen[token]

    def stop_writing(self) -> None:
        self._model.stop_writing()

    def forget(self) -> None:
        """The real cache stays, since the count does not depend on it."""
        self._seen = {}

    def close(self) -> None:
        self._model.close()


def _as_rows(top: NextTokens) -> list[tuple[TokenId, str, float]]:
    """JSON holds no bytes, and Latin-1 gives each byte a character."""
    return [(token.id, token.piece.decode("latin-1"), round(logit, 4)) for token, logit in top]


def _as_a_row(reading: Reading) -> tuple[str, float, list[tuple[str, float]]]:
    others = [(piece.decode("latin-1"), round(chance, 4)) for piece, chance in reading.others]
    return reading.piece.decode("latin-1"), round(reading.log_chance, 4), others


def _as_a_reading(piece: str, log_chance: float, others: list[tuple[str, float]]) -> Reading:
    rivals = tuple((text.encode("latin-1"), chance) for text, chance in others)
    return Reading(piece.encode("latin-1"), log_chance, rivals)
