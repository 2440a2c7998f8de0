"""Every chosen test must report. One that a candidate kept from loading or running has failed."""

from lsr.core.verdict import Outcome, TestResult
from lsr.judge.run.outcomes import as_test_result
from lsr.judge.run.runner import how_it_ended
from lsr.judge.select.blockers import explained
from lsr.judge.select.findings import RelevantTests
from lsr_sandbox.messages import CaseRecord, Report


def never_run(report: Report) -> list[TestResult]:
    """The tests that were collected, and did not get their turn."""
    done = {result["number"] for result in report["results"]}
    left = [case for case in report["cases"] if not (case["number"] in done or case["is_context"])]
    what = "failed" if report["end"] == "done" else "hung or crashed"
    return [_failed(case, "failed", f"Not run, because an earlier test {what}.") for case in left]


def never_collected(report: Report, relevant: RelevantTests, qualname: str) -> list[TestResult]:
    """If no test is known at all, one failure has the function's name."""
    present = {name for case in report["cases"] for name in (case["id"], case["key"])}
    outcome, reason = _why_not_collected(report)
    missing = []
    for key in relevant.filter.keys or ():
        if key in present or any(name.startswith(f"{key}::") for name in present):
            continue
        cases = [case for case in relevant.cases if key in (case["key"], case["id"])]
        # A key that was only read from the source may not be a test at all.
        if not cases and (report["errors"] or not present):
            cases = [CaseRecord(id=key)]
        for case in cases:
            is_skipped = case.get("outcome") == "skipped"
            missing.append(as_test_result(case) if is_skipped else _failed(case, outcome, reason))
    if missing or present:
        return missing
    return [_failed(CaseRecord(id=qualname), outcome, reason)]


def _why_not_collected(report: Report) -> tuple[Outcome, str]:
    if report["errors"]:
        return "failed", explained(report["errors"][0])
    if report["end"] in ("timeout", "crashed") and not report["cases"]:
        outcome: Outcome = "timeout" if report["end"] == "timeout" else "crashed"
        return outcome, f"Loading the tests {how_it_ended(report)}."
    return "failed", "The test was not collected."


def _failed(case: CaseRecord, outcome: Outcome, message: str) -> TestResult:
    return TestResult(case["id"], outcome, message, case.get("path", ""), case.get("line", 0))
