"""The parts of the tree searches in the paper: LSR-MCTS, L-MCTS, TSR-MCTS and PG-TD."""

from collections.abc import Iterator

from lsr.core.protocols import Line, Request
from lsr.search.base import Rollout
from lsr.search.mcts import TreeSearch
from lsr.search.tree import Node


class UctSelection:
    """One rollout at a time, down to a leaf by the highest UCT."""

    def select(self, search: TreeSearch) -> Node | None:
        if search.active:
            return None
        node = search.root
        while node.children:
            exploration = search.parameters.exploration
            node = max(node.children, key=lambda child: child.uct(search.rollouts, exploration))
        return node


class LineExpansion:
    """m samples. The first line of each is a child, and the rest is its supplement."""

    def expand(self, search: TreeSearch, node: Node) -> Iterator[None]:
        for _ in range(search.parameters.children):
            search.launch(node, Request(node.prefix))
        yield

    def place(self, search: TreeSearch, line: Line, rollout: Rollout) -> None:
        if rollout.lines == 1 and line.text:
            rollout.node = rollout.node.add(line.text)
            rollout.node.refined_from = (
                rollout.request.feedback.failure if rollout.request.feedback else ""
            )
        if line.last:
            rollout.node.supplement = rollout.text[len(rollout.node.prefix) :]
            rollout.node.ends_program = (
                not rollout.node.supplement and rollout.node is not search.root
            )


class TokenExpansion(LineExpansion):
    """The m likeliest tokens are the children, and each is completed greedily."""

    def __init__(self, weigh_by_probability: bool) -> None:
        self._weigh = weigh_by_probability

    def expand(self, search: TreeSearch, node: Node) -> Iterator[None]:
        while (
            found := search.writer.alternatives([node.prefix], search.parameters.children)
        ) is None:
            yield
        node.ends_program = not found[0]
        for branch in found[0]:
            child = node.add("" if branch.last else branch.text)
            child.prior = branch.probability if self._weigh else 1.0
            child.ends_program = branch.last
            if not branch.last:
                search.launch(child, Request(child.prefix, "greedy"))

    def place(self, search: TreeSearch, line: Line, rollout: Rollout) -> None:
        if rollout.request.feedback:
            super().place(search, line, rollout)
        elif line.last:
            rollout.node.supplement = rollout.text[len(rollout.node.prefix) :]


class ThresholdRefinement:
    """Refine a new node that scores below the threshold, and the last node of a path."""

    def choose(self, search: TreeSearch, node: Node, rollout: Rollout | None) -> Node | None:
        if rollout and rollout.request.feedback:
            return None
        return node if node.ends_program or node.reward < search.parameters.threshold else None
