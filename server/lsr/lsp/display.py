"""A search in the user's words: its label, its diagnostics and its tree."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lsprotocol import types

from lsr.api import (
    BodyWarning,
    Example,
    FunctionState,
    Mode,
    Progress,
    Review,
    TestResult,
    TreeNode,
    Verdict,
)
from lsr.lsp.messages import (
    CommandResult,
    CommandStatus,
    ExampleItem,
    NodeDetails,
    NotRunItem,
    QuestionItem,
    TestOutcome,
    TreeRow,
    WarningItem,
)

_MOST_DIAGNOSTICS = 20
_MOST_TESTS = 200
_WITHOUT_A_VERDICT = {
    "waiting": "waits for its turn",
    "searching": "searching…",
    "testing": "testing…",
    "stale": "not tested yet",
}


def without_links(message: str) -> str:
    """A notification makes a link of `[text](address)`, and such a link can run a command."""
    return re.sub(r"\]\((?=[a-zA-Z]+:)", "] (", message)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def label(progress: Progress, mode: Mode) -> str:
    """Always says whether the text on show has passed the tests."""
    phase = progress.phase
    best = progress.best
    is_preparing = phase in ("finding tests", "loading model")
    if is_preparing and best is None:
        return f"not tested yet, {phase}…" if progress.draft else f"{phase}…"
    if mode == "draft":
        return "unverified draft: no tests were run"
    if best is None:
        return "not tested yet"
    summary = _summary(best.verdict, is_stale=progress.is_stale)
    if progress.has_new_answers:
        summary = f"{best.verdict.summary()} (before your answer)"
    if progress.verified:
        return summary + _about_warnings(progress)
    if phase == "confirming" and not best.verdict.gaps:
        return summary.replace("not confirmed", "confirming with the whole suite…")
    return f"{summary}, {phase}…" if is_preparing else summary


def label_of_a_result(state: FunctionState) -> str:
    if state.state == "error":
        return "cannot be tested"
    if state.progress.best is None:
        return _WITHOUT_A_VERDICT.get(state.state, "no body yet")
    words = label(replace(state.progress, phase="finished"), state.mode)
    return f"{words}, {state.state}…" if state.state in ("searching", "testing") else words


def result_in_words(state: FunctionState) -> str:
    return f"{state.name}: {label_of_a_result(state)}. {state.message}".strip()


def status_of(state: FunctionState) -> CommandStatus:
    if state.state in ("passed", "unconfirmed", "failed", "error"):
        return state.state
    return "stale"


def first_failure(verdict: Verdict) -> str:
    """A sentence, with a space before it."""
    if not verdict.failures or verdict.confinement:
        return ""
    return f" It fails {_failure_in_words(verdict.failures[0]).rstrip('.')}."


def _failure_in_words(test: TestResult) -> str:
    _, _, name = test.id.partition("::")
    reason = f"expected {test.expected}, got {test.actual}" if test.actual else test.message
    return f"{name or test.id}: {reason}"


def _summary(verdict: Verdict, *, is_stale: bool) -> str:
    return f"{verdict.summary()} (before the last change)" if is_stale else verdict.summary()


def _about_warnings(progress: Progress) -> str:
    if not progress.warnings:
        return ""
    words = f", {counted(len(progress.warnings), 'warning')}"
    if progress.phase in ("searching", "confirming"):
        words += ", looking further…"
    return words


def tested_result(
    status: CommandStatus, message: str, verdict: Verdict, warnings: Sequence[BodyWarning]
) -> CommandResult:
    """That of a command which has run the tests."""
    return CommandResult(
        status=status,
        message=message,
        notRun=[NotRunItem(id=each.id, reason=each.reason) for each in verdict.not_run],
        passed=verdict.passed,
        total=verdict.total,
        warnings=warning_items(warnings),
    )


def warning_items(warnings: Sequence[BodyWarning]) -> list[WarningItem]:
    return [WarningItem(kind=each.kind, line=each.line, message=each.worded) for each in warnings]


def example_item(example: Example) -> ExampleItem:
    return ExampleItem(
        call=example.call,
        outcome=example.outcome,
        why=example.why,
        shown=example.shown,
        others=list(example.others),
    )


def example_items(review: Review) -> list[ExampleItem]:
    return list(map(example_item, review.examples))


def question_items(review: Review) -> list[QuestionItem]:
    return [
        QuestionItem(
            example=example_item(question.example),
            answer=question.answer or "",
            claim=question.claim,
            test=question.test,
            isSaved=question.is_saved,
        )
        for question in review.questions
    ]


def examples_in_words(review: Review) -> str:
    """A sentence, with a space before it."""
    if review.examples:
        return f" The tests leave open: {'; '.join(example.worded for example in review.examples)}."
    return f" {review.note}" if review.note else ""


def in_words(review: Review) -> str:
    """Sentences, each after a space, for a client that can show only messages."""
    how = " Answer with a code action." if review.examples else ""
    return examples_in_words(review) + how


def diagnostics(
    verdict: Verdict, where: types.Range, subject: str, *, is_stale: bool
) -> list[types.Diagnostic]:
    failures = verdict.failures[:_MOST_DIAGNOSTICS]
    return [_diagnostic(test, where, subject, is_stale=is_stale) for test in failures]


def _diagnostic(
    test: TestResult, where: types.Range, subject: str, *, is_stale: bool
) -> types.Diagnostic:
    message = f"{subject} fails {_failure_in_words(test)}"
    severity = types.DiagnosticSeverity.Warning
    if is_stale:
        message += " (before the last change)"
        severity = types.DiagnosticSeverity.Information
    diagnostic = types.Diagnostic(where, message, severity, source="LSR")
    if test.path:
        start = types.Position(max(test.line - 1, 0), 0)
        location = types.Location(Path(test.path).as_uri(), types.Range(start, start))
        diagnostic.related_information = [
            types.DiagnosticRelatedInformation(location, test.statement or test.id)
        ]
    return diagnostic


def row(node: TreeNode) -> TreeRow:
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


def details(node: TreeNode) -> NodeDetails:
    attempt = node.attempt
    if attempt is None:
        summary = node.pruned or "not tested yet"
        return NodeDetails(
            id=node.id, program=node.prefix, summary=summary, canTake=False, tests=[]
        )
    tests = [
        TestOutcome(id=test.id, outcome=test.outcome, message=test.message)
        for test in attempt.verdict.tests[:_MOST_TESTS]
    ]
    summary = _summary(attempt.verdict, is_stale=node.is_stale)
    return NodeDetails(
        id=node.id, program=attempt.program.body, summary=summary, canTake=True, tests=tests
    )
