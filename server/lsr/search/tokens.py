"""The model's answers so far, and places in the text from which writing can go on."""

import math
from array import array
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass

from lsr.core.protocols import Insight, NextTokens, Prefix, Prompt, Token, TokenId
from lsr.search.constraints import without_filler

# Beyond this many, the least recently used answers go, unless a place still needs them.
MOST_ANSWERS = 4096
# What is left of the chance of a name that seems not to exist.
ASTRAY = 0.03


class Answer:
    """What may follow one token prefix. It points only back, so unused ones are freed."""

    __slots__ = ("before", "options", "probabilities", "tokens")

    def __init__(self, before: "Answer | None", tokens: tuple[TokenId, ...]) -> None:
        self.before, self.tokens = before, tokens
        # Best first, and empty until the model has been asked.
        self.options: tuple[Token, ...] = ()
        self.probabilities = array("f")


@dataclass(frozen=True, slots=True)
class Place:
    answer: Answer
    text: bytes  # The body so far.
    forced: bytes = b""  # The end of that text, which the next tokens have yet to spell.
    length: int = 0  # In tokens, since the prompt.
    is_end: bool = False

    @property
    def is_known(self) -> bool:
        return bool(self.answer.options)

    @property
    def choices(self) -> list[tuple[Token, float]]:
        options = zip(self.answer.options, self.answer.probabilities, strict=True)
        return [(token, chance) for token, chance in options if token.fits(self.forced)]

    @property
    def prefix(self) -> Prefix:
        parts, answer = list[TokenId](), self.answer
        while answer.before:
            parts += answer.tokens
            answer = answer.before
        return Prefix((*answer.tokens, *reversed(parts)), self.forced)


class TokenCache:
    def __init__(self) -> None:
        self._answers: OrderedDict[Hashable, Answer] = OrderedDict()
        self._starts: OrderedDict[Prompt, Place] = OrderedDict()
        self._vocabulary: dict[Token, Token] = {}
        self.insight = Insight()

    def learn(self, place: Place, top: NextTokens) -> None:
        top = without_filler(top, place.text, place.forced)
        odds = [math.exp(logit - top[0][1]) for _, logit in top]
        text, skip, total = place.text.decode(errors="ignore"), len(place.forced), sum(odds)
        # The others gain nothing by it, so the search backs away from where all is unlikely.
        for number, (token, _) in enumerate(top):
            if self.insight.leads_astray(text, token.piece[skip:].decode(errors="ignore")):
                odds[number] *= ASTRAY
        order = sorted(range(len(top)), key=lambda number: -odds[number])
        tokens = (top[number][0] for number in order)
        place.answer.options = tuple(self._vocabulary.setdefault(each, each) for each in tokens)
        place.answer.probabilities = array("f", (odds[number] / total for number in order))

    def after(self, place: Place, token: Token) -> Place:
        forced = place.forced[len(token.piece) :]
        key = place.answer, token.id, forced
        answer = self._answers.setdefault(key, Answer(place.answer, (token.id,)))
        self._answers.move_to_end(key)
        if len(self._answers) > MOST_ANSWERS:
            self._answers.popitem(last=False)
        text = place.text + token.piece[len(place.forced) :]
        return Place(answer, text, forced, place.length + 1, is_end=not token.piece)

    def add_start(self, prompt: Prompt, prefix: Prefix) -> Place:
        text = (prompt.written or prompt.context.indent).encode(errors="replace")
        place = self._starts[prompt] = Place(Answer(None, prefix.tokens), text, prefix.forced)
        if len(self._starts) > MOST_ANSWERS // 64:
            self._starts.popitem(last=False)
        return place

    def start_of(self, prompt: Prompt) -> Place | None:
        """If the model wrote the prompt's lines itself, it goes on from its own tokens."""
        if prompt in self._starts:
            self._starts.move_to_end(prompt)
            return self._starts[prompt]
        root = prompt.written and self.start_of(Prompt(prompt.context, prompt.feedback))
        text, pending = prompt.written.encode(errors="replace"), [root] if root else []
        while pending:
            place = pending.pop()
            rest = place.forced + text[len(place.text) :]
            if any(token.piece.startswith(rest) for token in place.answer.options):
                return Place(place.answer, text, rest, place.length)
            pending += [self.after(place, t) for t in place.answer.options[::-1] if t.fits(rest)]
        return None
