"""The tree search that all five tree strategies share: the paper's Algorithm 1."""

import random
from collections.abc import Iterator
from typing import Protocol

from lsr.core.protocols import Judge, Line, Request, Writer
from lsr.search.base import Parameters, Rollout, Search, feedback_on
from lsr.search.tree import Node


class Selection(Protocol):
    def select(self, search: "TreeSearch") -> Node | None:
        """The node to expand now, or None to let the running rollouts go on."""


class Expansion(Protocol):
    def expand(self, search: "TreeSearch", node: Node) -> Iterator[None]:
        """Launch the rollouts that give the node its children."""

    def place(self, search: "TreeSearch", line: Line, rollout: Rollout) -> None:
        """Put a rollout's new line in the tree."""


class Refinement(Protocol):
    def choose(self, search: "TreeSearch", node: Node, rollout: Rollout | None) -> Node | None:
        """The node to rewrite, now that the program ending at `node` has failed; or None."""


class TreeSearch(Search):
    def __init__(
        self,
        writer: Writer,
        judge: Judge,
        parameters: Parameters,
        rng: random.Random,
        parts: tuple[Selection, Expansion, Refinement | None],
    ) -> None:
        super().__init__(writer, judge, parameters, rng)
        self.selection, self.expansion, self.refinement = parts

    def run(self) -> Iterator[None]:
        limit = self.rollouts + (self.parameters.rollouts or float("inf"))
        while self.active or self.rollouts < limit:
            if self.rollouts < limit and (node := self.selection.select(self)):
                self.rollouts += 1
                if node.ends_program:
                    self._score(node, None)
                else:
                    yield from self.expansion.expand(self, node)
            else:
                for line, rollout in self.arrivals():
                    self.expansion.place(self, line, rollout)
                    if line.last and not line.parked:
                        self._score(rollout.node, rollout)
            yield

    def _score(self, node: Node, rollout: Rollout | None) -> None:
        text = rollout.text if rollout else node.prefix
        attempt = self.evaluate(text)
        node.backpropagate(attempt)
        if self.refinement and not self.solved:
            target = self.refinement.choose(self, node, rollout)
            if target and target.parent:
                # The refined node keeps the context, and hangs beside the one that it rewrites.
                self.launch(
                    target.parent, Request(target.context, "sample", feedback_on(text, attempt))
                )
