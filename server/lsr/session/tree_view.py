"""The search tree as plain data."""

from lsr.core.errors import LsrError
from lsr.search.pool import Candidate
from lsr.search.tree import Node
from lsr.session.results import TreeNode
from lsr.session.session import Session
from lsr.source.lines import reindent

_MOST_NODES = 1500


def listed(session: Session) -> list[TreeNode]:
    if (strategy := session.trees.strategy) is None:
        return []
    nodes = list(strategy.root.walk())
    best = session.pool.best
    is_stale = session.tracker.is_stale
    holders = [node for node in nodes if best and node.candidate is best]
    paths: list[set[Node]] = [set(node.lineage()) for node in holders] or [set()]
    best_path = max(paths, key=len)
    writing = {rollout.node for rollout in list(strategy.writer.rollouts)}

    def described(node: Node) -> TreeNode:
        candidate = best if node in best_path else node.candidate
        return TreeNode(
            id=node.id,
            parent=node.parent.id if node.parent else None,
            line=node.line.strip("\n").removeprefix(strategy.context.indent),
            prefix=reindent(node.prefix),
            attempt=candidate.attempt if candidate else None,
            is_stale=is_stale or not (candidate and candidate.is_current),
            visits=node.visits,
            refined_from=node.refined_from,
            pruned="" if is_stale else node.pruned,
            is_best=node in best_path,
            is_being_written=node in writing,
        )

    further = [node for node in nodes[_MOST_NODES:] if node in best_path]
    return [described(node) for node in nodes[:_MOST_NODES] + further]


def candidate_at(session: Session, number: int) -> Candidate:
    strategy = session.trees.strategy
    nodes = list(strategy.root.walk()) if strategy else []
    for node in nodes:
        if node.id == number and node.candidate and node.candidate.attempt:
            return node.candidate
    raise LsrError("That line has no tested program, or is of an earlier search", "choose another")
