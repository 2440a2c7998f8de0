"""Printing a result, as the one JSON object of the contract or for a person."""

import dataclasses
import json
import re
import sys
from typing import Any

from lsr.api import Code, Verdict

_EXIT_STATUS = {"passed": 0, "failed": 1, "no-tests": 1, "error": 2}
_MOST_LINES = 10
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FLAG_FOR: dict[Code | None, str] = {
    "interpreter": "--python or the `python` setting",
    "blocked-test": "--exclude",
    "slow-discovery": "--tests",
}


def worded(message: str, code: Code | None) -> str:
    """Ends an error's remedy with the flag that carries it out."""
    return f"{message.removesuffix('.')} with {_FLAG_FOR[code]}." if code in _FLAG_FOR else message


def plain(text: str) -> str:
    """With control characters spelled out, so that a terminal shows them and does not obey them."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def result(status: str, verdict: Verdict, message: str, as_json: bool, **extra: Any) -> int:
    if as_json:
        tests = [{"id": t.id, "outcome": t.outcome, "message": t.message} for t in verdict.tests]
        counts = {"passed": verdict.passed, "total": verdict.total}
        not_run = [dataclasses.asdict(each) for each in verdict.not_run]
        fields = {"tests": tests, "not_run": not_run, "message": message}
        print(json.dumps({"status": status, **counts, **fields, **extra}))
        return _EXIT_STATUS[status]
    # Beside a diff, words go to stderr, so that stdout can be piped to `patch`.
    stream = sys.stderr if extra or status == "error" else sys.stdout
    sys.stdout.flush()
    failures = [f"{test.outcome.upper()} {test.id}: {test.message}" for test in verdict.failures]
    unrun = [f"NOT RUN {each.id}: {each.reason}" for each in verdict.not_run]
    for lines in (failures, unrun if len(unrun) > 1 else []):  # The message names the first.
        more = [f"... and {len(lines) - _MOST_LINES} more."] if len(lines) > _MOST_LINES else []
        for line in lines[:_MOST_LINES] + more:
            print(plain(line), file=stream)
    print(plain(f"lsr: {message}" if status == "error" else message), file=stream)
    return _EXIT_STATUS[status]


def failure(status: str, message: str, as_json: bool, generating: bool) -> int:
    nothing = {"body": "", "imports": [], "candidates": 0, "tokens": 0, "seconds": 0.0}
    return result(status, Verdict(), message, as_json, **(nothing if generating else {}))
