"""Testing in the background, while the model goes on."""

import concurrent.futures
import contextlib
import gc
import threading

import psutil
import pytest

from lsr.core.cancel import NEVER
from lsr.core.errors import LsrError
from lsr.core.protocols import Insight
from lsr.core.verdict import Attempt, Program, TestResult, Verdict
from lsr.judge.judge import TestJudge
from lsr.judge.parallel import ParallelJudge
from tests.judge.support import RIGHT
from tests.waiting import PATIENCE, is_alive, until


@pytest.fixture
def spare(model):
    """Makes a toy model that leaves two cores free."""

    def use(*bodies):
        toy = model(*bodies)
        toy.spare_cores = 2
        return toy

    return use


@pytest.fixture
def warm_lanes(monkeypatch):
    """The toy model is so quick that it would be done before any lane is ready for a body."""
    works_on = ParallelJudge.works_on

    def once_they_are_warm(self, body, to_beat=0.0):
        if not self._lanes:
            self._open_lanes()
            concurrent.futures.wait(self._lanes.values())
        return works_on(self, body, to_beat)

    monkeypatch.setattr(ParallelJudge, "works_on", once_they_are_warm)


class Background:
    """The bodies that lanes have begun. A lane calls `before_testing` first."""

    def __init__(self):
        self.bodies = []
        self.before_testing = lambda lane: None


@pytest.fixture
def background(warm_lanes, monkeypatch):
    seen = Background()
    judge = TestJudge.judge

    def noted(self, body, **options):
        if threading.current_thread().name.startswith("lsr-tests"):
            seen.bodies.append(body.strip())
            seen.before_testing(self)
        return judge(self, body, **options)

    monkeypatch.setattr(TestJudge, "judge", noted)
    return seen


def until_cancelled(lane):
    until(lane._suite.runner.cancel.is_set)


def live_children():
    return set(filter(is_alive, psutil.Process().children()))


@pytest.mark.parametrize("strategy", ["lsr", "best-of-n"])
def test_several_bodies_are_tested_at_once(doubling, spare, background, strategy):
    spare(*(f"return {n}" for n in range(10)))
    search = doubling.search(strategy=strategy, budget=PATIENCE / 2)

    def hold_until_two_have_begun(lane):
        if len(background.bodies) == 2:
            search.cancel()
        until_cancelled(lane)

    background.before_testing = hold_until_two_have_begun
    assert search.wait().status == "cancelled"
    assert len(background.bodies) == 2


def test_a_pass_in_the_background_can_still_be_refuted(doubling, background):
    doubling.write({"test_z.py": "def test_it(): assert __import__(chr(109)).f(3) == 6"})
    nearly = "return x * 2 if x != 3 else 0"
    main = TestJudge(doubling.suite(), independent=False)
    with contextlib.closing(ParallelJudge(main, 1, NEVER)) as judge:
        assert judge.works_on(nearly)
        attempt = judge.judge(nearly)
        assert attempt.verdict.summary() == "passes 2 tests so far, not confirmed"
        assert judge.confirm(attempt).verdict.status == "failed"
        # The next lane knows of the refutation, and has the test that made it.
        for body, passed in ((nearly, 2), (RIGHT, 3)):
            assert judge.works_on(body)
            verdict = judge.judge(body).verdict
            assert (verdict.passed, verdict.total) == (passed, 3)
    assert background.bodies == [nearly, nearly, RIGHT]


def test_tests_that_may_share_something_outside_take_turns(doubling, spare, background, tmp_path):
    """The next test shows that a lane would otherwise get the second body."""
    spare("return 0", RIGHT)
    assert doubling.search(allow_write=(str(tmp_path),)).wait().status == "passed"
    assert background.bodies == []


def test_a_cancel_ends_the_other_sandboxes_and_loses_no_body(doubling, spare, background):
    spare("return 0", RIGHT)
    before = live_children()
    search = doubling.search()

    def cancel_meanwhile(lane):
        search.cancel()
        until_cancelled(lane)

    background.before_testing = cancel_meanwhile
    assert search.wait().status == "cancelled"
    assert background.bodies == [RIGHT]
    until(lambda: len(live_children() - before) <= 1)
    background.before_testing = lambda lane: None
    assert search.resume().wait().status == "passed"


def test_no_body_waits_for_a_lane_that_is_still_importing(doubling, spare, monkeypatch):
    spare("return 0", RIGHT)
    monkeypatch.setattr(TestJudge, "warm_up", until_cancelled)
    assert doubling.search().wait().status == "passed"


def test_closing_the_client_ends_the_lanes_of_an_unfinished_run(doubling, spare, background):
    spare("return 0", "return 4", "return 1", "return 2")
    before = live_children()
    search = doubling.search()
    next(progress for progress in search if progress.candidates > 1)
    assert len(live_children() - before) > 1
    doubling.client.close()
    until(lambda: not live_children() - before)


def test_the_next_run_ends_the_lanes_of_a_dropped_one_and_the_collector_does_not(
    doubling, spare, background
):
    spare("return 0", "return 4", "return 1", "return 2")
    next(progress for progress in doubling.search() if progress.candidates > 1)
    [judge] = doubling.client._resources.lanes
    gc.collect()  # It may run on any thread, also on one that the end of a run waits for.
    assert judge._lanes
    doubling.search(tokens=20).wait()
    assert not judge._lanes


class FakeJudge:
    """It passes every body. Its twins do what `in_a_lane` does."""

    insight = Insight()

    def __init__(self, in_a_lane=None):
        self._in_a_lane = in_a_lane

    def judge(self, body, **_):
        return Attempt(Program(body), Verdict((TestResult("test_it", "passed"),)))

    def twin(self, cancel):
        twin = FakeJudge()
        twin.judge = self._in_a_lane
        return twin

    def warm_up(self):
        pass

    def close(self):
        pass


def collide(body, **_):
    failure = TestResult("test_it", "failed", "FileExistsError: /shared")
    return Attempt(Program(body), Verdict((failure,)))


def lack_room(body, **_):
    raise LsrError("The sandbox did not start")


@pytest.mark.parametrize("in_a_lane", [collide, lack_room])
def test_lanes_that_do_not_work_are_given_up(warm_lanes, in_a_lane):
    with contextlib.closing(ParallelJudge(FakeJudge(in_a_lane), 2, NEVER)) as judge:
        assert judge.works_on("return 1")
        assert judge.judge("return 1").verdict.share == 1
        assert not judge.works_on("return 2")
