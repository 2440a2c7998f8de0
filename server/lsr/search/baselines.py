"""The strategies without a tree search. Their programs still go in the tree, to be shown."""

import itertools
import math

from lsr.core.protocols import Prompt
from lsr.search.pool import Candidate
from lsr.search.rollout import CUT_BY_REPEATING, CUT_BY_THE_CONTEXT, is_stuck
from lsr.search.steps import Steps
from lsr.search.strategy import Strategy
from lsr.search.tokens import Place
from lsr.source.lines import body_lines, reindent

_BEAM_WIDTH = 4
_MOST_REPEATS = 500


class _WholePrograms(Strategy):
    # The tokens so far, and how many rollouts there had been when the last of those was spent.
    _tokens_seen = 0
    _rollouts_then = 0

    def count_repeats(self) -> int:
        """The rollouts since the last token. They follow known paths, so no budget ends them."""
        if self.writer.tokens != self._tokens_seen:
            self._tokens_seen = self.writer.tokens
            self._rollouts_then = self.rollouts
        return self.rollouts - self._rollouts_then

    def collect(self) -> Steps[Candidate | None]:
        rollout = yield from self.next_program()
        if rollout.is_a_bodiless_reply:
            self.rollouts += 1
            return None
        return (yield from self.record(rollout.program))

    def record(self, text: str) -> Steps[Candidate]:
        candidate = yield from self.evaluate(text)
        self.rollouts += 1
        path = self.path_of(text)
        path[-1].backpropagate(candidate)
        self.grow(len(path))
        return candidate


class Greedy(_WholePrograms):
    def run(self) -> Steps[None]:
        yield from self.start(self.root)
        yield from self.collect()


class TopP(_WholePrograms):
    def run(self) -> Steps[None]:
        yield from self.start(self.root, self.parameters.temperature)
        yield from self.collect()


class BestOfN(_WholePrograms):
    """Greedy first, then independent samples, batched, until one passes."""

    def run(self) -> Steps[None]:
        limit = self.limit
        writer = self.writer
        if not self.rollouts:
            yield from self.start(self.root)
            yield from self.collect()
        while self.rollouts < limit and self.count_repeats() <= _MOST_REPEATS:
            while writer.has_room(self.rollouts) and self.rollouts + len(writer.rollouts) < limit:
                yield from self.start(self.root, self.parameters.temperature)
            rollout, _ = yield from writer.next_line()
            if rollout.is_a_bodiless_reply:
                self.rollouts += 1
            elif rollout.is_over:
                path = self.path_of(rollout.program)
                self.test_and_back_up(rollout.program, path[-1])
                self.grow(len(path))
                yield None
        yield from self.await_verdicts()


class Reflexion(_WholePrograms):
    """Write, test, and write again with the last attempt and its failure in the prompt."""

    _latest: Candidate | None = None

    def run(self) -> Steps[None]:
        limit = self.limit
        while self.rollouts < limit and self.count_repeats() <= _MOST_REPEATS:
            if self._latest:
                feedback = self.feedback_on(self._latest)
                yield from self.start(self.root, self.parameters.temperature, feedback)
            else:
                yield from self.start(self.root)
            self._latest = (yield from self.collect()) or self._latest


class Beam(_WholePrograms):
    """Beam search, which returns the finished program with the best mean log-probability."""

    def run(self) -> Steps[None]:
        feedback = yield from self.opening_feedback()
        start = yield from self.writer.place_of(Prompt(self.context, feedback))
        beams = [(0.0, start)]
        finished: list[tuple[float, Place]] = []
        for length in itertools.count(1):
            yield from self.writer.learn([place for _, place in beams])
            grown = [
                (score + math.log(max(chance, 1e-30)), self.writer.cache.after(place, token))
                for score, place in beams
                for token, chance in place.choices[:_BEAM_WIDTH]
            ]
            grown = sorted(grown, key=lambda beam: -beam[0])[: _BEAM_WIDTH - len(finished)]
            finished += [(score / length, at) for score, at in grown if self._lines(at)[1]]
            beams = [(score, at) for score, at in grown if not self._lines(at)[1]]
            if not beams or self._reason_to_cut(beams[0][1]):
                break
        best = max(finished or beams, key=lambda beam: beam[0])[1]
        body = reindent("".join(self._lines(best)[0]))
        if best.is_full or not finished:
            self.writer.cuts[body] = self._reason_to_cut(best)
        yield from self.record(body)

    def _reason_to_cut(self, place: Place) -> str:
        if place.is_full or len(place.prefix.tokens) >= self.writer.model.context:
            return CUT_BY_THE_CONTEXT
        return CUT_BY_REPEATING if is_stuck(place) else ""

    def _lines(self, place: Place) -> tuple[list[str], bool]:
        text = place.text.decode(errors="ignore")
        return body_lines(text, self.context.indent, ended=place.is_end)
