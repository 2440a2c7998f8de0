"""The public API, with real tests in the real sandbox."""

import re
import sys
from pathlib import Path
from unittest import mock

import psutil
import pytest

import lsr
from lsr.api.editing import EditorClient
from lsr.core.cancel import NEVER
from lsr.judge.judge import TestJudge
from tests import toy
from tests.clock import SetClock

RIGHT = "return x * 2"
HALF = "return x + 2"


def until(search, condition):
    """Leaves the run unfinished."""
    return next(progress for progress in search if condition(progress))


def test_the_example_in_the_manual(doubling, model, monkeypatch, capsys):
    model(HALF, RIGHT)
    page = (Path(__file__).parents[2] / "docs/api.md").read_text()
    monkeypatch.chdir(doubling.root)
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    exec(
        re.search("```python\n(.*?)```", page, re.DOTALL)[1].replace(
            "shop/cart.py::Cart.total", "m.py::f"
        ),
        {},
    )
    assert "f passes 2 tests" in capsys.readouterr().out
    assert RIGHT in (doubling.root / "m.py").read_text()
    assert all(f"`{name}" in page and getattr(lsr, name) for name in lsr.__all__)


def test_events_go_through_the_phases_and_only_the_last_is_verified(doubling, model):
    model(HALF, RIGHT)
    events = list(doubling.search())
    phases = list(dict.fromkeys(event.phase for event in events))
    assert phases == ["finding tests", "loading model", "searching", "confirming", "finished"]
    assert [event.verified for event in events] == [False] * (len(events) - 1) + [True]


def test_after_reading_ahead_a_line_shows_before_the_tests_are_found(doubling, real_model):
    target = doubling.target(model=str(real_model))
    with EditorClient(print) as client:
        client._resources.clock = SetClock()
        client.read_ahead(target, NEVER)
        events = list(client.generate(target))
    assert next(event.phase for event in events if event.draft) == "finding tests"
    assert events[-1].verified
    assert events[-1].tokens < 25  # The prompt alone is twice that.


def test_a_corrected_test_rescores_the_bodies_and_renews_the_prompt(doubling, model):
    made = model("return 0", "if x == 2:\n    return 4\nreturn x * 2")
    tests = (doubling.root / "test_m.py").read_text()
    search = doubling.write({"test_m.py": tests.replace("== 4", "== 44")}).search()
    assert search.wait().status == "failed"
    doubling.write({"test_m.py": tests})
    assert search.resume().wait().status == "passed"
    search.resume(another=True).wait()
    assert made.prompts[-1].context.tests[0] == "assert f(2) == 4"


def test_when_there_is_no_other_solution_the_last_pass_stays(doubling, model):
    model(RIGHT, "return 0", "return x + x")
    search = doubling.search()
    results = [search.wait(), *(search.resume(another=True).wait() for _ in range(3))]
    assert [result.progress.program.body.strip() for result in results] == [RIGHT] + [
        "return x + x"
    ] * 3
    assert [result.is_repeat for result in results] == [False, False, True, True]
    assert results[-1].status == "passed" and "No other solution" in results[-1].message
    assert search.resume().wait().message.startswith("f passes 2 tests")


def test_a_cancel_while_old_bodies_are_retested_loses_none(doubling, model):
    model(*(f"return x + {n}" for n in range(20, 36)))
    search = doubling.search()
    assert search.wait().progress.candidates == 16
    doubling.write({"test_m.py": "from m import f\ndef test_it(): assert f(1) == 36"})
    until(search.resume(), lambda progress: progress.phase == "searching" and not progress.is_stale)
    search.cancel()
    assert (search.wait().status, len(search.bodies)) == ("cancelled", 16)
    assert search.retest().wait().progress.program.body == "return x + 35\n"


def test_a_body_that_was_being_judged_at_the_end_of_the_budget_is_kept(
    doubling, model, clock, monkeypatch
):
    made = model(RIGHT)
    judge = TestJudge.judge

    def too_slowly(*arguments, **options):
        clock.sleep(11)
        return judge(*arguments, **options)

    search = doubling.search(budget=10)
    with monkeypatch.context() as patch:
        patch.setattr(TestJudge, "judge", too_slowly)
        assert (search.wait().status, len(search.bodies)) == ("failed", 1)
    spent = made.evaluated
    assert (search.resume().wait().status, made.evaluated) == ("passed", spent)


