"""What the server tells a client about a search: labels, diagnostics and the tree."""

from pathlib import Path
from typing import Any

from lsprotocol import types

from lsr.actions.generate import Mode, Progress
from lsr.core.verdict import Attempt, TestResult, Verdict
from lsr.search.base import Search
from lsr.search.tree import Node

_MOST_DIAGNOSTICS = 20
_MOST_NODES = 1500


def label(progress: Progress, mode: Mode, is_current: bool) -> str:
    """Always says whether the text on show has passed the tests."""
    if progress.phase in ("finding tests", "loading model"):
        return f"{'not tested yet, ' if progress.draft else ''}{progress.phase}…"
    if mode == "draft":
        return "unverified draft: no tests were run"
    if progress.best is None:
        return "not tested yet"
    return progress.best.verdict.summary() + ("" if is_current else " (before your last edit)")


def _failure_text(test: TestResult) -> str:
    values = f"expected {test.expected}, got {test.actual}" if test.actual else test.message
    return f"{test.id.partition('::')[2] or test.id}: {values}"


def diagnostics(verdict: Verdict, where: types.Range, subject: str) -> list[types.Diagnostic]:
    found = []
    for test in verdict.failures[:_MOST_DIAGNOSTICS]:
        diagnostic = types.Diagnostic(
            where,
            f"{subject} fails {_failure_text(test)}",
            types.DiagnosticSeverity.Warning,
            source="LSR",
        )
        if test.path:
            start = types.Position(max(test.line - 1, 0), 0)
            location = types.Location(Path(test.path).as_uri(), types.Range(start, start))
            diagnostic.related_information = [
                types.DiagnosticRelatedInformation(location, test.statement or test.id)
            ]
        found.append(diagnostic)
    return found


def tree(search: Search) -> list[dict[str, Any]]:
    best = {
        id(each)
        for node in search.root.walk()
        if _holds(node, search.best)
        for each in node.lineage()
    }
    writing = {id(rollout.node) for rollout in list(search.active.values())}
    nodes = [
        node
        for number, node in enumerate(search.root.walk())
        if number < _MOST_NODES or id(node) in best
    ]
    return [
        {
            "id": node.id,
            "parent": node.parent and node.parent.id,
            "line": node.line.strip("\n").removeprefix(search.writer.indent),
            "reward": node.reward if node.attempt else None,
            "visits": node.visits,
            "refinedFrom": node.refined_from,
            "cut": node.cut,
            "best": id(node) in best,
            "writing": id(node) in writing,
        }
        for node in nodes
    ]


def _holds(node: Node, attempt: Attempt | None) -> bool:
    return attempt is not None and node.attempt is attempt


def node_details(node: Node, body: str) -> dict[str, Any]:
    tests = node.attempt.verdict.tests if node.attempt else ()
    return {
        "id": node.id,
        "program": body,
        "summary": node.attempt.verdict.summary() if node.attempt else node.cut or "not tested yet",
        "canTake": node.attempt is not None,
        "tests": [
            {"id": test.id, "outcome": test.outcome, "message": test.message}
            for test in tests[:200]
        ],
    }
