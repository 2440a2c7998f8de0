"""The strategies without a tree search. Their programs still go in the tree, to be shown."""

import itertools
import math
from collections.abc import Iterator

from lsr.core.protocols import Request
from lsr.search.base import Search, feedback_on
from lsr.source.lines import body_lines

_BEAM_WIDTH = 4
_LONGEST_BEAM = 320


class _WholePrograms(Search):
    _latest = ""

    def _collect(self) -> None:
        for line, rollout in self.arrivals():
            if line.last:
                self._record(rollout.text)

    def _record(self, text: str) -> None:
        self._latest = text
        self.rollouts += 1
        node = self.root.add(text)
        node.ends_program = True
        node.backpropagate(self.evaluate(text))

    def _write_one(self, request: Request) -> Iterator[None]:
        self.launch(self.root, request)
        while self.active:
            self._collect()
            yield

    def _may_go_on(self) -> bool:
        return self.rollouts + len(self.active) < (self.parameters.rollouts or math.inf)


class Greedy(_WholePrograms):
    def run(self) -> Iterator[None]:
        yield from self._write_one(Request(mode="greedy"))


class TopP(_WholePrograms):
    def run(self) -> Iterator[None]:
        yield from self._write_one(Request())


class BestOfN(_WholePrograms):
    """Greedy first, then independent samples, batched, until one passes."""

    def run(self) -> Iterator[None]:
        if not self.rollouts:
            yield from self._write_one(Request(mode="greedy"))
        while self.active or self._may_go_on():
            while len(self.active) < self.writer.width and self._may_go_on():
                self.launch(self.root, Request())
            self._collect()
            yield


class Reflexion(_WholePrograms):
    """Write, test, and write again with the last attempt and its failure in the prompt."""

    def run(self) -> Iterator[None]:
        if not self.rollouts:
            yield from self._write_one(Request(mode="greedy"))
        while self._may_go_on():
            feedback = feedback_on(self._latest, self.evaluate(self._latest))
            yield from self._write_one(Request(feedback=feedback))


class Beam(_WholePrograms):
    """Beam search, which returns the finished program with the best mean log-probability."""

    def run(self) -> Iterator[None]:
        beams = [(0.0, "")]
        finished: list[tuple[float, str]] = []
        for length in itertools.count(1):
            contexts = [text for _, text in beams]
            while (found := self.writer.alternatives(contexts, _BEAM_WIDTH)) is None:
                yield
            grown = [
                (score + math.log(branch.probability), text + branch.text, branch.last)
                for (score, text), branches in zip(beams, found, strict=True)
                for branch in branches
            ]
            grown = sorted(grown, reverse=True)[: _BEAM_WIDTH - len(finished)]
            finished += [(score / length, text) for score, text, last in grown if last]
            beams = [(score, text) for score, text, last in grown if not last]
            if not beams or length == _LONGEST_BEAM:
                break
        text = max(finished or beams or [(0.0, "")])[1]
        self._record("".join(body_lines(text, self.writer.indent, ended=True)[0]))
        yield