def test_resuming_uses_the_present_model_and_unloads_the_other(doubling, monkeypatch, tmp_path):
    made = {"": toy.ToyModel([RIGHT]), "http://127.0.0.1:1": toy.ToyModel([HALF])}
    toy.use(lambda settings: made[settings.remote_url], monkeypatch.setattr)
    local, remote = made.values()
    search = doubling.search(remote_url="http://127.0.0.1:1")
    search.wait()
    sent = remote.evaluated
    search.target = doubling.target()
    assert search.resume().wait().status == "passed"
    assert (remote.evaluated, remote.is_loaded, local.is_loaded) == (sent, False, True)
    assert {"return x + 2", "return x * 2"} <= {node.line for node in search.tree()}


def test_other_uses_of_the_model_and_its_crashes_cost_no_token_twice(doubling, model):
    made = model("return 0", endless=True)
    with EditorClient(print) as client:
        search = client.generate(doubling.target())
        for count in range(3, 15, 3):
            until(search.resume(), lambda progress: progress.candidates >= count)  # noqa: B023
            search.cancel()
            search.wait()
            asked = list(made.asked)
            made.crashes = 0
            client.read_ahead(doubling.target(), NEVER)
            made.asked = asked
            made.crashes = 1
    assert len(made.asked) == len(set(made.asked)) > 20


@pytest.mark.parametrize("before", [[], ["return 0"]])
def test_a_right_body_that_is_slow_passes_as_it_does_in_a_check(project, model, before):
    project.write(
        {"m.py": "def f(x): ...", "test_m.py": "from m import f\ndef test_it(): assert f(2) == 4"}
    )
    model(*before, "time.sleep(1.3)\nreturn x * 2")
    assert project.search().wait().status == "passed"


def test_an_endless_body_gets_one_full_deadline_at_most(doubling, model):
    model("return 0", "while x:\n    x += 1\nreturn x")
    search = doubling.search(test_timeout=1.5)
    search.wait()
    assert "Still running after 1.5 s." in {
        test.message for node in search.tree() for test in node.attempt.verdict.tests
    }


@pytest.mark.parametrize("text", [None, "def g(x): ..."])
def test_a_function_that_goes_away_ends_the_search_with_a_message(doubling, model, text):
    model("return 0", endless=True, pause=0.01)
    search = doubling.search(budget=600)
    until(search, lambda progress: progress.candidates)
    doubling.write({"m.py": text}) if text else (doubling.root / "m.py").unlink()
    with pytest.raises(
        lsr.LsrError, match="no longer in m.py" if text else "m.py has been deleted"
    ):
        search.wait()


def test_a_test_that_is_corrected_during_a_search_is_taken_up(doubling, model):
    model(HALF, endless=True, pause=0.01)
    search = doubling.search(budget=600)
    until(search, lambda progress: progress.candidates > 1)
    doubling.edit({"test_m.py": "from m import f\ndef test_it(): assert f(5) == ("})
    until(search, lambda progress: progress.phase == "finding tests")
    doubling.edit({"test_m.py": "from m import f\ndef test_it(): assert f(5) == 7"})
    assert search.wait().message.startswith("f passes 1 test ")


@pytest.mark.parametrize("depth", ["worker", "session"])
def test_a_sandbox_that_is_killed_from_outside_is_not_blamed_on_a_body(doubling, model, depth):
    model("return 0", RIGHT)
    search = doubling.search()
    until(search, lambda progress: progress.candidates)
    family = psutil.Process(
        doubling.client._resources.search_suites._prepared.suite.runner.worker._process.pid
    )
    pythons = [
        each for each in (family, *family.children(recursive=True)) if "python" in each.name()
    ]
    pythons[0 if depth == "worker" else -1].kill()
    assert search.wait().status == "passed"


def test_tests_that_pass_with_any_body_do_not_dilute_the_reward(doubling, model):
    model(HALF)
    doubling.write(
        {"test_more.py": "from m import f\n" + "".join(f"def test_{n}(): f(1)\n" for n in range(8))}
    )
    verdict = doubling.search().wait().progress.best.verdict
    assert (verdict.summary(), verdict.reward) == ("passes 9 of 10 tests", 0.5)


@pytest.mark.parametrize(("file", "named"), [("server.log", "server.log"), ("out/{}.png", "out")])
def test_a_file_that_never_rests_is_disregarded_and_named(doubling, model, file, named):
    model(RIGHT)
    search = doubling.search()
    for number, _ in enumerate(search):
        doubling.write({file.format(number): "x" * number})
    assert search.wait().status == "passed"
    assert doubling.notices[-1].endswith(f"keeps changing: {named}.")


