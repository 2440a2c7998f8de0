"""Comparing what the same tests did in two runs."""

import dataclasses
import re
from collections.abc import Sequence

from lsr.core.verdict import NotRun, Verdict
from lsr_sandbox.messages import Report, Result

_USES_CHANCE = re.compile(
    r"\b(random|getpid|secrets|uuid\d?|urandom|choices?|shuffle|time|now|today)\b[.(]"
)
# Addresses and scratch folders differ from run to run.
_ACCIDENTAL = re.compile(r"0x[0-9a-f.]+|[\w.]*\.\.\.[\w]*|lsr-\w{8}\S*")


def has_failed(result: Result) -> bool:
    return result["outcome"] not in ("passed", "skipped")


def signature(result: Result | None) -> tuple[str, ...]:
    """How a test ended. Equal for two runs that nothing tells apart."""
    if result is None:
        return ()
    words = (result.get("statement", ""), result.get("message", ""), result.get("actual", ""))
    details = (
        words[: 1 if result.get("is_worded_by_body") else 3]
        if result["outcome"] == "failed"
        else ()
    )
    return result["key"], result["outcome"], *(_ACCIDENTAL.sub("", each) for each in details)


class Outcomes:
    """One run's results, found by id or, since ids may vary, by their place in the key's cases."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self._by_id = {each["id"]: each for each in report["results"]}
        self._by_place = {(each["key"], each["ordinal"]): each for each in report["results"]}

    def of(self, test: Result) -> Result | None:
        return self._by_id.get(test["id"]) or self._by_place.get((test["key"], test["ordinal"]))

    def passes(self, test: Result) -> bool:
        result = self.of(test)
        return result is not None and result["outcome"] == "passed"

    def repeats(self, test: Result) -> bool:
        return signature(self.of(test)) == signature(test)


def as_flaky(first: Result, second: Result | None = None) -> NotRun:
    failure = first if has_failed(first) or second is None else second
    return NotRun(first["id"], f"It is flaky: it passed once, and once gave: {failure['message']}")


def with_flaky(verdict: Verdict, flaky: Sequence[NotRun], body: str) -> Verdict:
    """Flaky tests give no verdict, unless chance or the clock enters through the body itself."""
    ids = {each.id for each in flaky}
    if _USES_CHANCE.search(body):
        message = "It both passed and failed, and this body depends on chance or on the time."
        tests = (
            dataclasses.replace(test, outcome="failed", message=message) if test.id in ids else test
            for test in verdict.tests
        )
        return dataclasses.replace(verdict, tests=tuple(tests))
    return dataclasses.replace(
        verdict,
        tests=tuple(test for test in verdict.tests if test.id not in ids),
        not_run=(*flaky, *verdict.not_run),
    )
