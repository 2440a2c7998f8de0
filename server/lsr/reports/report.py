"""What a command has to tell, and the JSON object of docs/cli.md that it becomes."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from lsr.api import (
    BodyWarning,
    Code,
    LsrError,
    Progress,
    Review,
    TestResult,
    Verdict,
    in_a_sentence,
)

Fields = dict[str, Any]
# It iterates over the events of a search or a plan, each with its function's name.
Follow = Callable[[Iterable[tuple[str, Progress]]], None]

_EXIT_STATUS = {"passed": 0, "failed": 1, "unconfirmed": 1, "no-tests": 1, "error": 2}
_TEST_FIELDS = "id outcome message path line statement expected actual body_line output".split()
_SUMMED_FIELDS = (
    "passed total tests not_run imports candidates tokens seconds warnings examples".split()
)
_FLAG_FOR: dict[Code | None, str] = {
    "interpreter": "--python or the `python` setting",
    "blocked-test": "--exclude",
    "slow-discovery": "--tests",
    "waiting": "a file or a folder as the target",
    "download-refused": "the help of `lsr model list`",
}


@dataclass(frozen=True)
class CommandReport:
    status: str
    verdict: Verdict
    message: str
    # The JSON fields that only this command has.
    extra: Fields
    warnings: tuple[BodyWarning, ...] = ()
    review: Review = field(default_factory=Review)

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.status]

    def with_review(self, review: Review) -> "CommandReport":
        return replace(self, review=review)

    def fields(self) -> Fields:
        verdict = self.verdict
        return {
            "status": self.status,
            "passed": verdict.passed,
            "total": verdict.total,
            "tests": [_test_fields(test) for test in verdict.tests],
            "not_run": [asdict(each) for each in verdict.not_run],
            "message": self.message,
            "warnings": [asdict(each) for each in self.warnings],
            "examples": [asdict(each) for each in self.review.examples],
            "examples_note": self.review.note,
            **self.extra,
        }


def _test_fields(test: TestResult) -> Fields:
    return {name: getattr(test, name) for name in _TEST_FIELDS}


def search_fields(end: Progress) -> Fields:
    """Those that `generate` adds."""
    return {
        "body": end.best.program.body if end.best else "",
        "imports": list(end.program.imports),
        "candidates": end.candidates,
        "tokens": end.tokens,
        "seconds": round(end.seconds, 3),
    }


def fields_of_no_search() -> Fields:
    return search_fields(Progress("finished"))


def summed_fields(whole: CommandReport, parts: Sequence[CommandReport]) -> Fields:
    """For several functions: the top level sums them, and `functions` has each."""
    fields = whole.fields()
    functions = [part.fields() for part in parts]
    for name in _SUMMED_FIELDS:
        if name in fields:
            fields[name] = sum((function[name] for function in functions), start=fields[name])
    not_run_by_id = {each["id"]: each for each in fields["not_run"]}
    return {**fields, "not_run": list(not_run_by_id.values()), "functions": functions}


def worst_status(reports: Sequence[CommandReport]) -> str:
    statuses = {report.status for report in reports}
    if "error" in statuses:
        return "error"
    if statuses & {"failed", "no-tests"}:
        return "failed"
    return "unconfirmed" if "unconfirmed" in statuses else "passed"


def status_of(error: LsrError) -> str:
    return "no-tests" if error.code == "no-tests" else "error"


def report_of_failure(status: str, message: str, command: str) -> CommandReport:
    """With every field that the command has when it works."""
    extra: Fields = {"imports": [], "written": False}
    if command == "generate":
        extra.update(fields_of_no_search())
    elif command == "status":
        extra["stubs"] = []
    return CommandReport(status, Verdict(), message, extra)


def worded(message: str, code: Code | None) -> str:
    """Ends an error's remedy with the flag that carries it out."""
    if code not in _FLAG_FOR:
        return message
    return f"{message.removesuffix('.')} with {_FLAG_FOR[code]}."


def names_of(paths: Iterable[Path]) -> str:
    return in_a_sentence(os.path.relpath(path) for path in paths)
