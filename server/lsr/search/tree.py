"""The search tree. A node is a context, a line and a supplement: together, a whole program."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from lsr.core.verdict import Attempt

_ids = itertools.count()


@dataclass(eq=False)
class Node:
    parent: "Node | None" = None
    line: str = ""
    supplement: str = ""
    # The best program that was finished through this node.
    attempt: Attempt | None = None
    children: list["Node"] = field(default_factory=list)
    visits: int = 0
    total_reward: float = 0.0
    prior: float = 1.0
    # Set on a node that self-refine wrote: the failure that it was told about.
    refined_from: str = ""
    # Set on a node from which no passing program can follow: the reason.
    cut: str = ""
    ends_program: bool = False
    id: int = field(default_factory=lambda: next(_ids))

    @property
    def context(self) -> str:
        return self.parent.prefix if self.parent else ""

    @property
    def prefix(self) -> str:
        return "".join(node.line for node in reversed(list(self.lineage())))

    @property
    def reward(self) -> float:
        return self.attempt.verdict.reward if self.attempt else 0.0

    def add(self, line: str) -> "Node":
        self.children.append(Node(self, line))
        return self.children[-1]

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
            yield (node := pending.pop())
            pending += reversed(node.children)

    def uct(self, rollouts: int, exploration: float) -> float:
        if not self.visits:
            return math.inf
        bonus = math.sqrt(math.log(max(rollouts, 1)) / self.visits)
        return self.total_reward / self.visits + exploration * self.prior * bonus

    def backpropagate(self, attempt: Attempt | None) -> None:
        """Count one rollout here and in every ancestor. A cut rollout has no attempt."""
        reward = attempt.verdict.reward if attempt else 0.0
        below = self.supplement
        for node in self.lineage():
            node.visits += 1
            node.total_reward += reward
            if attempt and (node.attempt is None or reward > node.reward):
                node.attempt, node.supplement = attempt, below
            below = node.line + below