def test_code_that_never_rests_leaves_a_pass_stale_and_unwritten(doubling, model):
    model(RIGHT)
    search = doubling.search()
    for number, _ in enumerate(search):
        doubling.write({"other.py": "#" * number})
    assert search.wait().status == "stale" and "other.py" in search.wait().message
    with pytest.raises(lsr.LsrError, match="changed during the search"):
        search.write()


def test_what_the_tests_may_write_does_not_make_a_pass_stale(doubling, model):
    model(RIGHT)
    test = "import m, time\ndef test_it(): m.f(1); open(f'out/{time.time()}', 'w').close()"
    search = doubling.write({"out/keep": "", "test_out.py": test}).search(allow_write=("out",))
    assert search.wait().status == "passed"
    assert not any("keeps changing" in notice for notice in doubling.notices)


def test_a_second_search_cancels_the_first_which_can_be_resumed(doubling, model):
    model("return x - 1", RIGHT)
    doubling.write(
        {"n.py": "def g(x): ...", "test_n.py": "from n import g\ndef test_it(): assert g(1) == 0"}
    )
    first = doubling.search()
    second = doubling.search("n.py::g")
    until(first, lambda progress: progress.candidates)
    assert (second.wait().status, first.wait().status) == ("passed", "cancelled")
    assert first.resume().wait().progress.program.body == RIGHT + "\n"


def test_a_command_notices_what_the_basis_does_not_cover(doubling, model):
    model(RIGHT)
    test = "from m import f\nK = int(open('.cfg/k').read())\ndef test_k(): assert f(1) == K"
    search = doubling.write({"test_k.py": test, ".cfg/k": "2"}).search()
    statuses = [search.wait().status]
    for k, command in (("3", search.retest), ("2", search.resume)):
        doubling.write({".cfg/k": k})
        statuses.append(command().wait().status)
    assert statuses == ["passed", "failed", "passed"]


def test_a_blocker_that_is_mended_outside_the_workspace_is_gone(doubling, model):
    model(RIGHT)
    doubling.write({"test_k.py": "from m import f\ndef test_k(): open('.cfg/k'); assert f(1) == 2"})
    with pytest.raises(lsr.LsrError, match="fails before it calls") as raised:
        doubling.search().wait()
    assert raised.value.code == "blocked-test" and "--exclude" not in str(raised.value)
    assert doubling.write({".cfg/k": ""}).search().wait().status == "passed"


def test_a_taken_body_stays_through_a_retest(doubling, model):
    model(RIGHT, "return x + x")
    search = doubling.search()
    search.wait()
    search.resume(another=True).wait()
    search.take(next(node.id for node in search.tree() if node.line == RIGHT))
    doubling.write({"other.py": ""})
    assert search.retest().wait().progress.program.body == RIGHT + "\n"


def test_a_taken_body_can_be_reviewed(doubling, model):
    model(RIGHT)
    search = doubling.search()
    search.wait()
    search.take(next(node.id for node in search.tree() if node.line == RIGHT))
    assert search.review().examples


def test_a_rival_never_replaces_the_pass_when_another_was_sought_in_vain(doubling, model):
    model(RIGHT, "return x + x")
    search = doubling.search()
    search.wait()
    search.resume(another=True).cancel()
    assert search.wait().progress.verified
    assert search.seek_rivals()
    assert search.progress().verified
    assert search.retest().wait().progress.program.body == RIGHT + "\n"
    search.write()
    assert RIGHT in (doubling.root / "m.py").read_text()


def test_a_search_that_waits_for_a_data_file_goes_on_when_it_comes(doubling, model):
    model(HALF, endless=True, pause=0.01)
    search = doubling.search(budget=600)
    until(search, lambda progress: progress.candidates > 1)
    doubling.write(
        {"test_m.py": "from m import f\nK = int(open('k').read())\ndef test_it(): assert f(5) == K"}
    )
    for _ in range(3):
        until(search, lambda progress: progress.phase == "finding tests")
    doubling.write({"k": "7"})
    assert search.wait().status == "passed"


def test_ctrl_c_in_a_call_to_the_model_leaves_no_reply_behind(doubling, real_model, monkeypatch):
    search = doubling.search(model=str(real_model), budget=600)
    until(search, lambda progress: progress.phase == "searching")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("pickle.load", mock.Mock(side_effect=KeyboardInterrupt))
        search.wait()
    assert search.resume().wait().status == "passed"
