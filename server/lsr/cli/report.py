"""Printing a result, as the one JSON object of the contract or for a person."""

import copy
import dataclasses
import json
import re
import sys
from collections.abc import Sequence
from typing import Any

from lsr.api import BodyWarning, Code, LsrError, Review, Verdict

_EXIT_STATUS = {"passed": 0, "failed": 1, "unconfirmed": 1, "no-tests": 1, "error": 2}
_MOST_LINES = 10
_MOST_LINES_OF_SEVERAL = 2
_NOTHING = {"body": "", "imports": [], "candidates": 0, "tokens": 0, "seconds": 0.0}
_SUMMED: tuple[str, ...] = (
    "passed",
    "total",
    "tests",
    "not_run",
    "imports",
    "candidates",
    "tokens",
    "seconds",
)
_SUMMED += ("warnings", "examples")
_OF_A_TEST = "id outcome message path line statement expected actual body_line output".split()
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FLAG_FOR: dict[Code | None, str] = {
    "interpreter": "--python or the `python` setting",
    "blocked-test": "--exclude",
    "slow-discovery": "--tests",
    "waiting": "a file or a folder as the target",
    "download-refused": "the help of `lsr model list`",
}


@dataclasses.dataclass(frozen=True)
class Outcome:
    status: str
    verdict: Verdict
    message: str
    extra: dict[str, Any]
    warnings: tuple[BodyWarning, ...] = ()
    review: Review = dataclasses.field(default_factory=Review)

    def fields(self) -> dict[str, Any]:
        verdict = self.verdict
        return {
            "status": self.status,
            "passed": verdict.passed,
            "total": verdict.total,
            "tests": [{name: getattr(t, name) for name in _OF_A_TEST} for t in verdict.tests],
            "not_run": [dataclasses.asdict(each) for each in verdict.not_run],
            "message": self.message,
            "warnings": [dataclasses.asdict(each) for each in self.warnings],
            "examples": [dataclasses.asdict(each) for each in self.review.examples],
            "examples_note": self.review.note,
            **self.extra,
        }


def worded(message: str, code: Code | None) -> str:
    """Ends an error's remedy with the flag that carries it out."""
    return f"{message.removesuffix('.')} with {_FLAG_FOR[code]}." if code in _FLAG_FOR else message


def plain(text: str) -> str:
    """With control characters spelled out, so that a terminal shows them and does not obey them."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def one(outcome: Outcome, *, as_json: bool, beside_a_diff: bool = False) -> int:
    if as_json:
        print(json.dumps(outcome.fields()))
    else:
        _in_words(outcome, beside_a_diff=beside_a_diff, most=_MOST_LINES)
    return _EXIT_STATUS[outcome.status]


def several(
    whole: Outcome, outcomes: Sequence[Outcome], *, as_json: bool, beside_a_diff: bool = False
) -> int:
    """The top level sums the functions."""
    if not as_json:
        for outcome in sorted(outcomes, key=lambda each: each.status != "passed"):
            _in_words(outcome, beside_a_diff=beside_a_diff, most=_MOST_LINES_OF_SEVERAL)
        return one(whole, as_json=as_json, beside_a_diff=beside_a_diff)
    fields = whole.fields()
    functions = [outcome.fields() for outcome in outcomes]
    for name, nothing in {**fields, **(_NOTHING if beside_a_diff else {})}.items():
        if name in _SUMMED:
            fields[name] = sum((each[name] for each in functions), copy.copy(nothing))
        fields.setdefault(name, nothing)
    fields["not_run"] = list({each["id"]: each for each in fields["not_run"]}.values())
    print(json.dumps({**fields, "functions": functions}))
    return _EXIT_STATUS[whole.status]


def worst_of(outcomes: Sequence[Outcome]) -> str:
    statuses = {"failed" if each.status == "no-tests" else each.status for each in outcomes}
    return next((each for each in ("error", "failed", "unconfirmed") if each in statuses), "passed")


def of_error(error: LsrError, *, generating: bool) -> Outcome:
    status = "no-tests" if error.code == "no-tests" else "error"
    return _empty(status, worded(str(error), error.code), generating=generating)


def failure(status: str, message: str, as_json: bool, command: str) -> int:
    outcome = _empty(status, message, generating=command == "generate")
    outcome.extra.update({"stubs": []} if command == "status" else {})
    return one(outcome, as_json=as_json, beside_a_diff=command == "generate")


def _empty(status: str, message: str, *, generating: bool) -> Outcome:
    extra = {"imports": [], "written": False, **(_NOTHING if generating else {})}
    return Outcome(status, Verdict(), message, extra)


def _in_words(outcome: Outcome, *, beside_a_diff: bool, most: int) -> None:
    # Beside a diff, words go to stderr, so that stdout can be piped to `patch`.
    is_error = outcome.status == "error"
    verdict = outcome.verdict
    stream = sys.stderr if beside_a_diff or is_error else sys.stdout
    sys.stdout.flush()
    failures = [f"{test.outcome.upper()} {test.id}: {test.message}" for test in verdict.failures]
    unrun = [f"NOT RUN {each.id}: {each.reason}" for each in verdict.not_run]
    doubts = [f"WARNING {each.worded}" for each in outcome.warnings]
    # The message names a single one.
    for lines in (failures, *(each for each in (unrun, doubts) if len(each) > 1)):
        more = [f"... and {len(lines) - most} more."] if len(lines) > most else []
        for line in lines[:most] + more:
            print(plain(line), file=stream)
    print(plain(f"lsr: {outcome.message}" if is_error else outcome.message), file=stream)
    for number, example in enumerate(outcome.review.examples, 1):
        print(plain(f"  {number}. {example.worded}  ({example.why})"), file=stream)
    if outcome.review.note:
        print(plain(outcome.review.note), file=stream)
