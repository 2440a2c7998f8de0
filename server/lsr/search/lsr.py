"""`lsr`, the default: line-level MCTS with self-refine, for a budget of a few dozen rollouts.

Several rollouts are written at once. `batch.py` does that, so that this file is the algorithm.
"""

import math

from lsr.core.protocols import Feedback, Prompt
from lsr.search.batch import LineBatch
from lsr.search.steps import Steps
from lsr.search.tree import Node
from lsr.search.untried import Continuation, Deviations
from lsr.search.writer import Rollout

# The default m. At the paper's 3, too many rollouts are sent below lines that lead nowhere.
_CHILDREN = 8


class LineSearch(LineBatch):
    def set_up(self) -> None:
        super().set_up()
        self._asked: set[Feedback] = set()
        self._refine_at = 0

    def run(self) -> Steps[None]:
        limit = self.limit
        if not self.root.visits:
            yield from self.open_root()
        while self.has_room(limit) or self.is_under_way:
            while self.has_room(limit):
                node = self.select()
                yield from self.expand(node)
            rollout = yield from self.finish()
            if rollout:
                self.test_and_back_up(rollout.text, rollout.node)
                yield None
            self.refine()
            yield None

    def open_root(self) -> Steps[None]:
        self.root.keep_open(Continuation(Prompt(self.context), None, 1))
        yield None

    def select(self) -> Node:
        """Descend by UCT, in which writing a new line here competes with the children."""
        node = self.root
        while True:
            scores = {
                child: self._uct(node, child.mean_reward, child.priority, child.visits)
                for child in node.children
                if child.priority
            }
            lines = len([child for child in node.children if child.visits])
            if node.untried and (self._may_widen(node, lines) or not scores):
                new_line = self._uct(node, node.mean_reward, node.untried[-1].priority, lines)
                if new_line >= max(scores.values(), default=-math.inf):
                    return node
            node = max(scores, key=scores.__getitem__)

    def expand(self, node: Node) -> Steps[None]:
        """Start the likeliest untried line under the node. The rollout finishes greedily."""
        way = node.untried.pop()
        if isinstance(way, Deviations):
            token, weight = way.take()
            place = self.writer.cache.after(way.place, token)
            node.keep_open(way)
        else:
            node.keep_open()
            weight = way.priority
            if isinstance(way.start, Prompt):
                place = yield from self.writer.place_of(way.start)
            else:
                place = way.start
        indent = self.context.indent
        self.writer.start(
            Rollout(node, place, indent, node.prefix, feedback=way.feedback, weight=weight)
        )

    def refine(self) -> None:
        """Ask again, with a failing test. The failed body is withheld: a small model copies it."""
        best = self.pool.best
        if not (best and best.attempt and self.uses("refine")):
            return
        # Reading a prompt is dear, so each waits until the tokens spent have doubled.
        tokens = self.writer.tokens
        self._refine_at = self._refine_at or 2 * tokens
        if tokens < self._refine_at and (self.root.priority or self.writer.rollouts):
            return
        self._refine_at = 2 * tokens
        failing = (test.statement for test in best.attempt.verdict.failures if test.statement)
        feedback = Feedback(None, next(failing, ""))
        if feedback not in self._asked:
            self._asked.add(feedback)
            self.root.keep_open(Continuation(Prompt(self.context, feedback), feedback, 1))

    def _uct(self, parent: Node, mean_reward: float, priority: float, visits: int) -> float:
        bonus = math.sqrt(math.log(2 + parent.visits) / (1 + visits))
        value = mean_reward if self.uses("reward") else 0.0
        return value + self.parameters.exploration * priority / parent.priority * bonus

    def _may_widen(self, node: Node, lines: int) -> bool:
        """A node has room for m lines, and for m more with each visit that adds none."""
        revisits = max(0, node.visits - lines)
        return lines < (self.parameters.children or _CHILDREN) * (1 + revisits)
