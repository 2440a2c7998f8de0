"""How the worker adds a child's events up, and how long it waits for each."""

import os

import pytest

from lsr.judge.run.runner import RunLimits
from lsr_sandbox.channel import Inbox, send
from lsr_sandbox.tally import Tally
from tests.systems import posix_only

BEGAN = {"kind": "case-began", "number": 0, "deadline": 2}
SETTING_UP = {"kind": "deadline-set", "deadline": 2, "is_setting_up": True}
DONE = {"kind": "run-ended", "end": "done"}
RED = {"kind": "case-ended", "result": {"key": "t.py::a", "outcome": "failed", "is_red": True}}


def tally_of(*events, kind="fresh", **limits):
    tally = Tally({"kind": kind, "limits": RunLimits(2, import_timeout=30, **limits).message()})
    for event in events:
        tally.take(event, now=100)
    return tally


@pytest.mark.parametrize(
    ("events", "limits", "patience", "end"),
    [
        ([], {}, 30, "timeout"),
        ([BEGAN], {}, 2, "timeout"),
        ([BEGAN, RED], {}, 30, "timeout"),
        ([BEGAN], {"ends": 101}, 1, "out-of-time"),
        ([{"kind": "lingering", "seconds_left": 1}, BEGAN], {}, 1, "out-of-time"),
    ],
)
def test_the_wait_for_the_next_event(events, limits, patience, end):
    tally = tally_of(*events, **limits)
    assert tally.patience(now=100) == patience
    tally.time_out(100, is_called=False)
    assert (tally.is_complete, tally.report["end"]) == (True, end)


def test_a_shared_fixture_gets_more_time_once_unless_it_has_called_the_function():
    slow = tally_of(SETTING_UP)
    slow.time_out(100, is_called=False)
    assert (slow.is_complete, slow.patience(now=102)) == (False, 30)
    slow.time_out(102, is_called=False)
    assert slow.is_complete
    hung = tally_of(SETTING_UP)
    hung.time_out(100, is_called=True)
    assert (hung.report["end"], hung.report["called"]) == ("timeout", True)


def test_a_candidate_is_over_only_when_it_is_reaped():
    assert tally_of(DONE).is_complete
    assert not tally_of(DONE, kind="swap").is_complete
    reaped = tally_of(BEGAN, {"kind": "candidate-reaped", "exit": -11, "is_dirty": False})
    assert reaped.is_complete
    assert (reaped.report["end"], reaped.report["exit"]) == ("crashed", -11)


@pytest.mark.parametrize(
    ("kind", "key", "stops"),
    [("plain", "t.py::a", True), ("plain", "t.py::b", False), ("fresh", "t.py::a", False)],
)
def test_a_plain_run_stops_at_the_failure_that_it_looks_for(kind, key, stops):
    tally = tally_of(RED, kind=kind, until="failure", likely=(key,))
    assert (tally.report["end"] == "stopped") == stops


@posix_only("`select` on pipes")
def test_what_a_candidate_writes_into_the_pipe_by_accident_is_passed_over():
    reading, writing = os.pipe()
    os.write(writing, b'text\n{"end": "done"}\n{"kind": "half')
    send(writing, BEGAN)
    os.close(writing)
    inbox = Inbox(reading)
    assert [inbox.receive(), inbox.receive()] == [BEGAN, None]
    os.close(reading)
