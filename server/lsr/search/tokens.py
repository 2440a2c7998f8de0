"""The model's answers so far, and places in the text from which writing can go on."""

import math
from array import array
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass

from lsr.core.protocols import CONTEXT_IS_FULL, NextTokens, Prefix, Prompt, Token, TokenId
from lsr.search.constraints import without_filler

# Beyond this many, the least recently used answers go, unless a place still needs them.
MOST_ANSWERS = 4096


class Successors:
    """What may follow one token prefix. It points only back, so unused ones are freed."""

    __slots__ = ("before", "probabilities", "since_before", "tokens")

    def __init__(self, before: "Successors | None", since_before: tuple[TokenId, ...]) -> None:
        self.before = before
        self.since_before = since_before
        # Best first, and empty until the model has been asked.
        self.tokens: tuple[Token, ...] = ()
        self.probabilities = array("f")


@dataclass(frozen=True, slots=True)
class Place:
    options: Successors
    text: bytes  # The body so far.
    forced: bytes = b""  # The end of that text, which the next tokens have yet to spell.
    length: int = 0  # In tokens, since the prompt.
    is_end: bool = False

    @property
    def is_full(self) -> bool:
        """Whether it is an end only because a server's context has no more room."""
        return self.is_end and self.options.since_before == (CONTEXT_IS_FULL,)

    @property
    def is_known(self) -> bool:
        return bool(self.options.tokens)

    @property
    def choices(self) -> list[tuple[Token, float]]:
        options = zip(self.options.tokens, self.options.probabilities, strict=True)
        return [(token, chance) for token, chance in options if token.fits(self.forced)]

    @property
    def prefix(self) -> Prefix:
        last_first: list[TokenId] = []
        options = self.options
        while options.before:
            last_first += options.since_before
            options = options.before
        return Prefix((*options.since_before, *reversed(last_first)), self.forced)


class TokenCache:
    def __init__(self) -> None:
        self._answers: OrderedDict[Hashable, Successors] = OrderedDict()
        self._starts: OrderedDict[Prompt, Place] = OrderedDict()
        self._vocabulary: dict[Token, Token] = {}

    def learn(self, place: Place, top: NextTokens) -> None:
        top = without_filler(top, place.text, place.forced)
        odds = [math.exp(logit - top[0][1]) for _, logit in top]
        total = sum(odds)
        place.options.tokens = tuple(self._vocabulary.setdefault(each, each) for each, _ in top)
        place.options.probabilities = array("f", (each / total for each in odds))

    def after(self, place: Place, token: Token) -> Place:
        forced = place.forced[len(token.piece) :]
        key = place.options, token.id, forced
        options = self._answers.setdefault(key, Successors(place.options, (token.id,)))
        self._answers.move_to_end(key)
        if len(self._answers) > MOST_ANSWERS:
            self._answers.popitem(last=False)
        text = place.text + token.piece[len(place.forced) :]
        return Place(options, text, forced, place.length + 1, is_end=not token.piece)

    def add_start(self, prompt: Prompt, prefix: Prefix) -> Place:
        text = (prompt.written or prompt.context.indent).encode(errors="replace")
        place = self._starts[prompt] = Place(Successors(None, prefix.tokens), text, prefix.forced)
        if len(self._starts) > MOST_ANSWERS // 64:
            self._starts.popitem(last=False)
        return place

    def start_of(self, prompt: Prompt) -> Place | None:
        """If the model wrote the prompt's lines itself, it goes on from its own tokens."""
        if prompt in self._starts:
            self._starts.move_to_end(prompt)
            return self._starts[prompt]
        if not prompt.written:
            return None
        root = self.start_of(Prompt(prompt.context, prompt.feedback))
        text = prompt.written.encode(errors="replace")
        pending = [root] if root else []
        while pending:
            place = pending.pop()
            rest = place.forced + text[len(place.text) :]
            if any(token.piece.startswith(rest) for token in place.options.tokens):
                return Place(place.options, text, rest, place.length)
            fitting = [token for token in place.options.tokens if token.fits(rest)]
            pending += [self.after(place, token) for token in reversed(fitting)]
        return None
