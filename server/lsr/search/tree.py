"""The search tree. A node is a context, a line and a supplement: together, a whole program."""

import bisect
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from lsr.search.pool import Candidate
from lsr.search.tokens import Place
from lsr.search.untried import Untried

_ids = itertools.count()


@dataclass(eq=False, slots=True)
class Node:
    parent: "Node | None" = None
    line: str = ""
    # The best program that was finished through this node: context, line and supplement.
    candidate: Candidate | None = None
    children: list["Node"] = field(default_factory=list)
    visits: int = 0
    total_reward: float = 0.0
    # The ways to a next line that are still open, the best last.
    untried: list[Untried] = field(default_factory=list)
    # The highest priority among those here and below; 0 when there is nothing left to try.
    priority: float = 0.0
    # Set on a node that self-refine wrote: the failure that it was told about.
    refined_from: str = ""
    # Set on a node from which no passing program can follow: the reason.
    pruned: str = ""
    ends_program: bool = False
    # For the strategies whose nodes are tokens: where this one ends, and its probability.
    place: Place | None = None
    probability: float = 1.0
    id: int = field(default_factory=lambda: next(_ids))

    @property
    def context(self) -> str:
        return self.parent.prefix if self.parent else ""

    @property
    def prefix(self) -> str:
        return "".join(node.line for node in reversed(list(self.lineage())))

    @property
    def reward(self) -> float:
        return self.candidate.reward if self.candidate else 0.0

    @property
    def mean_reward(self) -> float:
        return self.total_reward / self.visits if self.visits else 0.0

    def add(self, line: str) -> "Node":
        self.children.append(Node(self, line))
        return self.children[-1]

    def child(self, line: str) -> "Node":
        """The child with this line, which is added if there is none."""
        return next((each for each in self.children if each.line == line), None) or self.add(line)

    def lineage(self) -> Iterator["Node"]:
        """This node, then its ancestors up to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def backpropagate(self, candidate: Candidate | None) -> None:
        """Count one rollout here and in every ancestor. A pruned rollout has no candidate."""
        for node in self.lineage():
            node.visits += 1
            node.total_reward += candidate.reward if candidate else 0.0
            node.consider(candidate)

    def consider(self, candidate: Candidate | None) -> None:
        if candidate and (self.candidate is None or candidate.reward > self.reward):
            self.candidate = candidate

    def keep_open(self, *ways: Untried) -> None:
        for way in ways:
            if way.priority:
                bisect.insort(self.untried, way, key=lambda each: each.priority)
        for node in self.lineage():
            node._update_priority()

    def rescore(self) -> None:
        """Bring the whole subtree in line with new verdicts and lifted prunes."""
        for node in reversed(list(self.walk())):
            for child in node.children:
                node.consider(child.candidate)
            node.total_reward = node.reward * node.visits
            node._update_priority()

    def trim(self, size: int, keep: Collection["Node"]) -> None:
        """Keep only the `size` best untried places, the lines that lead to them, and `keep`."""
        nodes = list(self.walk())
        ways = [way for node in nodes for way in node.untried]
        best = set(sorted(ways, key=lambda way: -way.priority)[:size])
        for node in reversed(nodes):
            node.untried = [way for way in node.untried if way in best]
            node.children = [
                child for child in node.children if child.untried or child.children or child in keep
            ]
            node._update_priority()

    def _update_priority(self) -> None:
        own = self.untried[-1].priority if self.untried else 0.0
        below = (child.priority for child in self.children)
        self.priority = 0.0 if self.pruned else max([own, *below])
