"""The parts of `lsr`, the default: the paper's search, made to fit a budget of a few rollouts."""

import re
from collections import deque
from collections.abc import Iterator

from lsr.core.protocols import Feedback, Line, Request
from lsr.search.base import Rollout
from lsr.search.mcts import TreeSearch
from lsr.search.tree import Node
from lsr.source.lines import body_lines, reindent

PARTS = ("deviate", "refine", "revisit", "cut", "park", "hedge")
# The greedy rollout runs alone, at full speed, for this many lines.
_HEAD_START = 8
_REVISIT_EVERY = 4
# While a body is being fixed, one rollout in this many is free to start afresh.
_AFRESH_EVERY = 4
# A line that ends a call, or uses an attribute that may be made up. Others seldom repay a check.
_MAY_FAIL_A_TEST = re.compile(r"\b(return|raise|assert)\b|\.[^\W\d]")


def _uses(search: TreeSearch, part: str) -> bool:
    return part not in search.parameters.without


class Widening:
    """Greedy first; then keep the batch full, mostly with new programs from the root."""

    def __init__(self) -> None:
        self.repairs: deque[Node] = deque()

    def select(self, search: TreeSearch) -> Node | None:
        if len(search.active) >= search.writer.width:
            return None
        if self.repairs and (
            search.rollouts < len(self.repairs) or search.rollouts % _AFRESH_EVERY
        ):
            self.repairs.rotate(1)
            return self.repairs[0]
        for rollout in search.active.values():
            is_young = rollout.lines < _HEAD_START or not _uses(search, "hedge")
            if rollout.request.mode == "greedy" and is_young:
                return None
        revisits = search.rollouts % _REVISIT_EVERY == 0 and _uses(search, "revisit")
        return _most_promising(search) if revisits else search.root


def _most_promising(search: TreeSearch) -> Node:
    """Descend by UCT among the lines that have earned a reward, stopping at one in m."""
    node = search.root
    while True:
        earners = [c for c in node.children if c.reward and not c.cut and not c.ends_program]
        if not earners or (
            node is not search.root and search.rng.random() < 1 / search.parameters.children
        ):
            return node
        node = max(
            earners, key=lambda child: child.uct(search.rollouts, search.parameters.exploration)
        )


class Restatement:
    """Self-refine that withholds the failed program, which a small model would only copy."""

    def __init__(self) -> None:
        self._feedback: Feedback | None = None
        self._due = 0
        self._is_its_turn = False

    def feedback(self, search: TreeSearch) -> Feedback | None:
        """For the next rollout from the root. It takes turns with the first prompt."""
        if not (search.best and _uses(search, "refine")):
            return None
        # Reading a prompt is dear, so each waits until the tokens spent have doubled.
        self._due = self._due or 2 * search.writer.tokens
        if search.writer.tokens >= self._due:
            self._due, self._is_its_turn = 2 * search.writer.tokens, False
            failing = (test.statement for test in search.best.verdict.failures if test.statement)
            self._feedback = Feedback(None, next(failing, ""))
        self._is_its_turn = not self._is_its_turn
        return self._feedback if self._is_its_turn else None


class CheckedLines:
    """Every line is a node, and is checked as it arrives."""

    def __init__(self) -> None:
        self._restatement = Restatement()
        self._seed_rest: dict[Node, str] = {}

    def seed(self, search: TreeSearch, body: str) -> list[Node]:
        """Put an existing body in the tree. Returns the nodes after which a line may be wrong."""
        text = reindent(body, search.writer.indent)
        lines = body_lines(text, search.writer.indent, ended=True)[0]
        path = [search.root]
        for number, line in enumerate(lines):
            self._seed_rest[path[-1]] = "".join(lines[number + 1 :])
            path.append(_child(search, path[-1], line, check=number < len(lines) - 1))
        path[-1].backpropagate(search.evaluate(text))
        first_cut = next((number for number, node in enumerate(path) if node.cut), len(lines))
        return path[:first_cut]

    def expand(self, search: TreeSearch, node: Node) -> Iterator[None]:
        if search.rollouts == 1 and not self._seed_rest:
            request = Request(mode="greedy")
        else:
            request = Request(
                node.prefix,
                "deviate" if _uses(search, "deviate") else "sample",
                self._restatement.feedback(search) if node is search.root else None,
                may_park=_uses(search, "park"),
            )
        search.launch(node, request)
        yield

    def place(self, search: TreeSearch, line: Line, rollout: Rollout) -> None:
        if not line.text:
            return
        parent = rollout.node
        if rest := self._seed_rest.get(parent):
            # Perhaps only this line of the user's body was wrong.
            parent.backpropagate(search.evaluate(rollout.text + rest))
        check = not line.last and bool(_MAY_FAIL_A_TEST.search(line.text))
        node = rollout.node = _child(search, parent, line.text, check)
        node.ends_program = line.last and not node.children
        if rollout.request.feedback and not node.visits:
            node.refined_from = rollout.request.feedback.failure
        if node.cut and not line.last:
            search.writer.stop(line.stream, retire=True)
            del search.active[line.stream]
            # A search that ends with nothing but cuts must still have an attempt to show.
            node.backpropagate(None if search.best else search.evaluate(rollout.text))


def _child(search: TreeSearch, parent: Node, line: str, check: bool) -> Node:
    node = next((each for each in parent.children if each.line == line), None)
    if node is None:
        node = parent.add(line)
        if check and _uses(search, "cut"):
            node.cut = search.judge.dooms(reindent(node.prefix))
    return node
