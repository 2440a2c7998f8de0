"""Printing a result, as the one JSON object of the contract or for a person."""

import json
import sys
from typing import Any

from lsr.api import Code, Verdict

_EXIT_STATUS = {"passed": 0, "failed": 1, "no-tests": 1, "error": 2}
_MOST_FAILURES = 10
_FLAG_FOR: dict[Code | None, str] = {
    "interpreter": "--python or the `python` setting",
    "blocked-test": "--exclude",
    "slow-discovery": "--tests",
}


def worded(message: str, code: Code | None) -> str:
    """Ends an error's remedy with the flag that carries it out."""
    return f"{message.removesuffix('.')} with {_FLAG_FOR[code]}." if code in _FLAG_FOR else message


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def result(status: str, verdict: Verdict, message: str, as_json: bool, **extra: Any) -> int:
    if as_json:
        tests = [{"id": t.id, "outcome": t.outcome, "message": t.message} for t in verdict.tests]
        counts = {"passed": verdict.passed, "total": verdict.total}
        print(json.dumps({"status": status, **counts, "tests": tests, "message": message, **extra}))
        return _EXIT_STATUS[status]
    # Beside a diff, words go to stderr, so that stdout can be piped to `patch`.
    stream = sys.stderr if extra or status == "error" else sys.stdout
    sys.stdout.flush()
    for test in verdict.failures[:_MOST_FAILURES]:
        print(f"{test.outcome.upper()} {test.id}: {test.message}", file=stream)
    if len(verdict.failures) > _MOST_FAILURES:
        print(f"... and {len(verdict.failures) - _MOST_FAILURES} more.", file=stream)
    print(f"lsr: {message}" if status == "error" else message, file=stream)
    return _EXIT_STATUS[status]


def failure(status: str, message: str, as_json: bool, generating: bool) -> int:
    nothing = {"body": "", "imports": [], "candidates": 0, "tokens": 0, "seconds": 0.0}
    return result(status, Verdict(), message, as_json, **(nothing if generating else {}))
