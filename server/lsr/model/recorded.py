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
    spare_cores = 0

    def __init__(self, model: Model, weights: Path, recording: Recording, batch: int) -> None:
        self._model = model
        self._recording = recording
        self._width = batch or _WIDTH
        with weights.open("rb") as file:
            self._digest = hashlib.file_digest(file, "sha256").hexdigest()
        self._seen: dict[TokenId, Any] = {}
        self.evaluated = 0

    def width(self, finished: int) -> int:
        return self._width if finished else 1

    def encode(self, prompt: Prompt) -> Prefix:
        return self._model.encode(prompt)

    def encode_cursor(self, before: str, after: str) -> Prefix:
        return self._model.encode_cursor(before, after)

    def next_tokens(
        self, prefixes: Sequence[Prefix], cancel: Cancel | None = None
    ) -> list[NextTokens | None]:
        """Answers all at once, so that a search takes the same steps whatever is recorded."""
        recording = self._recording
        questions = {prefix: (self._digest, prefix.tokens, prefix.forced) for prefix in prefixes}
        missing = [each for each in questions if recording.get(questions[each]) is None]
        recording.count("tokens", asked=len(questions), missed=len(missing))
        while missing:
            answers = dict(zip(missing, self._model.next_tokens(missing), strict=True))
            for prefix, top in answers.items():
                if top:
                    rows = [(t.id, t.piece.decode("latin-1"), round(x, 4)) for t, x in top]
                    recording.put(questions[prefix], rows)
            missing = [prefix for prefix in missing if not answers[prefix]]
        for prefix in questions:
            self._count(prefix)
        return [
            [(Token(number, piece.encode("latin-1")), logit) for number, piece, logit in rows]
            for rows in (recording.get(questions[prefix]) for prefix in prefixes)
        ]

    def read(self, prompt: Prompt, cancel: Cancel | None = None) -> list[Reading]:
        """Not recorded: it is one batch."""
        self._count(self.encode(prompt))
        return self._model.read(prompt)

    def _count(self, prefix: Prefix) -> None:
        seen = self._seen
        for token in prefix.tokens:
            self.evaluated += token not in seen
            seen = seen.setdefault(token, {})

    def stop_writing(self) -> None:
        self._model.stop_writing()

    def forget(self) -> None:
        """The real cache stays, since the count does not depend on it."""
        self._seen = {}

    def close(self) -> None:
        self._model.close()
