"""Keeps the quick, instrumented runs honest: where a plain run disagrees, it has the last word."""

from collections.abc import Callable, Collection
from dataclasses import replace

from lsr.core.verdict import NotRun, Program, Verdict
from lsr.judge.confirm.confirmation import Confirmation
from lsr.judge.confirm.decide import as_flaky
from lsr.judge.confirm.plain import run_plainly
from lsr.judge.confirm.runs import Shared
from lsr.judge.run.outcomes import Outcomes, has_failed, signature
from lsr.judge.run.suite import Suite
from lsr.judge.select.bearing import Ties, place_of
from lsr.judge.select.findings import Way
from lsr_sandbox.messages import CaseRecord, Context

# A failure must stay cheap. So the tests before it get this long, unless they share state with it.
_SECONDS_FOR_EARLIER_TESTS = 5.0
# A failure that comes of the seed must come again, and not pass for a disagreement.
_INSTRUMENTED_SEED = "0"
# The ways to run a candidate, the quickest first. A context of None leaves the chosen one.
_LADDER: tuple[tuple[Way, Context | None], ...] = (
    ("instrumented", None),
    ("instrumented", "all"),
    ("plain", None),
    ("whole", None),
)


def full_check(
    suite: Suite,
    program: Program | None,
    screen: Callable[[Program], str],
    shared: Shared | None = None,
) -> Verdict:
    """The verdict of the project's own command. None is the present body.

    `screen` gives the objection, if any, to a program that its tests do not fail.
    """
    if error := suite.compile_error(program):
        return suite.all_failed(error)
    report = suite.fresh(program)
    if _has_made_more_time(suite, _own_failures(report["results"])):
        report = suite.fresh(program)
    verdict = suite.verdict(report)
    failing = _own_failures(report["results"])
    if failing and _surely_fails(suite, program, failing):
        return verdict
    objection = screen(program) if program else ""
    if objection:
        return replace(verdict, objection=objection, unconfirmed=False, gaps=())
    confirmation = Confirmation(suite, program, shared)
    if verdict.is_pass and (remembered := confirmation.remembered):
        return remembered
    confirmed = confirmation.verdict()
    if not (failing and confirmed.is_pass):
        return confirmed
    # The two runs disagree. Either a test is flaky, or the instrumentation has failed it.
    if flaky := _flaky(suite, program, failing):
        suite.relevant.confirmed = None
        not_run = (*flaky, *confirmed.not_run)
        return replace(confirmed, gaps=flaky, not_run=not_run, unconfirmed=True)
    agree_with(suite, program, confirmation.results)
    return confirmed


def _surely_fails(suite: Suite, program: Program | None, failing: list[CaseRecord]) -> bool:
    """Whether one of these failures of a quick run would be one for the user too."""
    if _is_hopeless(suite, program, failing):
        return True
    known = Outcomes(failing)
    return any(known.of(each) for each in _failures(_second_look(suite, program, failing)))


def _has_made_more_time(suite: Suite, failing: list[CaseRecord]) -> bool:
    """A test that is slow with the present body too is no sign of an endless one."""
    if suite.function.is_stub or {each["outcome"] for each in failing} != {"timeout"}:
        return False
    keys = {each["key"] for each in failing}
    deadline = suite.limits().deadline
    tests = replace(suite.relevant.filter, keys=tuple(keys), whole=False, docstring=False)
    limits = replace(suite.plain_limits(), until_failure_of=keys)
    results = run_plainly(suite.runner, tests, None, limits).results
    needs = {each["key"]: 2 * each["seconds"] for each in results if each["outcome"] == "passed"}
    slow = {key: seconds for key, seconds in needs.items() if seconds > deadline}
    suite.relevant.deadlines |= slow
    return bool(slow)


def _flaky(suite: Suite, program: Program | None, failing: list[CaseRecord]) -> tuple[NotRun, ...]:
    """Those that do not fail again in the same way of running them, which is then not to blame."""
    again = Outcomes(suite.fresh(program)["results"])
    flaky = []
    for failure in failing:
        now = again.of(failure)
        if now and not has_failed(now):
            flaky.append(NotRun(failure["id"], as_flaky(failure["message"])))
    return tuple(flaky)


