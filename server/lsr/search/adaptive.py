"""The parts of `lsr`, the default: the paper's search, made to fit a budget of a few rollouts."""

from collections import deque
from collections.abc import Iterator

from lsr.core.protocols import Decoding, Line, Request
from lsr.search.base import Rollout
from lsr.search.mcts import TreeSearch
from lsr.search.tree import Node
from lsr.source.lines import body_lines, reindent

PARTS = ("cut", "merge", "distinct", "deviate", "revisit", "refine", "loops", "hedge")
# The greedy rollout runs alone, at full speed, for this many lines.
_HEAD_START = 8
_REVISIT_EVERY = 4
_REFINE_EVERY = 8
_MOST_REPEATS = 2


def _uses(search: TreeSearch, part: str) -> bool:
    return part not in search.parameters.without


def _decoding(search: TreeSearch) -> Decoding:
    if not _uses(search, "distinct"):
        return "sample"
    return "deviate" if _uses(search, "deviate") else "distinct"


class Widening:
    """Greedy first; then keep the batch full, mostly with new programs from the root."""

    def __init__(self) -> None:
        self.repairs: deque[Node] = deque()

    def select(self, search: TreeSearch) -> Node | None:
        if len(search.active) >= search.writer.width:
            return None
        if self.repairs and (search.rollouts < len(self.repairs) or search.rollouts % 4):
            self.repairs.rotate(1)
            return self.repairs[0]
        for rollout in search.active.values():
            is_young = rollout.lines < _HEAD_START or not _uses(search, "hedge")
            if rollout.request.mode == "greedy" and is_young:
                return None
        revisits = search.rollouts % _REVISIT_EVERY == 0 and _uses(search, "revisit")
        return _most_promising(search) if revisits else search.root


def _most_promising(search: TreeSearch) -> Node:
    """Descend by UCT among the lines that have earned a reward; any of them may be widened."""
    node = search.root
    while True:
        earners = [c for c in node.children if c.reward and not c.cut and not c.ends_program]
        # A node that has been tried m ways is as likely to be widened as passed through.
        if not earners or (
            node is not search.root and search.rng.random() < 1 / search.parameters.children
        ):
            return node
        node = max(
            earners, key=lambda child: child.uct(search.rollouts, search.parameters.exploration)
        )


class CheckedLines:
    """Every line is a node, and is checked as it arrives."""

    def __init__(self) -> None:
        self._by_meaning: dict[tuple[int, str], Node] = {}
        self._seed_rest: dict[Node, str] = {}

    def seed(self, search: TreeSearch, body: str) -> list[Node]:
        """Put an existing body in the tree. Returns the nodes after which a line may be wrong."""
        text = reindent(body, search.writer.indent)
        lines = body_lines(text, search.writer.indent, ended=True)[0]
        path = [search.root]
        for number, line in enumerate(lines):
            self._seed_rest[path[-1]] = "".join(lines[number + 1 :])
            path.append(self._child(search, path[-1], line, check=number < len(lines) - 1))
        path[-1].backpropagate(search.evaluate(text))
        first_cut = next((number for number, node in enumerate(path) if node.cut), len(lines))
        return path[:first_cut]

    def expand(self, search: TreeSearch, node: Node) -> Iterator[None]:
        is_first = search.rollouts == 1 and not self._seed_rest
        search.launch(node, Request(node.prefix, "greedy" if is_first else _decoding(search)))
        yield

    def place(self, search: TreeSearch, line: Line, rollout: Rollout) -> None:
        if not line.text:
            return
        parent = rollout.node
        if rest := self._seed_rest.get(parent):
            # Perhaps only this line of the user's body was wrong.
            parent.backpropagate(search.evaluate(rollout.text + rest))
        node = rollout.node = self._child(search, parent, line.text, check=not line.last)
        node.ends_program = line.last and not node.children
        if rollout.request.feedback and not node.visits:
            node.refined_from = rollout.request.feedback.failure
        is_respelled = node.line != line.text
        if line.last or not (node.cut or is_respelled):
            return
        search.writer.stop(line.stream, retire=True)
        del search.active[line.stream]
        if node.cut:
            # A search that ends with nothing but cuts must still have an attempt to show.
            node.backpropagate(None if search.best else search.evaluate(rollout.text))
        else:
            # The same line in other words: go on from the spelling whose sequels are known.
            search.launch(node, Request(node.prefix, _decoding(search)))

    def _child(self, search: TreeSearch, parent: Node, line: str, check: bool) -> Node:
        prefix = reindent(parent.prefix + line)
        key = parent.id, search.judge.meaning(prefix) if _uses(search, "merge") else line
        if key not in self._by_meaning:
            node = self._by_meaning[key] = parent.add(line)
            repeats = sum(each.line == line for each in parent.lineage())
            if repeats >= _MOST_REPEATS and len(line.strip()) > 20 and _uses(search, "loops"):
                node.cut = "The model is repeating itself."
            elif check and _uses(search, "cut"):
                node.cut = search.judge.dooms(prefix)
        return self._by_meaning[key]


class CrashRefinement:
    """A small model mends a crash that it is told of, but only repeats a wrong answer."""

    def __init__(self) -> None:
        self._last = -_REFINE_EVERY

    def choose(self, search: TreeSearch, node: Node, rollout: Rollout | None) -> Node | None:
        failures = node.attempt.verdict.failures if node.attempt else []
        crashed = (
            bool(failures and failures[0].raised) and node.reward < search.parameters.threshold
        )
        if (
            not crashed
            or search.rollouts < self._last + _REFINE_EVERY
            or not _uses(search, "refine")
        ):
            return None
        self._last = search.rollouts
        return next((each for each in node.lineage() if each.parent is search.root), None)
