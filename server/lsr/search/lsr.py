"""`lsr`, the default: line-level MCTS with self-refine, for a budget of a few dozen rollouts."""

import math
import re

from lsr.core.protocols import Feedback, Prompt
from lsr.search.base import Strategy
from lsr.search.steps import Steps, result_of
from lsr.search.tree import Node
from lsr.search.untried import Continuation, Deviations
from lsr.search.writer import Rollout
from lsr.source.lines import reindent
from lsr.source.prefix import close_prefix

PARTS = ("reward", "refine", "prune", "deviate")
# How much a doubtful likeliest token counts against the deviations that come after it.
_DOUBT = 0.25
# A line that ends a call, or uses an attribute that may be made up. Others seldom repay a check.
_MAY_FAIL_A_TEST = re.compile(r"\b(return|raise|assert)\b|\.[^\W\d]")


class LineSearch(Strategy):
    _refine_at = 0
    _asked: tuple[Feedback, ...] = ()
    seen = frozenset()

    def run(self) -> Steps[None]:
        limit = self.limit
        if not self.root.visits:
            yield from self.open_root()
        while True:
            while self.may_start_rollout(limit):
                yield from self.expand(self.select())
            if not self.writer.rollouts:
                return
            rollout, line = yield from self.writer.next_line()
            node = self.add_line(rollout, line)
            if not rollout.is_over:
                yield from self.prune_if_hopeless(rollout)
            elif not node.ends_program:  # Else it is a known program, ended by another token.
                node.ends_program = True
                candidate = yield from self.evaluate(rollout.text)
                node.backpropagate(candidate)
                self.rollouts += 1
            self.refine()
            yield None

    def select(self) -> Node:
        """Descend by UCT, in which writing a new line here competes with the children."""
        node = self.root
        while True:
            child = max(
                (child for child in node.children if child.priority),
                key=lambda child: self.uct(node, child.mean_reward, child.priority, child.visits),
                default=None,
            )
            if child is None or self.prefers_new_line(node, child):
                return node
            node = child

    def prefers_new_line(self, node: Node, child: Node) -> bool:
        lines = sum(bool(each.visits) for each in node.children)
        if not node.untried or lines >= self.parameters.children * math.sqrt(1 + node.visits):
            return False
        new = self.uct(node, node.mean_reward, node.untried[-1].priority, lines)
        return new >= self.uct(node, child.mean_reward, child.priority, child.visits)

    def uct(self, parent: Node, mean_reward: float, priority: float, visits: int) -> float:
        bonus = (math.log(2 + parent.visits) / (1 + visits)) ** self.k("e", 0.5)
        value = mean_reward if self.uses("reward") else 0.0
        return value + self.parameters.exploration * priority / parent.priority * bonus

    def expand(self, node: Node) -> Steps[None]:
        """Start the likeliest untried line under the node. The rollout finishes greedily."""
        way = node.untried.pop()
        if isinstance(way, Deviations):
            token, weight = way.take()
            place = self.writer.cache.after(way.place, token)
            node.keep_open(way)
        else:
            node.keep_open()
            start, weight = way.start, way.priority
            place = (yield from self.writer.place_of(start)) if isinstance(start, Prompt) else start
        indent = self.context.indent
        self.writer.start(Rollout(node, place, indent, node.prefix, 0, way.feedback, weight))

    def add_line(self, rollout: Rollout, line: str) -> Node:
        """Hang the line in the tree. Its parent keeps the tokens that the rollout passed over."""
        parent, ways = rollout.node, []
        for place in rollout.passed:
            ways.append(Deviations(place, rollout.feedback, rollout.weight, self.writer.rng))
            rollout.weight *= place.choices[0][1] ** self.k("doubt", _DOUBT)
        rollout.passed.clear()
        parent.keep_open(*ways)
        node = rollout.node = parent.child(line) if line else parent
        if rollout.feedback and not node.visits:
            node.refined_from = rollout.feedback.failure
        self.grow(1 + len(ways), node)
        return node

    def prune_if_hopeless(self, rollout: Rollout) -> Steps[None]:
        node, prefix = rollout.node, reindent(rollout.text)
        if self.k("merge", 0):
            closed = close_prefix(prefix) or prefix
            key = (
                rollout.feedback,
                self.judge.canonical_key(closed),
                rollout.place.text[len(rollout.text.encode()) :].rpartition(b"\n")[2],
            )
            if key in self.seen:
                self.writer.stop(rollout)
                node.keep_open(
                    Continuation(
                        rollout.place, rollout.feedback, rollout.weight * self.k("merge", 0)
                    )
                )
                return
            self.seen |= {key}
        if self.uses("prune") and not node.visits and _MAY_FAIL_A_TEST.search(node.line):
            node.pruned = yield from result_of(lambda: self.prune_reason(prefix))
        # The first rollout goes on regardless, so that there is a whole body to show.
        if node.pruned and self.pool.best:
            self.writer.stop(rollout)
            node.keep_open(Continuation(rollout.place, rollout.feedback, rollout.weight))
            node.backpropagate(None)
            self.rollouts += 1

    def prune_reason(self, prefix: str) -> str:
        return self.judge.prune_reason(prefix)

    def refine(self) -> None:
        """Ask again, with a failing test. The failed body is withheld: a small model copies it."""
        best = self.pool.best
        if not (best and best.attempt and self.uses("refine")):
            return
        # Reading a prompt is dear, so each waits until the tokens spent have doubled.
        self._refine_at = self._refine_at or self.k("first", 2) * self.writer.tokens
        if self.writer.tokens < self._refine_at and (self.root.priority or self.writer.rollouts):
            return
        self._refine_at = 2 * self.writer.tokens
        statements = [test.statement for test in best.attempt.verdict.failures if test.statement]
        for feedback in (Feedback(None, each) for each in statements[:1] or [""]):
            if feedback not in self._asked:
                self._asked += (feedback,)
                self.root.keep_open(
                    Continuation(Prompt(self.context, feedback), feedback, self.k("rw", 1))
                )

    def open_root(self) -> Steps[None]:
        self.root.keep_open(Continuation(Prompt(self.context), None, 1))
        yield None

    def may_start_rollout(self, limit: float) -> bool:
        """The first runs alone, at full speed: an easy function needs no other."""
        running = len(self.writer.rollouts)
        if running and not self.rollouts:
            return False
        return self.root.priority > 0 and self.writer.has_room and self.rollouts + running < limit

    def uses(self, part: str) -> bool:
        return part not in self.parameters.without

    def k(self, name, default):
        return next(
            (
                float(x.partition("~")[2])
                for x in self.parameters.without
                if x.startswith(name + "~")
            ),
            default,
        )
