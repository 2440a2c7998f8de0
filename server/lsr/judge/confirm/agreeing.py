"""Keeps the quick, instrumented runs honest: where a plain run disagrees, it has the last word."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.confirm.confirmation import Confirmation
from lsr.judge.confirm.decide import as_flaky
from lsr.judge.confirm.observing import place_of
from lsr.judge.confirm.plain import run_plainly
from lsr.judge.run.outcomes import Outcomes, has_failed, signature
from lsr.judge.run.suite import Suite
from lsr.judge.select.bearing import Ties
from lsr.judge.select.findings import Way
from lsr_sandbox.messages import CaseRecord, Context

# A failure must stay cheap. So the tests before it get this long, unless they share state with it.
_SECONDS_FOR_EARLIER_TESTS = 5.0
# A failure that comes of the seed must come again, and not pass for a disagreement.
_INSTRUMENTED_SEED = "0"
# The ways to run a candidate, the quickest first.
_LADDER: tuple[tuple[Way, Context | None], ...] = (
    ("instrumented", None),
    ("instrumented", "all"),
    ("plain", None),
    ("whole", None),
)


def full_check(suite: Suite, program: Program | None, screen: Callable[[Program], str]) -> Verdict:
    """The verdict of the project's own command. None is the present body.

    `screen` gives the objection, if any, to a program that its tests do not fail.
    """
    if error := suite.compile_error(program):
        return suite.all_failed(error)
    report = suite.fresh(program)
    if _has_made_more_time(suite, _own_failures(report["results"])):
        report = suite.fresh(program)
    verdict = suite.verdict(report)
    confirmation = Confirmation(suite, program)
    failing = _own_failures(report["results"])
    if failing and _is_hopeless(suite, program, failing):
        return verdict
    if failing and _own_failures(_second_look(suite, program, failing), among=failing):
        return verdict
    if program and (objection := screen(program)):
        return replace(verdict, objection=objection, unconfirmed=False, gaps=())
    if verdict.is_pass and (known := confirmation.remembered):
        return known
    confirmed = confirmation.verdict()
    if not (failing and confirmed.is_pass):
        return confirmed
    if flaky := _flaky(suite, program, failing):
        suite.relevant.confirmed = None
        return replace(
            confirmed, gaps=flaky, not_run=(*flaky, *confirmed.not_run), unconfirmed=True
        )
    agree_with(suite, program, confirmation.results)
    return confirmed


def _has_made_more_time(suite: Suite, failing: list[CaseRecord]) -> bool:
    """A test that is slow with the present body too is no sign of an endless one."""
    if suite.function.is_stub or {each["outcome"] for each in failing} != {"timeout"}:
        return False
    keys = {each["key"] for each in failing}
    deadline = suite.limits().deadline
    tests = replace(suite.relevant.filter, keys=tuple(keys), whole=False, docstring=False)
    limits = replace(suite.plain_limits(), until_failure_of=keys)
    results = run_plainly(suite.runner, tests, None, limits).results
    needs = {r["key"]: 2 * r["seconds"] for r in results if r["outcome"] == "passed"}
    slow = {key: seconds for key, seconds in needs.items() if seconds > deadline}
    suite.relevant.deadlines |= slow
    return bool(slow)


def _flaky(suite: Suite, program: Program | None, failing: list[CaseRecord]) -> tuple[NotRun, ...]:
    """Those that do not fail again in the same way of running them, which is then not to blame."""
    again = Outcomes(suite.fresh(program)["results"])
    passing = (each for each in failing if (now := again.of(each)) and not has_failed(now))
    return tuple(NotRun(each["id"], as_flaky(each["message"])) for each in passing)


def reconsider(suite: Suite, program: Program, *, is_patient: bool) -> None:
    """For a body that fails the chosen tests: they may fail it only as LSR runs them."""
    results = suite.fresh(program)["results"]
    failing = [each for each in results if has_failed(each) and not each["is_context"]]
    if failing and not _is_hopeless(suite, program, failing):
        plain = _second_look(suite, program, failing, is_patient=is_patient)
        if not _agree(results, plain):
            agree_with(suite, program, plain)


def agree_with(suite: Suite, program: Program | None, plain: list[CaseRecord]) -> None:
    """From now on, candidates run in the quickest way that ends as this plain run has."""
    relevant = suite.relevant
    before = relevant.way, relevant.filter
    for way, context in _ways_from(relevant.way):
        relevant.way = way
        relevant.filter = relevant.widened(context) if context else before[1]
        if _agree(suite.fresh(program)["results"], plain, before[1].keys or ()):
            return
        relevant.filter = before[1]
    relevant.way = before[0]  # Chance is at work, and no way will do better.


def _ways_from(way: Way) -> Iterator[tuple[Way, Context | None]]:
    first = [each for each, _ in _LADDER].index(way)
    return iter(_LADDER[first:])


def _agree(quick: list[CaseRecord], plain: list[CaseRecord], keys: Collection[str] = ()) -> bool:
    """On the tests that both have run. A failure of one of these keys must be among them."""
    found = Outcomes(each for each in quick if not each["is_context"])
    for result in plain:
        other = found.of(result)
        if other is None:
            if has_failed(result) and result["key"] in keys:
                return False
        elif not (other.get("waits_for") or "xfail" in other or _end_alike(result, other)):
            return False
    return True


def _end_alike(first: CaseRecord, second: CaseRecord) -> bool:
    if "timeout" in (first["outcome"], second["outcome"]):  # Their deadlines differ.
        return has_failed(first) and has_failed(second)
    return signature(first) == signature(second)


def _own_failures(
    results: list[CaseRecord], among: list[CaseRecord] | None = None
) -> list[CaseRecord]:
    """Of tests that call the function and wait for nothing else; or of those `among` them."""
    failing = [each for each in results if has_failed(each) and not each.get("is_context")]
    if among is not None:
        return [each for each in failing if Outcomes(among).of(each)]
    return [each for each in failing if each.get("called") and "may_not_wait" not in each]


def _is_hopeless(suite: Suite, program: Program | None, failing: list[CaseRecord]) -> bool:
    """No way of running the tests would make these go away."""
    if suite.relevant.way == "whole" or (program is None and suite.function.is_stub):
        return True
    return any(
        each["outcome"] == "timeout" or each.get("waits_for") or "xfail" in each or "held" in each
        for each in failing
    )


def _second_look(
    suite: Suite, program: Program | None, failing: list[CaseRecord], *, is_patient: bool = True
) -> list[CaseRecord]:
    """A plain run up to the first of these that fails, with the tests before them if they fit."""
    runner = suite.runner
    relevant = suite.relevant
    keys = {each["key"] for each in failing}
    limits = replace(suite.plain_limits(), until_failure_of=keys, hash_seed=_INSTRUMENTED_SEED)
    is_open = is_patient and not keys <= relevant.need_no_earlier_tests
    may_need_them = is_open and _may_need_earlier_tests(suite, program, failing)
    if may_need_them or not relevant.is_slow:
        seconds = limits.seconds if may_need_them else _SECONDS_FOR_EARLIER_TESTS
        run = run_plainly(runner, suite.own_tests, program, replace(limits, seconds=seconds))
        relevant.is_slow |= run.is_out_of_time
        if run.is_stopped and _agree(failing, run.results):
            relevant.need_no_earlier_tests |= keys
        if not run.is_out_of_time:
            return run.results
    alone = replace(relevant.filter, context="file", whole=False, docstring=False)
    return run_plainly(runner, alone, program, limits).results


def _may_need_earlier_tests(
    suite: Suite, program: Program | None, failing: list[CaseRecord]
) -> bool:
    """Through a variable, a shared fixture, a file or the environment."""
    ties = Ties(suite.runner.index, suite.runner.path, suite.function)
    if ties.body_uses_state(program.body if program else suite.function.body):
        return True
    return any(
        each.get("shares")
        or ties.uses_state(*place_of(each))
        or ties.looks_outside(*place_of(each))
        for each in failing
    )
