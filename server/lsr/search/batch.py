"""Finishing the rollouts of `lsr` together, and hanging each line in the tree as it comes."""

import re

from lsr.search import strategy
from lsr.search.steps import Steps, result_of
from lsr.search.tree import Node
from lsr.search.untried import Continuation, Deviations
from lsr.search.writer import Rollout
from lsr.source.lines import reindent
from lsr.source.prefix import close_prefix

# How much a doubtful likeliest token counts against the deviations that come after it.
_DOUBT = 0.25
# What is left of a rollout's weight when its lines mean the same as another's.
_REPEAT = 0.1
# A line that ends a call, or uses an attribute that may be made up. Others seldom repay a check.
_MAY_FAIL_A_TEST = re.compile(r"\b(return|raise|assert)\b|\.[^\W\d]")


class LineBatch(strategy.Strategy):
    def set_up(self) -> None:
        self._seen: set[int] = set()

    def has_room(self, limit: float) -> bool:
        """Whether another rollout may start now, if there are to be `limit` in all."""
        started = self.rollouts + len(self.writer.rollouts)
        return self.root.priority > 0 and started < limit and self.writer.has_room(self.rollouts)

    @property
    def is_under_way(self) -> bool:
        return bool(self.writer.rollouts or self.pool.untested)

    def finish(self) -> Steps[Rollout | None]:
        """Write until a rollout has one more line. Gives that rollout if it is a new program."""
        if not self.writer.rollouts:
            yield from self.await_verdicts()
            return None
        rollout, line = yield from self.writer.next_line()
        node = self._add_line(rollout, line)
        if not rollout.is_over:
            yield from self.check_line(rollout)
            return None
        if node.pruned and self.pool.best:
            self._count_as_failed(node)
            return None
        if node.ends_program:  # A known program, ended by another token.
            return None
        node.ends_program = True
        return rollout

    def check_line(self, rollout: Rollout) -> Steps[None]:
        """Set the rollout aside if it only repeats another, or can no longer pass."""
        node = rollout.node
        if self.uses("merge") and self._is_repeat(rollout):
            self.set_aside(rollout, _REPEAT)
            return
        if not (node.visits or node.pruned) and _MAY_FAIL_A_TEST.search(node.line):
            yield from self.prune_if_hopeless(node)
        # The first rollout goes on regardless, so that there is a whole body to show.
        if node.pruned and self.pool.best:
            self.set_aside(rollout, 1)
            if not node.visits:
                self._count_as_failed(node)

    def prune_if_hopeless(self, node: Node) -> Steps[None]:
        if self.uses("prune"):
            prefix = reindent(node.prefix)
            node.pruned = yield from result_of(lambda: self.judge.prune_reason(prefix))

    def set_aside(self, rollout: Rollout, factor: float) -> None:
        """It leaves the batch, and may be taken up again with this share of its weight."""
        self.writer.stop(rollout)
        way = Continuation(rollout.place, rollout.feedback, rollout.weight * factor)
        rollout.node.keep_open(way)

    def _add_line(self, rollout: Rollout, line: str) -> Node:
        """Its parent keeps the tokens that the rollout passed over, as ways to other lines."""
        parent = rollout.node
        ways = []
        for place in rollout.passed:
            ways.append(Deviations(place, rollout.feedback, rollout.weight, self.writer.rng))
            _, likeliest_chance = place.choices[0]
            rollout.weight *= likeliest_chance**_DOUBT
        rollout.passed.clear()
        parent.keep_open(*ways)
        node = parent.child(line) if line else parent
        rollout.node = node
        if rollout.feedback and not node.visits:
            node.refined_from = rollout.feedback.failure
        self.grow(1 + len(ways), node)
        return node

    def _count_as_failed(self, node: Node) -> None:
        node.backpropagate(None)
        self.rollouts += 1

    def _is_repeat(self, rollout: Rollout) -> bool:
        """Of an earlier prefix from this prompt, but for layout and its variables' names."""
        prefix = reindent(rollout.text)
        next_indent = rollout.place.text.rpartition(b"\n")[2]
        meaning = self.judge.canonical_key(close_prefix(prefix) or prefix)
        key = hash((rollout.feedback, meaning, next_indent))
        if key in self._seen:
            return True
        if len(self._seen) >= strategy.LARGEST_TREE:
            self._seen.clear()
        self._seen.add(key)
        return False
