"""The paper's tree searches: LSR-MCTS and L-MCTS over lines, TSR-MCTS and PG-TD over tokens."""

import itertools
import math

from lsr.core.protocols import Prompt
from lsr.search.rollout import Rollout
from lsr.search.steps import Steps
from lsr.search.strategy import Strategy
from lsr.search.tree import Node
from lsr.source.lines import body_lines

_CHILDREN = 3
_ROLLOUTS = 100


class LsrMcts(Strategy):
    needs_exact_rewards = True
    can_chat = False
    refines = True

    def run(self) -> Steps[None]:
        """Algorithm 1. The m programs are written at once, and each is scored as it ends."""
        temperature = self.parameters.temperature
        threshold = self.parameters.threshold
        for _ in range(self.parameters.rollouts or _ROLLOUTS):
            self.rollouts += 1
            # Selection
            node = self.root
            while visited := [child for child in node.children if child.visits]:
                node = max(visited, key=self.uct)
            # Expansion
            refinements = []
            if node.ends_program:
                node.backpropagate(node.candidate)
                refinements += yield from self.refine(node, temperature)
            else:
                yield from self.expand(node, temperature)
            while self.writer.rollouts:
                rollout = yield from self.next_program()
                child = self.node_for(rollout)
                # Evaluation
                candidate = yield from self.evaluate(rollout.program)
                # Backpropagation
                child.backpropagate(candidate)
                # Self-refine, of a node that scores low or ends its path
                if rollout in refinements:
                    child.refined_from = rollout.feedback.failure if rollout.feedback else ""
                elif candidate.reward < threshold or child.ends_program:
                    refinements += yield from self.refine(child, temperature)
            yield None

    def uct(self, node: Node) -> float:
        bonus = math.sqrt(math.log(self.rollouts) / node.visits)
        return node.mean_reward + self.parameters.exploration * node.probability * bonus

    def expand(self, node: Node, temperature: float) -> Steps[None]:
        for _ in range(self.parameters.children or _CHILDREN):
            yield from self.start(node, temperature)

    def refine(self, node: Node, temperature: float) -> Steps[list[Rollout]]:
        """The refined node keeps the context, and hangs beside the one that it rewrites."""
        if not (self.refines and node.parent and node.candidate) or self.pool.is_solved:
            return []
        yield from self.start(node.parent, temperature, self.feedback_on(node.candidate))
        return self.writer.rollouts[-1:]

    def node_for(self, rollout: Rollout) -> Node:
        """The first line that it wrote is the node's, and the rest is the supplement."""
        start = len(rollout.node.prefix)
        lines = body_lines(rollout.text, self.context.indent)[0]
        ends = [end for end in itertools.accumulate(map(len, lines)) if end > start]
        child = rollout.node.add(rollout.text[start : min(ends, default=start)])
        child.ends_program = len(ends) <= 1
        return child


class LMcts(LsrMcts):
    refines = False


class TsrMcts(LsrMcts):
    """The m likeliest tokens are the children, and each is completed greedily."""

    weighs_by_probability = False

    def expand(self, node: Node, temperature: float) -> Steps[None]:
        feedback = yield from self.opening_feedback()
        place = node.place
        if place is None:
            place = yield from self.writer.place_of(Prompt(self.context, feedback, node.prefix))
        yield from self.writer.learn([place])
        for token, probability in place.choices[: self.parameters.children or _CHILDREN]:
            after = self.writer.cache.after(place, token)
            text = after.text.decode(errors="ignore")
            child = node.add(text[len(node.prefix) :])
            child.place = after
            child.probability = probability if self.weighs_by_probability else 1.0
            child.ends_program = after.is_end or body_lines(text, self.context.indent)[1]
            self.writer.start(Rollout(child, after, self.context.indent))

    def node_for(self, rollout: Rollout) -> Node:
        return super().node_for(rollout) if rollout.feedback else rollout.node


class PgTd(TsrMcts):
    refines = False
    weighs_by_probability = True
