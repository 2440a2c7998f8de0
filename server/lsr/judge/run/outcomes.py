"""Comparing what the same tests did in two runs."""

import re
from collections.abc import Iterable

from lsr.core.verdict import TestResult
from lsr.judge.select.blockers import explained
from lsr_sandbox.messages import CaseRecord

# Addresses and scratch folders differ from run to run.
_ACCIDENTAL = re.compile(r"0x[0-9a-f.]+|[\w.]*\.\.\.[\w]*|lsr-\w{8}\S*")


def has_failed(result: CaseRecord) -> bool:
    return result["outcome"] not in ("passed", "skipped")


def kind_of_ending(result: CaseRecord) -> tuple[object, ...]:
    """Equal for two failures that differ at most in their values."""
    if result["outcome"] != "failed":
        return (result["outcome"],)
    return result.get("error", ""), result.get("statement", "")


def signature(result: CaseRecord) -> tuple[object, ...]:
    """Equal for two endings of a test that nothing tells apart."""
    ending = (result["key"], *kind_of_ending(result))
    if result["outcome"] != "failed":
        return ending
    message = _ACCIDENTAL.sub("", result.get("message", ""))
    actual = _ACCIDENTAL.sub("", result.get("actual", ""))
    return (*ending, message, actual)


class Outcomes:
    """One run's results, found by id or, since ids may vary, by their place in the key's cases."""

    def __init__(self, results: Iterable[CaseRecord]) -> None:
        self._by_id = {each["id"]: each for each in results}
        self._by_place = {_place_of(each): each for each in self._by_id.values()}

    def of(self, test: CaseRecord) -> CaseRecord | None:
        return self._by_id.get(test["id"]) or self._by_place.get(_place_of(test))


def _place_of(test: CaseRecord) -> tuple[str, int]:
    return test["key"], test.get("ordinal", 1)


def as_test_result(result: CaseRecord) -> TestResult:
    return TestResult(
        result["id"],
        result["outcome"],
        explained(result),
        path=result.get("path", ""),
        line=result.get("line", 0),
        statement=result.get("statement", ""),
        expected=result.get("expected", ""),
        actual=result.get("actual", ""),
        raised=result.get("raised", ""),
        refusal=result.get("refusal", ""),
        output=result.get("output", ""),
        body_line=result["raised_on"] + 1 if "raised_on" in result else 0,
        waits_for=tuple(result.get("waits_for", ())),
        is_xfail="xfail" in result and result["outcome"] == "passed",
    )
