"""The warnings that come from watching the tests run a passing body."""

import ast
import dataclasses
from collections.abc import Collection, Iterator

from lsr.core.review import BodyWarning
from lsr.core.verdict import Program
from lsr.judge.run.suite import Suite
from lsr.review.examples.trials import deadline_after
from lsr.review.vetting.liveness import blocks_of
from lsr.source.text import parse
from lsr_sandbox.messages import CaseRecord

# Tests that take longer are not watched line by line.
_SECONDS = 2.0


def warnings_from_a_run(suite: Suite, program: Program) -> Iterator[BodyWarning]:
    ends = deadline_after(_SECONDS, suite)
    limits = dataclasses.replace(suite.limits(), restarts=0, observe="lines", ends=ends)
    report = suite.run(program, limits)
    callers = [result for result in report["results"] if result.get("called")]
    for result in filter(_skipped_itself, callers):
        yield BodyWarning("skip", 1, f"{result['id']} skips itself after it has called this body.")
    if report["end"] == "done" and _show_every_line_that_runs(callers, suite):
        yield from unrun_lines(program.body, {line for each in callers for line in each["lines"]})


def _skipped_itself(result: CaseRecord) -> bool:
    is_excused = result.get("waits_for") or "xfail" in result or "cannot run" in result["message"]
    return result["outcome"] == "skipped" and not is_excused


def _show_every_line_that_runs(callers: list[CaseRecord], suite: Suite) -> bool:
    if not callers or suite.relevant.called_at_import:
        return False
    if not {result["key"] for result in callers}.issuperset(suite.relevant.callers):
        return False
    return all("lines" in result and result["outcome"] != "failed" for result in callers)


def unrun_lines(body: str, ran: Collection[int]) -> Iterator[BodyWarning]:
    """`ran` counts from 0. There is one warning for each stretch of statements."""
    for first, last in _unrun_stretches(parse(body).body, ran):
        which = "this line" if first == last else f"these {last - first + 1} lines"
        yield BodyWarning("not-run", first, f"No test ran {which}.")


def _unrun_stretches(block: list[ast.stmt], ran: Collection[int]) -> Iterator[tuple[int, int]]:
    """The first and the last line of each, from 1. A stretch goes on to the end of its block."""
    for statement in block:
        lines = range(statement.lineno - 1, statement.end_lineno or statement.lineno)
        if _makes_code(statement) and not any(line in ran for line in lines):
            yield statement.lineno, block[-1].end_lineno or statement.lineno
            return
        for inner in blocks_of(statement):
            yield from _unrun_stretches(inner, ran)


def _makes_code(statement: ast.stmt) -> bool:
    """Python reports no line for the others."""
    is_remark = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    is_declaration = isinstance(statement, ast.AnnAssign) and statement.value is None
    return not (is_remark or is_declaration or isinstance(statement, ast.Global | ast.Nonlocal))
