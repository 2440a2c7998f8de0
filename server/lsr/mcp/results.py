"""A report's fields as a tool's result, without what would only fill an agent's context."""

import json
from collections.abc import Callable
from typing import Any

from mcp.types import CallToolResult, TextContent

from lsr.reports.report import Fields

_MOST_LISTED = 5
_MOST_FUNCTIONS = 50
_LONGEST_TEXT = 500


def as_result(fields: Fields) -> CallToolResult:
    short = _shortened(fields)
    return CallToolResult(
        content=[TextContent(type="text", text=json.dumps(short, separators=(",", ":")))],
        structured_content=short,
        is_error=fields["status"] == "error",
    )


def _shortened(fields: Fields) -> Fields:
    """`passed` and `total` still count every test."""
    failing = [test for test in fields["tests"] if test["outcome"] not in ("passed", "skipped")]
    short = {
        **fields,
        "tests": [_with_short_texts(test) for test in failing[:_MOST_LISTED]],
        "not_run": [_with_short_texts(each) for each in fields["not_run"][:_MOST_LISTED]],
    }
    if "functions" in fields:  # The whole would only say again what they do.
        short |= {"tests": [], "examples": [], "warnings": []}
        functions = list(map(_shortened, fields["functions"]))
        short |= _capped("functions", functions, _weight_of)
    if "stubs" in fields:
        stubs = list(map(_with_few_tests, fields["stubs"]))
        short |= _capped("stubs", stubs, lambda each: int(bool(each["tests"])))
    return short


def _weight_of(function: Fields) -> int:
    """A new body that passes is to be had nowhere else. Failures come next."""
    if function["status"] == "passed":
        return 3 if function.get("body") else 1
    return 0 if function["status"] == "no-tests" else 2


def _capped(name: str, entries: list[Fields], weight_of: Callable[[Fields], int]) -> Fields:
    if len(entries) <= _MOST_FUNCTIONS:
        return {name: entries}
    ranked = sorted(entries, key=weight_of, reverse=True)
    return {name: ranked[:_MOST_FUNCTIONS], "left_out": len(entries) - _MOST_FUNCTIONS}


def _with_few_tests(stub: Fields) -> Fields:
    waiting = list(stub["waiting"].items())[:_MOST_LISTED]
    return {**stub, "tests": stub["tests"][:_MOST_LISTED], "waiting": dict(waiting)}


def _with_short_texts(fields: Fields) -> Fields:
    return {name: _cut(value) for name, value in fields.items()}


def _cut(value: Any) -> Any:
    is_long = isinstance(value, str) and len(value) > _LONGEST_TEXT
    return f"{value[:_LONGEST_TEXT]} ..." if is_long else value
