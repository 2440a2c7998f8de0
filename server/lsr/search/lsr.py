"""`lsr`, the default: line-level MCTS with self-refine, for a budget of a few dozen rollouts."""

import math
import re

from lsr.core.protocols import Feedback, Prompt
from lsr.search import base
from lsr.search.steps import Steps, result_of
from lsr.search.tokens import ASTRAY
from lsr.search.tree import Node
from lsr.search.untried import Continuation, Deviations
from lsr.search.writer import Rollout
from lsr.source.lines import reindent
from lsr.source.prefix import close_prefix

PARTS = ("reward", "refine", "prune", "merge", "deviate", "names", "edits", "lines", "surprise")
# The default m. At the paper's 3, too many rollouts are sent below lines that lead nowhere.
_CHILDREN = 8
# How much a doubtful likeliest token counts against the deviations that come after it.
_DOUBT = 0.25
# What is left of a rollout's weight when its lines mean the same as another's.
_REPEAT = 0.1
# A line that ends a call, or uses an attribute that may be made up. Others seldom repay a check.
_MAY_FAIL_A_TEST = re.compile(r"\b(return|raise|assert)\b|\.[^\W\d]")


class LineSearch(base.Strategy):
    def set_up(self) -> None:
        self._seen: set[int] = set()
        self._asked: set[Feedback] = set()
        self._refine_at = 0

    def run(self) -> Steps[None]:
        limit = self.limit
        if not self.root.visits:
            yield from self.open_root()
        while True:
            while self.may_start_rollout(limit):
                yield from self.expand(self.select())
            if not self.writer.rollouts and self.pool.untested:
                yield from self.await_verdicts()
                self.refine()
                continue
            if not self.writer.rollouts:
                return
            rollout, line = yield from self.writer.next_line()
            node = self.add_line(rollout, line)
            if not rollout.is_over:
                yield from self.check_line(rollout)
            elif node.pruned and self.pool.best:
                node.backpropagate(None)
                self.rollouts += 1
            elif not node.ends_program:  # Else it is a known program, ended by another token.
                node.ends_program = True
                self.submit(rollout.text, node)
                yield None
            self.refine()
            yield None

    def select(self) -> Node:
        """Descend by UCT, in which writing a new line here competes with the children."""
        node = self.root
        while True:
            scores = {
                child: self.uct(node, child.mean_reward, child.priority, child.visits)
                for child in node.children
                if child.priority
            }
            lines = sum(child.visits > 0 for child in node.children)
            most_lines = (self.parameters.children or _CHILDREN) * (1 + max(0, node.visits - lines))
            if node.untried and (lines < most_lines or not scores):
                new_line = self.uct(node, node.mean_reward, node.untried[-1].priority, lines)
                if new_line >= max(scores.values(), default=-math.inf):
                    return node
            node = max(scores, key=scores.__getitem__)

    def uct(self, parent: Node, mean_reward: float, priority: float, visits: int) -> float:
        bonus = math.sqrt(math.log(2 + parent.visits) / (1 + visits))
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
        is_checked = line and self.uses("names")
        fault = self.judge.insight.fault_in(reindent(rollout.text)) if is_checked else None
        rollout.is_astray = False
        for place in rollout.passed:
            if fault and not rollout.is_astray:  # What deviates after a bad name keeps that name.
                rollout.is_astray = fault.text.encode() in place.text[len(parent.prefix.encode()) :]
                rollout.weight *= ASTRAY if rollout.is_astray else 1
            ways.append(Deviations(place, rollout.feedback, rollout.weight, self.writer.rng))
            rollout.weight *= place.choices[0][1] ** _DOUBT
        rollout.passed.clear()
        parent.keep_open(*ways)
        node = rollout.node = parent.child(line) if line else parent
        if fault and not rollout.is_astray:
            rollout.is_astray, rollout.weight = True, rollout.weight * ASTRAY
        if fault and fault.is_sure:
            node.pruned = fault.reason
        if rollout.feedback and not node.visits:
            node.refined_from = rollout.feedback.failure
        self.grow(1 + len(ways), node)
        return node

    def check_line(self, rollout: Rollout) -> Steps[None]:
        """Set the rollout aside if it only repeats another, or can no longer pass."""
        node = rollout.node
        if self.uses("merge") and self._is_repeat(rollout):
            self.set_aside(rollout, _REPEAT)
            return
        if not (node.visits or node.pruned) and _MAY_FAIL_A_TEST.search(node.line):
            yield from self.prune_if_hopeless(node)
        # The first rollout goes on regardless, so that there is a whole body to show.
        if (node.pruned or rollout.is_astray) and self.pool.best:
            self.set_aside(rollout, 1)
            if not node.visits:
                node.backpropagate(None)
                self.rollouts += 1

    def prune_if_hopeless(self, node: Node) -> Steps[None]:
        if self.uses("prune"):
            node.pruned = yield from result_of(
                lambda: self.judge.prune_reason(reindent(node.prefix))
            )

    def refine(self) -> None:
        """Ask again, with a failing test. The failed body is withheld: a small model copies it."""
        best, tokens = self.pool.best, self.writer.tokens
        if not (best and best.attempt and self.uses("refine")):
            return
        # Reading a prompt is dear, so each waits until the tokens spent have doubled.
        self._refine_at = self._refine_at or 2 * tokens
        if tokens < self._refine_at and (self.root.priority or self.writer.rollouts):
            return
        self._refine_at = 2 * tokens
        failing = (test.statement for test in best.attempt.verdict.failures if test.statement)
        if (feedback := Feedback(None, next(failing, ""))) not in self._asked:
            self._asked.add(feedback)
            self.root.keep_open(Continuation(Prompt(self.context, feedback), feedback, 1))

    def open_root(self) -> Steps[None]:
        self.root.keep_open(Continuation(Prompt(self.context), None, 1))
        yield None

    def may_start_rollout(self, limit: float) -> bool:
        has_room, running = self.writer.has_room(self.rollouts), len(self.writer.rollouts)
        return self.root.priority > 0 and has_room and self.rollouts + running < limit

    def uses(self, part: str) -> bool:
        return part not in self.parameters.without

    def _is_repeat(self, rollout: Rollout) -> bool:
        """Of an earlier prefix from this prompt, but for layout and its variables' names."""
        prefix, next_indent = reindent(rollout.text), rollout.place.text.rpartition(b"\n")[2]
        meaning = self.judge.canonical_key(close_prefix(prefix) or prefix)
        key = hash((rollout.feedback, meaning, next_indent))
        if key in self._seen:
            return True
        if len(self._seen) >= base.LARGEST_TREE:
            self._seen.clear()
        self._seen.add(key)
        return False

    def set_aside(self, rollout: Rollout, factor: float) -> None:
        self.writer.stop(rollout)
        way = Continuation(rollout.place, rollout.feedback, rollout.weight * factor)
        rollout.node.keep_open(way)
