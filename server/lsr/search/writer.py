"""Rollouts: from some place to the end of a body, a line at a time, all in one batch."""

import bisect
import dataclasses
import itertools
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from lsr.core.cancel import Cancel
from lsr.core.errors import Stopped
from lsr.core.protocols import (
    Draw,
    Feedback,
    Model,
    NextTokens,
    Prefix,
    Prompt,
    Reading,
    Token,
    Wording,
)
from lsr.search.steps import Steps, result_of
from lsr.search.tokens import Place, TokenCache
from lsr.search.tree import Node
from lsr.source.lines import body_lines

LONGEST_BODY = 320
TOP_P = 0.95


@dataclass(eq=False)
class Rollout:
    node: Node  # Its next line hangs under this.
    place: Place
    indent: str
    text: str = ""  # The whole lines so far, the context included.
    temperature: float = 0.0
    feedback: Feedback | None = None
    # How likely the way here was; `lsr` ranks what it leaves untried by this.
    weight: float = 1.0
    # Where the likeliest token was taken since the last line.
    passed: list[Place] = field(default_factory=list)
    is_over: bool = False
    draw: Draw | None = None

    def take_line(self) -> str | None:
        """The next logical line, if it is whole. The last one may be empty."""
        rest = self.place.text.decode(errors="ignore")[len(self.text) :]
        lines, is_over = body_lines(rest, self.indent, ended=self.place.is_end)
        self.is_over = (is_over or self.place.length >= LONGEST_BODY) and len(lines) <= 1
        if not (lines or self.is_over):
            return None
        self.text += "".join(lines[:1])
        return "".join(lines[:1])


class Writer:
    def __init__(self, model: Model | None, rng: random.Random) -> None:
        """Without a model, it serves a strategy that only tests what is written."""
        self.rng = rng
        if model:
            self.model = model
        self.cache = TokenCache()
        self.rollouts: list[Rollout] = []
        self.tokens = 0
        self.token_budget = math.inf
        # With it, the model reads a prompt in long slices.
        self.cancel: Cancel | None = None

    def has_room(self, finished: int) -> bool:
        """Samples that have written the same so far share one row of the batch."""
        rows = len({self._row(each) for each in self.rollouts})
        width = self.model.width(finished)
        return rows < width and len(self.rollouts) < 1.5 * width

    def place_of(self, prompt: Prompt) -> Steps[Place]:
        if known := self.cache.start_of(prompt):
            return known
        return (yield from result_of(lambda: self._encode(prompt)))

    def start(self, rollout: Rollout) -> None:
        model = self.model
        if model.can_draw and (rollout.temperature or not model.gives_probabilities):
            rollout.draw = Draw(rollout.temperature, TOP_P, self.rng.randrange(2**31))
        self.rollouts.append(rollout)

    def stop(self, rollout: Rollout) -> None:
        self.rollouts.remove(rollout)

    def next_line(self) -> Steps[tuple[Rollout, str]]:
        """Write until some rollout has a line. One that `is_over` has left the batch."""
        while True:
            for rollout in self.rollouts:
                if (line := self._walk(rollout)) is not None:
                    if rollout.is_over:
                        self.stop(rollout)
                    return rollout, line
            yield self._extend_rollouts

    def first_line(self, context: Wording) -> Steps[str]:
        """The likeliest one. A search will find it already written."""
        place = yield from self.place_of(Prompt(context))
        self.start(Rollout(Node(), place, context.indent))
        try:
            _, line = yield from self.next_line()
            return line
        finally:
            self.rollouts = []

    def learn(self, places: Sequence[Place]) -> Steps[None]:
        """Have the model say what may follow each place."""
        while unknown := [place for place in places if not place.is_known]:
            answers = yield from result_of(lambda: self._ask([each.prefix for each in unknown]))
            for place, top in zip(unknown, answers, strict=True):
                if top:
                    self.cache.learn(place, top)

    def read(self, prompt: Prompt) -> Steps[list[Reading]]:
        def counted() -> list[Reading]:
            before = self.model.evaluated
            try:
                return self.model.read(prompt, self.cancel)
            finally:
                self.tokens += self.model.evaluated - before

        # The start of the prompt first, in steps that a cancel does not lose.
        start = yield from self.place_of(Prompt(prompt.context))
        yield from self.learn([start])
        return (yield from result_of(counted))

    def _walk(self, rollout: Rollout) -> str | None:
        """Follow known answers to the next line, or to where the model has to be asked."""
        while (line := rollout.take_line()) is None:
            if rollout.draw or not rollout.place.is_known:
                return None
            choices = rollout.place.choices
            if rollout.temperature:
                token = self._sample(choices, rollout.temperature)
            else:
                token = choices[0][0]
                rollout.passed.append(rollout.place)
            rollout.place = self.cache.after(rollout.place, token)
        return line

    def _sample(self, choices: list[tuple[Token, float]], temperature: float) -> Token:
        odds = [(chance / choices[0][1]) ** (1 / temperature) for _, chance in choices]
        sums = list(itertools.accumulate(odds))
        kept = 1 + bisect.bisect_left(sums, TOP_P * sums[-1])
        return self.rng.choices(choices[:kept], cum_weights=sums[:kept])[0][0]

    def _row(self, rollout: Rollout) -> object:
        return rollout.draw or rollout.place.options

    def _extend_rollouts(self) -> None:
        rows = list({self._row(each): each for each in self.rollouts}.values())
        prefixes = [dataclasses.replace(each.place.prefix, draw=each.draw) for each in rows]
        for rollout, top in zip(rows, self._ask(prefixes), strict=True):
            if top and rollout.draw:
                rollout.place = self.cache.after(rollout.place, top[0][0])
            elif top:
                self.cache.learn(rollout.place, top)

    def _ask(self, prefixes: Sequence[Prefix]) -> list[NextTokens | None]:
        if self.tokens >= self.token_budget:
            raise Stopped
        before = self.model.evaluated
        answers = self.model.next_tokens(prefixes, self.cancel)
        self.tokens += self.model.evaluated - before
        return answers

    def _encode(self, prompt: Prompt) -> Place:
        before = self.model.evaluated
        prefix = self.model.encode(prompt)
        self.tokens += self.model.evaluated - before
        return self.cache.add_start(prompt, prefix)
