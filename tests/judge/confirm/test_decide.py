"""The one function that weighs what the tests did."""

import dataclasses
import itertools

import pytest

from lsr.core.verdict import NotRun, TestResult
from lsr.judge.confirm.decide import (
    Bearing,
    Fate,
    Observations,
    Observed,
    Otherwise,
    Waits,
    decide,
    fate_of,
)

NONE, MAY_REACH, SEES, CHECKS, CALLS = Bearing
UNKNOWN, PASSES, ALIKE, OTHER_VALUES, OTHER_FAILURE = Otherwise
COUNTS, BLAMES, NO_VERDICT, SET_ASIDE, FAILS_ANYWAY, IRRELEVANT = Fate
GREEN = Observed(TestResult("test_m.py::test_green", "passed"), CALLS)


def seen(outcome, bearing, without=UNKNOWN, **more):
    test = TestResult("test_m.py::test_it", outcome, "Its message.")
    return Observed(test, bearing, without_the_body=without, **more)


@pytest.mark.parametrize(
    ("observed", "fate"),
    [
        (seen("passed", CALLS), COUNTS),
        (seen("passed", MAY_REACH), IRRELEVANT),
        (seen("passed", MAY_REACH, doubt="It saw the file on disk."), NO_VERDICT),
        (seen("skipped", SEES), SET_ASIDE),
        (seen("skipped", MAY_REACH), IRRELEVANT),
        (seen("skipped", MAY_REACH, is_cut_short=True), NO_VERDICT),
        (seen("skipped", NONE, is_cut_short=True), IRRELEVANT),
        (seen("skipped", CALLS, is_skipped_by_the_body=True), BLAMES),
        (seen("failed", CALLS), BLAMES),
        (seen("failed", CALLS, ALIKE), BLAMES),
        (seen("timeout", CALLS), BLAMES),
        (seen("failed", CALLS, ALIKE, waits=Waits.SURELY), SET_ASIDE),
        (seen("failed", CALLS, PASSES, waits=Waits.SURELY), BLAMES),
        (seen("failed", CALLS, ALIKE, waits=Waits.PERHAPS), NO_VERDICT),
        (seen("failed", NONE, ALIKE, waits=Waits.SURELY), FAILS_ANYWAY),
        (seen("failed", CHECKS, ALIKE), BLAMES),
        (seen("failed", SEES, ALIKE), NO_VERDICT),
        (seen("failed", SEES, OTHER_VALUES, on_a_second_run=OTHER_VALUES), NO_VERDICT),
        (seen("failed", NONE), NO_VERDICT),
        (seen("failed", MAY_REACH, ALIKE), FAILS_ANYWAY),
        (seen("failed", NONE, OTHER_VALUES), NO_VERDICT),
        (seen("failed", NONE, OTHER_VALUES, on_a_second_run=ALIKE), BLAMES),
        (seen("failed", NONE, OTHER_VALUES, on_a_second_run=OTHER_VALUES), FAILS_ANYWAY),
        (seen("failed", NONE, OTHER_FAILURE), NO_VERDICT),
        (seen("failed", NONE, OTHER_FAILURE, on_a_second_run=ALIKE), BLAMES),
        (seen("failed", MAY_REACH, ALIKE, is_cut_short=True), NO_VERDICT),
        (seen("failed", NONE, ALIKE, is_cut_short=True), FAILS_ANYWAY),
        (seen("failed", NONE, PASSES), NO_VERDICT),
        (seen("failed", NONE, PASSES, on_a_second_run=ALIKE), BLAMES),
        (seen("failed", NONE, PASSES, on_a_second_run=PASSES), IRRELEVANT),
        (seen("failed", SEES, PASSES, on_a_second_run=PASSES), NO_VERDICT),
    ],
)
def test_the_fate_of_a_test(observed, fate):
    status = {BLAMES: "failed", NO_VERDICT: "unconfirmed"}.get(fate, "passed")
    assert (fate_of(observed), decide(Observations([GREEN, observed])).status) == (fate, status)


def test_no_failure_is_excused_without_a_run_that_shows_it_is_not_new():
    every = itertools.product(Bearing, Waits, (False, True), (UNKNOWN, PASSES), (UNKNOWN, ALIKE))
    for bearing, waits, is_cut_short, without, again in every:
        more = {"waits": waits, "is_cut_short": is_cut_short, "on_a_second_run": again}
        assert not decide(Observations([GREEN, seen("failed", bearing, without, **more)])).is_pass


def test_what_is_missing_blocks_and_is_named():
    verdict = decide(Observations([GREEN], [NotRun("test_z.py", "Out of time.")]))
    assert verdict.status == "unconfirmed"
    assert verdict.qualifications() == " No verdict from test_z.py (Out of time)."


def test_a_command_that_fails_after_its_tests():
    old = Observations([GREEN], complaint="exit status 1")
    new = dataclasses.replace(old, complains_without_the_body=False)
    assert (decide(old).status, decide(new).status) == ("unconfirmed", "failed")


def test_a_test_that_fails_anyway_is_not_called_not_run():
    verdict = decide(Observations([GREEN, seen("failed", MAY_REACH, ALIKE)]))
    assert (verdict.summary(), verdict.not_run, verdict.unrelated) == ("passes 1 test", (), 1)
