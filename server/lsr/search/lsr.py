"""`lsr`, the default: line-level MCTS with self-refine, for a budget of a few dozen rollouts.

Several rollouts are written at once. `batch.py` does that, so that this file is the algorithm.
"""

import math

from lsr.core.protocols import Feedback, Prompt
from lsr.search.batch import LineBatch
from lsr.search.feedback import failures, reminder
from lsr.search.pool import Candidate
from lsr.search.rewriting import openings
from lsr.search.steps import Steps, result_of
from lsr.search.tree import Node
from lsr.search.untried import Continuation

# The default m. At the paper's 3, too many rollouts are sent below lines that lead nowhere.
_CHILDREN = 8


class LineSearch(LineBatch):
    def run(self) -> Steps[None]:
        limit = self.limit
        self.forget_ended_rewrites()
        if not self.root.visits:
            yield from self.open_root()
        while True:
            if near_miss := self.near_miss_to_refine(limit):
                yield from self.refine(near_miss)
            self.remind()
            while self.has_room(limit):
                yield from self.expand(self.select())
            if not (self.is_under_way or self.near_miss_to_refine(limit)):
                return
            for program, end in (yield from self.finish()):
                self.test_and_back_up(program, end)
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

    def refine(self, near_miss: Candidate) -> Steps[None]:
        """Show the model the body and its failures, and start where it would not copy the body."""
        attempt = near_miss.attempt
        assert attempt
        path = self.path_of(near_miss.body)
        written = path[-1].prefix
        turn = self.choice.note_a_refinement(near_miss)
        feedback = Feedback(written, failures(attempt.verdict, self.context.name, turn))
        suspicion = yield from result_of(lambda: self.judge.insight.suspicion(attempt))
        readings = yield from self.writer.read(Prompt(self.context, feedback, written))
        yield from self.rewrite(near_miss, path, feedback, openings(written, readings, suspicion))

    def remind(self) -> None:
        """Now and then, open the root anew with the best body's failing cases, and no body."""
        best = self.pool.best
        if not (best and best.attempt and self.uses("refine")):
            return
        if self.choice.is_time_to_remind() or not (self.root.priority or self.writer.rollouts):
            cases = reminder(best.attempt.verdict, self.context.name, len(self.reminders))
            feedback = Feedback(None, cases)
            if cases and feedback not in self.reminders:
                self.reminders.add(feedback)
                self.root.keep_open(Continuation(Prompt(self.context, feedback), feedback, 1))

    def _uct(self, parent: Node, mean_reward: float, priority: float, visits: int) -> float:
        bonus = math.sqrt(math.log(2 + parent.visits) / (1 + visits))
        value = mean_reward if self.uses("reward") else 0.0
        return value + self.parameters.exploration * priority / parent.priority * bonus

    def _may_widen(self, node: Node, lines: int) -> bool:
        """A node has room for m lines, and for m more with each visit that adds none."""
        revisits = max(0, node.visits - lines)
        return lines < (self.parameters.children or _CHILDREN) * (1 + revisits)