def reconsider(suite: Suite, program: Program, *, is_patient: bool) -> None:
    """For a body that fails the chosen tests: they may fail it only as LSR runs them."""
    results = suite.fresh(program)["results"]
    failing = _failures(results)
    if failing and not _is_hopeless(suite, program, failing):
        plain = _second_look(suite, program, failing, is_patient=is_patient)
        if not _agree(results, plain):
            agree_with(suite, program, plain)


def agree_with(suite: Suite, program: Program | None, plain: list[CaseRecord]) -> None:
    """From now on, candidates run in the quickest way that ends as this plain run has."""
    relevant = suite.relevant
    old_way = relevant.way
    old_filter = relevant.filter
    ways = [way for way, _ in _LADDER]
    for way, context in _LADDER[ways.index(old_way) :]:
        relevant.way = way
        if context:
            relevant.filter = relevant.widened(context)
        if _agree(suite.fresh(program)["results"], plain, old_filter.keys or ()):
            return
        relevant.filter = old_filter
    relevant.way = old_way  # Chance is at work, and no way will do better.


def _agree(quick: list[CaseRecord], plain: list[CaseRecord], keys: Collection[str] = ()) -> bool:
    """On the tests that both have run. A failure of one of these keys must be among them."""
    found = Outcomes(each for each in quick if not each["is_context"])
    for result in plain:
        other = found.of(result)
        if other is None:
            if has_failed(result) and result["key"] in keys:
                return False
        elif not _is_reworded(other) and not _end_alike(result, other):
            return False
    return True


def _is_reworded(quick: CaseRecord) -> bool:
    """A quick run has its own outcome for a test that waits for a stub or is marked to fail."""
    return bool(quick.get("waits_for")) or "xfail" in quick


def _end_alike(first: CaseRecord, second: CaseRecord) -> bool:
    if "timeout" in (first["outcome"], second["outcome"]):  # Their deadlines differ.
        return has_failed(first) and has_failed(second)
    return signature(first) == signature(second)


def _failures(results: list[CaseRecord]) -> list[CaseRecord]:
    """Without the tests that have run only for the state that they leave."""
    return [each for each in results if has_failed(each) and not each.get("is_context")]


def _own_failures(results: list[CaseRecord]) -> list[CaseRecord]:
    """Of tests that call the function and wait for nothing else."""
    failures = _failures(results)
    return [each for each in failures if each.get("called") and "may_not_wait" not in each]


def _is_hopeless(suite: Suite, program: Program | None, failing: list[CaseRecord]) -> bool:
    """No way of running the tests would make these go away."""
    is_a_stub = program is None and suite.function.is_stub
    if suite.relevant.way == "whole" or is_a_stub:
        return True
    for failure in failing:
        is_an_example = "held" in failure
        if failure["outcome"] == "timeout" or _is_reworded(failure) or is_an_example:
            return True
    return False


def _second_look(
    suite: Suite, program: Program | None, failing: list[CaseRecord], *, is_patient: bool = True
) -> list[CaseRecord]:
    """A plain run up to the first of these that fails, with the tests before them if they fit."""
    relevant = suite.relevant
    keys = {each["key"] for each in failing}
    limits = replace(suite.plain_limits(), until_failure_of=keys, hash_seed=_INSTRUMENTED_SEED)
    is_worth_waiting = (
        is_patient
        and not keys <= relevant.need_no_earlier_tests
        and _may_need_earlier_tests(suite, program, failing)
    )
    if is_worth_waiting or not relevant.is_slow:
        seconds = limits.seconds if is_worth_waiting else _SECONDS_FOR_EARLIER_TESTS
        run = run_plainly(suite.runner, suite.own_tests, program, replace(limits, seconds=seconds))
        if run.is_stopped and _agree(failing, run.results):
            relevant.need_no_earlier_tests |= keys
        if not run.is_out_of_time:
            return run.results
        relevant.is_slow = True
    alone = replace(relevant.filter, context="file", whole=False, docstring=False)
    return run_plainly(suite.runner, alone, program, limits).results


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
