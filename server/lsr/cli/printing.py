"""Printing a report, as one JSON object or for a person. Each function gives the exit status.

Beside a diff, words go to stderr, so that stdout can be piped to `patch`.
"""

import json
import sys
from collections.abc import Iterator, Sequence

from lsr.api import Review
from lsr.cli.terminal import plain
from lsr.reports.report import CommandReport, report_of_failure, summed_fields

_MOST_LINES = 10
_MOST_LINES_OF_SEVERAL = 2


def show_one(report: CommandReport, *, as_json: bool, beside_a_diff: bool = False) -> int:
    if as_json:
        print(json.dumps(report.fields()))
    else:
        _print_words(report, _MOST_LINES, beside_a_diff=beside_a_diff)
    return report.exit_status


def show_several(
    whole: CommandReport,
    parts: Sequence[CommandReport],
    *,
    as_json: bool,
    beside_a_diff: bool = False,
) -> int:
    if as_json:
        print(json.dumps(summed_fields(whole, parts)))
        return whole.exit_status
    passes_first = sorted(parts, key=lambda part: part.status != "passed")
    for part in passes_first:
        show_a_part(part, beside_a_diff=beside_a_diff)
    return show_one(whole, as_json=False, beside_a_diff=beside_a_diff)


def show_a_part(part: CommandReport, *, beside_a_diff: bool = False) -> None:
    _print_words(part, _MOST_LINES_OF_SEVERAL, beside_a_diff=beside_a_diff)
    sys.stdout.flush()


def show_failure(status: str, message: str, *, command: str, as_json: bool) -> int:
    report = report_of_failure(status, message, command)
    return show_one(report, as_json=as_json, beside_a_diff=command == "generate")


def _print_words(report: CommandReport, most_lines: int, *, beside_a_diff: bool) -> None:
    stream = sys.stderr if beside_a_diff or report.status == "error" else sys.stdout
    sys.stdout.flush()
    for line in _lines_of(report, most_lines):
        print(plain(line), file=stream)


def _lines_of(report: CommandReport, most_lines: int) -> list[str]:
    verdict = report.verdict
    failures = [f"{test.outcome.upper()} {test.id}: {test.message}" for test in verdict.failures]
    not_run = [f"NOT RUN {each.id}: {each.reason}" for each in verdict.not_run]
    warnings = [f"WARNING {each.worded}" for each in report.warnings]
    lines = _at_most(failures, most_lines)
    for listed in (not_run, warnings):
        if len(listed) > 1:  # The message names a single one.
            lines += _at_most(listed, most_lines)
    lines.append(f"lsr: {report.message}" if report.status == "error" else report.message)
    return [*lines, *_lines_of_the_review(report.review)]


def _lines_of_the_review(review: Review) -> Iterator[str]:
    for number, question in enumerate(review.questions, 1):
        if question.answer:
            state = "saved" if question.is_saved else "your answer"
            yield f"  {number}. {question.worded}  ({state})"
            yield from (f"       {line}" for line in question.test.splitlines())
        else:
            why = "by an earlier body" if review.is_outdated else question.example.why
            yield f"  {number}. {question.worded}  ({why})"
    if review.note:
        yield review.note


def _at_most(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[:most], f"... and {len(lines) - most} more."]
