"""A search in the user's words: its label, its diagnostics and its tree."""

import re
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types

from lsr.api import BodyWarning, Mode, Progress, Review, TestResult, TreeNode, Verdict
from lsr.lsp import messages

_MOST_DIAGNOSTICS = 20
_MOST_TESTS = 200
_STALE = " (before your last edit)"


def without_links(message: str) -> str:
    """A notification makes a link of `[text](address)`, and such a link can run a command."""
    return re.sub(r"\]\((?=[a-zA-Z]+:)", "] (", message)


def label(progress: Progress, mode: Mode) -> str:
    """Always says whether the text on show has passed the tests."""
    is_preparing = progress.phase in ("finding tests", "loading model")
    if is_preparing and not progress.best:
        return f"{'not tested yet, ' if progress.draft else ''}{progress.phase}…"
    if mode == "draft":
        return "unverified draft: no tests were run"
    if progress.best is None:
        return "not tested yet"
    summary = progress.best.verdict.summary() + (_STALE if progress.is_stale else "")
    if progress.verified:
        count = len(progress.warnings)
        summary += f", {count} warning{'s' * (count > 1)}" * bool(count)
        is_looking = count and progress.phase in ("searching", "confirming")
        return summary + ", looking further…" * bool(is_looking)
    if progress.phase == "confirming" and not progress.best.verdict.gaps:
        return summary.replace("not confirmed", "confirming with the whole suite…")
    return f"{summary}, {progress.phase}…" if is_preparing else summary


def answer(
    status: messages.Status, message: str, verdict: Verdict, doubts: Sequence[BodyWarning]
) -> messages.Result:
    not_run = [messages.NotRun(id=each.id, reason=each.reason) for each in verdict.not_run]
    result = messages.Result(status=status, message=message, notRun=not_run)
    return {
        **result,
        "passed": verdict.passed,
        "total": verdict.total,
        "warnings": warnings(doubts),
    }


def warnings(found: Sequence[BodyWarning]) -> list[messages.BodyWarning]:
    return [{"kind": each.kind, "line": each.line, "message": each.worded} for each in found]


def examples(review: Review) -> list[messages.Example]:
    return [
        messages.Example(
            call=e.call, outcome=e.outcome, why=e.why, shown=e.shown, others=[*e.others]
        )
        for e in review.examples
    ]


def in_words(review: Review) -> str:
    """Sentences, each after a space, for a client that can show only messages."""
    rows = "; ".join(each.worded for each in review.examples)
    return (
        f" The tests leave open: {rows}. Answer with a code action."
        if rows
        else f" {review.note}".rstrip()
    )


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


def row(node: TreeNode) -> messages.TreeNode:
    return {
        "id": node.id,
        "parent": node.parent,
        "line": node.line,
        "reward": node.attempt.verdict.reward if node.attempt else None,
        "stale": node.attempt is not None and node.is_stale,
        "visits": node.visits,
        "refinedFrom": node.refined_from,
        "cut": node.pruned,
        "best": node.is_best,
        "writing": node.is_being_written,
    }


def details(node: TreeNode) -> messages.NodeDetails:
    attempt = node.attempt
    summary = attempt and attempt.verdict.summary() + (_STALE if node.is_stale else "")
    return {
        "id": node.id,
        "program": attempt.program.body if attempt else node.prefix,
        "summary": summary or node.pruned or "not tested yet",
        "canTake": attempt is not None,
        "tests": [
            {"id": test.id, "outcome": test.outcome, "message": test.message}
            for test in (attempt.verdict.tests[:_MOST_TESTS] if attempt else ())
        ],
    }
