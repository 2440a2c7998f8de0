from unittest import mock

import pytest

from lsr.actions import lab
from lsr.bench.results import Run, append_run, read_runs
from lsr.bench.runner import Variant
from lsr.bench.statistics import paired, pass_at_k
from lsr.bench.tasks import load_tasks
from lsr.cli.main import main
from lsr.core.errors import LsrError
from tests import scripted
from tests.bench.tiny_set import bench, write_tasks


@pytest.fixture
def data(tmp_path):
    return write_tasks(tmp_path)


def test_hidden_tests_score_but_are_never_shown(data, monkeypatch):
    engine = scripted.use(scripted.ScriptedEngine(["return x + 2"]), monkeypatch.setattr)
    (run,) = bench(data, "a", "--strategy", "lsr", "--limit", "1")
    assert (run.public, run.hidden, len(run.improvements)) == (True, False, 1)
    assert "77" not in repr(engine.briefs) and "SECRET" not in repr(engine.briefs)


def test_resuming_shards_and_the_report(data, monkeypatch, capsys):
    engine = scripted.use(
        scripted.ScriptedEngine(["return 0", "return x * 2"]), monkeypatch.setattr
    )
    words = "--strategy", "greedy,best-of-n"
    bench(data, "a", *words, "--shard", "1/2")
    (data / "a").write_bytes((data / "a").read_bytes()[:-30])  # As a kill would leave it.
    assert len(bench(data, "a", *words, "--shard", "1/2")) == 2
    assert len(engine.writers) == 3
    bench(data, "b", *words, "--shard", "2/2")
    capsys.readouterr()
    assert (
        main(["bench", "report", str(data / "a"), str(data / "b"), "--plot", str(data / "p.png")])
        == 0
    )
    text = capsys.readouterr().out
    assert (
        "2 tasks" in text
        and "| `best-of-n` | 100.0 | 100.0 |" in text
        and "-100.0 [-100.0, -100.0]" in text
    )
    assert (data / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_is_budgeted_in_rollouts(data, monkeypatch):
    scripted.use(
        scripted.ScriptedEngine(["return 0", "return 1", "return x * 2"]), monkeypatch.setattr
    )
    runs = bench(data, "a", "--strategy", "l-mcts:n=1", "--sweep", "m=1,2", "--limit", "1")
    assert {run.strategy: run.candidates for run in runs} == {
        "l-mcts:n=1": 3,
        "l-mcts:n=1:m=1": 1,
        "l-mcts:n=1:m=2": 2,
    }


def test_a_task_has_its_tests_found_once_for_all_its_runs(data, monkeypatch):
    scripted.use(scripted.ScriptedEngine(["return x + 2", "return x * 2"]), monkeypatch.setattr)
    discover = mock.Mock(wraps=lab.discover)
    monkeypatch.setattr(lab, "discover", discover)
    runs = bench(data, "a", "--strategy", "greedy,lsr", "--seeds", "2")
    assert [(run.public, run.hidden, run.candidates) for run in runs] == [(True, False, 1)] * 8
    roots = [call.args[0].workspace.root for call in discover.call_args_list]
    assert len(roots) == 4  # The public and the hidden tests of two tasks.
    assert not any(root.exists() for root in roots)


def test_a_run_that_ends_in_a_test_leaves_the_next_no_cold_worker(data, monkeypatch):
    scripted.use(scripted.ScriptedEngine(["while x: x += 1"]), monkeypatch.setattr)
    discover = mock.Mock(wraps=lab.discover)
    monkeypatch.setattr(lab, "discover", discover)
    runs = bench(data, "a", "--strategy", "greedy,lsr", "--limit", "1", "--budget", "0.5")
    assert ([run.candidates for run in runs], discover.call_count) == ([0, 0], 2)


def test_every_name_that_without_has_had_is_accepted():
    released = "cut+merge+distinct+revisit+refine+loops+hedge"
    without = Variant.parse(f"lsr:without={released}").parameters.without
    assert without == {"cut", "deviate", "revisit", "refine", "hedge"}
    with pytest.raises(LsrError, match="some of deviate"):
        Variant.parse("lsr:without=nothing")


def test_tuning_and_reporting_tasks_do_not_overlap(data):
    assert {task.id for task in load_tasks(data, ["mbpp"], "tune")} == {"Mbpp/0", "Mbpp/2"}
    assert {task.id for task in load_tasks(data, ["mbpp"], "report")} == {"Mbpp/1", "Mbpp/3"}


def test_format_1_opens_and_others_are_refused(tmp_path):
    line = (
        '{"version": 1, "task": "t", "strategy": "lsr", "seed": 0, "model": "m", "budget": 20.0, "public": true, '
        '"hidden": false, "seconds": 2.5, "tokens": 9, "candidates": 1, "improvements": [[2.5, 9, 1.0]], "body": "b", "error": ""}\n'
    )
    run, path = (
        Run("t", "lsr", 0, "m", 20.0, True, False, 2.5, 9, 1, ((2.5, 9, 1.0),), "b"),
        tmp_path / "a",
    )
    append_run(path, run)
    assert path.read_text().startswith(line[:-2])
    path.write_text(line)
    assert read_runs([path]) == [run]
    for text, words in (
        (line.replace(": 1,", ": 2,", 1), "upgrade"),
        ("my notes", "not a benchmark result"),
    ):
        path.write_text(text)
        with pytest.raises(LsrError, match=words):
            read_runs([path])


def test_statistics():
    assert [pass_at_k(5, 1, k) for k in (1, 3, 5)] == pytest.approx([0.2, 0.6, 1])
    ratio = paired([(2, 1), (20, 10), (8, 4)], lambda first, second: first / second)
    assert (ratio.low, ratio.value, ratio.high) == (2, 2, 2)
    gap = paired([(1, 0), (0, 0)] * 10, lambda first, second: first - second)
    assert 0.2 < gap.low < gap.value == 0.5 < gap.high < 0.8
