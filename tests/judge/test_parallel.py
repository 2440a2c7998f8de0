"""Testing in the background, while the model goes on."""

import psutil
import pytest

from lsr.judge.judge import TestJudge
from tests.waiting import until

SLOW = "return __import__('time').sleep(1) or {}"


@pytest.fixture
def spare(model):
    def use(*bodies):
        toy = model(*bodies)
        toy.spare_cores = 2
        return toy

    return use


def most_at_once(monkeypatch):
    judge = TestJudge.judge
    running = set()
    most = [0]

    def counted(self, body, *rest):
        running.add(body)
        most[0] = max(most[0], len(running))
        try:
            return judge(self, body, *rest)
        finally:
            running.discard(body)

    monkeypatch.setattr(TestJudge, "judge", counted)
    return most


@pytest.mark.parametrize("strategy", ["lsr", "best-of-n"])
def test_several_bodies_are_tested_at_once(doubling, spare, monkeypatch, strategy):
    spare("return 0", *(SLOW.format(n) for n in range(9)))
    most = most_at_once(monkeypatch)
    search = doubling.search(strategy=strategy, budget=170)
    for _ in search:
        if most[0] > 1:
            search.cancel()
    assert most[0] > 1


def test_a_pass_in_the_background_can_still_be_refuted(doubling, spare):
    far = "def test_it(): assert getattr(__import__(chr(109)), 'f')(3) == 6"
    spare("return 0", "return x * 2 if x != 3 else 0", "y = x\nreturn y * 2")
    result = doubling.write({"test_z.py": far}).search().wait()
    assert result.status == "passed" and "y * 2" in result.progress.program.body


def test_tests_that_may_share_something_outside_take_turns(doubling, spare, monkeypatch, tmp_path):
    spare("return 0", "return 1", "return 2", "return x * 2")
    most = most_at_once(monkeypatch)
    assert doubling.search(allow_write=(str(tmp_path),)).wait().status == "passed"
    assert most[0] == 1


def test_a_cancel_ends_the_other_sandboxes_and_loses_no_body(doubling, spare):
    spare("return 0", SLOW.format("x * 2"))
    before = set(psutil.Process().children())
    search = doubling.search()
    for _ in search:
        if len(search.bodies) == 2:
            search.cancel()
    assert search.wait().status == "cancelled"
    until(lambda: len(set(psutil.Process().children()) - before) <= 1)
    assert search.resume().wait().status == "passed"


def test_no_body_waits_for_a_lane_that_is_still_importing(doubling, spare, monkeypatch):
    spare("return 0", "return x * 2")
    monkeypatch.setattr(TestJudge, "warm_up", lambda lane: until(lane._suite.runner.cancel.is_set))
    assert doubling.search().wait().status == "passed"


def test_closing_the_client_ends_the_lanes_of_an_unfinished_run(doubling, spare):
    spare("return 0", "return 1", SLOW.format(2), SLOW.format(3))
    before = set(psutil.Process().children())
    search = doubling.search()
    next(progress for progress in search if progress.candidates > 1)
    doubling.client.close()
    until(lambda: all(p.status() == "zombie" for p in set(psutil.Process().children()) - before))
