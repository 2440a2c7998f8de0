"""Rollouts: from some place to the end of a body, a line at a time, all in one batch."""

import bisect
import dataclasses
import itertools
import math
import random
from collections.abc import Callable, Sequence

from lsr.core.cancel import Cancel
from lsr.core.errors import NoBodyError, Stopped
from lsr.core.protocols import (
    Draw,
    Insight,
    Model,
    NextTokens,
    Prefix,
    Prompt,
    Reading,
    Token,
    Wording,
)
from lsr.search.reply import Reply
from lsr.search.rollout import CUT_BY_THE_CONTEXT, Rollout
from lsr.search.steps import Steps, result_of
from lsr.search.tokens import Place, TokenCache
from lsr.search.tree import Node

TOP_P = 0.95
# The first rollout may be endless, so from this length on others are written beside it.
_LONG_FOR_A_FIRST = 320
# More would only cost money.
_MOST_BODILESS_REPLIES = 8


class Writer:
    def __init__(self, model: Model | None, rng: random.Random) -> None:
        """Without a model, it serves a strategy that only tests what is written."""
        self.rng = rng
        if model:
            self.model = model
        self.cache = TokenCache()
        self.rollouts: list[Rollout] = []
        # The width of the batch, for a strategy that asks whether it has room.
        self._most_rows: int | None = None
        self.tokens = 0
        self.token_budget = math.inf
        # About how many more tokens there is time for. Whoever has a clock keeps it up to date.
        self.tokens_in_time = math.inf
        self.insight: Callable[[], Insight] = Insight
        # The latest replies, as far back as none had a body in it.
        self.bodiless_replies: list[Reply] = []
        # Why each program that the model did not finish was ended.
        self.cuts: dict[str, str] = {}
        # With it, the model reads a prompt in long slices.
        self.cancel: Cancel | None = None

    def has_room(self, finished: int) -> bool:
        """Samples that have written the same so far share one row of the batch."""
        rows = len({self._row(each) for each in self.rollouts})
        has_a_long_one = any(each.place.length > _LONG_FOR_A_FIRST for each in self.rollouts)
        width = self._most_rows = self.model.width(finished or int(has_a_long_one))
        return rows < width and len(self.rollouts) < 1.5 * width

    @property
    def tokens_left(self) -> float:
        return min(self.token_budget - self.tokens, self.tokens_in_time)

    def place_of(self, prompt: Prompt) -> Steps[Place]:
        if known := self.cache.start_of(prompt):
            return known
        return (yield from result_of(lambda: self._encode(prompt)))

    def start(self, rollout: Rollout, *, is_urgent: bool = False) -> None:
        """If it makes the batch too wide, an urgent one is written first, and others wait."""
        if self.model.only_chats:
            rollout.reply = Reply(rollout.indent)
        if is_urgent:
            self.rollouts.insert(0, rollout)
        else:
            self.rollouts.append(rollout)
        self._draw_if_due(rollout)

    def stop(self, rollout: Rollout) -> None:
        self.rollouts.remove(rollout)

    def next_line(
        self, is_due: Callable[[Rollout], bool] = lambda _: False
    ) -> Steps[tuple[Rollout, str]]:
        """Write until some rollout has a line. One that `is_over` has left the batch.

        One that `is_due` is given in the middle of a line, with "".
        """
        while True:
            for rollout in self.rollouts:
                if (line := self._walk(rollout)) is not None:
                    if rollout.is_over:
                        self._end(rollout)
                    return rollout, line
                if is_due(rollout):
                    return rollout, ""
            yield self._extend_rollouts

    def _end(self, rollout: Rollout) -> None:
        self.stop(rollout)
        if rollout.cut:
            self.cuts[rollout.program] = rollout.cut
        if not rollout.reply or rollout.program:
            self.bodiless_replies.clear()
            return
        self.bodiless_replies.append(rollout.reply)
        if len(self.bodiless_replies) % _MOST_BODILESS_REPLIES == 0:
            why = rollout.reply.why_it_has_no_body
            raise NoBodyError(
                f"gave {_MOST_BODILESS_REPLIES} replies in a row without a body. {why}"
            )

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
        while (line := rollout.take_line(self.insight())) is None:
            self._draw_if_due(rollout)
            if rollout.draw or not rollout.place.is_known:
                return None
            choices = rollout.place.choices
            if rollout.samples:
                token = self._sample(choices, rollout.temperature)
            else:
                token = choices[0][0]
                rollout.passed.append(rollout.place)
            rollout.place = self.cache.after(rollout.place, token)
        return line

    def _draw_if_due(self, rollout: Rollout) -> None:
        model = self.model
        is_due = rollout.samples or not model.gives_probabilities
        if model.can_draw and is_due and not rollout.draw:
            rollout.draw = Draw(rollout.temperature, TOP_P, self.rng.randrange(2**31))

    def _sample(self, choices: list[tuple[Token, float]], temperature: float) -> Token:
        odds = [(chance / choices[0][1]) ** (1 / temperature) for _, chance in choices]
        sums = list(itertools.accumulate(odds))
        kept = 1 + bisect.bisect_left(sums, TOP_P * sums[-1])
        return self.rng.choices(choices[:kept], cum_weights=sums[:kept])[0][0]

    def _row(self, rollout: Rollout) -> object:
        return rollout.draw or rollout.place.options

    def _extend_rollouts(self) -> None:
        rows = list({self._row(each): each for each in self.rollouts}.values())
        if not self.model.only_chats:  # A reply that waited would have to begin again.
            rows = rows[: self._most_rows]
        prefixes = [dataclasses.replace(each.place.prefix, draw=each.draw) for each in rows]
        for rollout, prefix in zip(rows, prefixes, strict=True):
            if len(prefix.tokens) >= self.model.context:
                rollout.cut = CUT_BY_THE_CONTEXT
                return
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
        prefix = self.model.encode(prompt, self.cancel)
        self.tokens += self.model.evaluated - before
        return self.cache.add_start(prompt, prefix)
