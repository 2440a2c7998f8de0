"""The cases inside tests: what they ask of any body, and how one body has done on them."""

import dataclasses
import time

from lsr.core.verdict import Case, Program, TestResult, Verdict
from lsr.judge.run.runner import RunLimits
from lsr.judge.run.suite import Suite
from lsr_sandbox.messages import CaseRecord

_MOST_TESTS = 200
_SURVEY_SECONDS = 2.0


def cases_by_test(suite: Suite) -> dict[str, tuple[Case, ...]]:
    """By each test's id, from a run in which the function only raises."""
    relevant = suite.relevant
    if relevant.way != "instrumented" or relevant.called_at_import:
        return {}
    callers = [test["id"] for test in relevant.cases if test.get("called")]
    suite.warm_up()
    limits = dataclasses.replace(
        suite.limits(),
        restarts=0,
        tripwire=True,
        observe="checks",
        only=tuple(callers[:_MOST_TESTS]),
        # A new import may take any time, so only a warm session is hurried.
        ends=time.time() + _SURVEY_SECONDS if suite.is_fast else 0,
    )
    results = suite.run(relevant.stand_in or Program("pass\n"), limits)["results"]
    return {result["id"]: _cases_of(result) for result in results}


def with_cases(suite: Suite, program: Program, verdict: Verdict, limits: RunLimits) -> Verdict:
    """Runs the failing tests once more, each to its end. No outcome changes."""
    failed = [test.id for test in verdict.failures if test.outcome == "failed"]
    if not failed or suite.relevant.way != "instrumented":
        return verdict
    only = tuple(failed[:_MOST_TESTS])
    limits = dataclasses.replace(limits, observe="checks", only=only, most_failures=-1)
    results = {result["id"]: result for result in suite.run(program, limits)["results"]}
    tests = (
        _explained(test, results[test.id]) if test.id in only and test.id in results else test
        for test in verdict.tests
    )
    return dataclasses.replace(verdict, tests=tuple(tests))


def _explained(test: TestResult, result: CaseRecord) -> TestResult:
    cases = _cases_of(result)
    if all(case.passed for case in cases):  # It failed outside any assertion that LSR can follow.
        cases = (*cases, test.as_a_case(result.get("last_call", "")))
    return dataclasses.replace(test, cases=cases)


def _cases_of(result: CaseRecord) -> tuple[Case, ...]:
    return tuple(Case(**check) for check in result.get("checks", ()))
