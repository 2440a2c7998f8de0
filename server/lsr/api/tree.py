"""The search tree as plain data."""

from lsr.api.results import TreeNode
from lsr.api.state import State
from lsr.core.errors import LsrError
from lsr.search.pool import Candidate
from lsr.search.tree import Node
from lsr.source.lines import reindent

_MOST_NODES = 1500


def listed(state: State) -> list[TreeNode]:
    if (strategy := state.strategy) is None:
        return []
    nodes, best, is_stale = list(strategy.root.walk()), state.pool.best, state.is_stale
    holders = [node for node in nodes if best and node.candidate is best]
    paths: list[set[Node]] = [set(node.lineage()) for node in holders] or [set()]
    best_path = max(paths, key=len)
    writing = {rollout.node for rollout in list(strategy.writer.rollouts)}

    def described(node: Node) -> TreeNode:
        candidate = best if node in best_path else node.candidate
        return TreeNode(
            node.id,
            node.parent.id if node.parent else None,
            node.line.strip("\n").removeprefix(strategy.context.indent),
            reindent(node.prefix),
            candidate.attempt if candidate else None,
            is_stale or not (candidate and candidate.is_current),
            node.visits,
            node.refined_from,
            "" if is_stale else node.pruned,
            node in best_path,
            node in writing,
        )

    return [described(n) for at, n in enumerate(nodes) if at < _MOST_NODES or n in best_path]


def candidate_at(state: State, number: int) -> Candidate:
    for node in state.strategy.root.walk() if state.strategy else ():
        if node.id == number and node.candidate and node.candidate.attempt:
            return node.candidate
    raise LsrError("That line has no tested program, or is of an earlier search", "choose another")
