import contextlib
import sqlite3
from unittest import mock

import pytest

from lsr.bench.report import tables
from lsr.bench.results import Improvement, RunRecord, append_run, read_runs
from lsr.bench.statistics import difference, paired, pass_at_k, ratio
from lsr.bench.tasks import load_tasks
from lsr.bench.variants import Variant
from lsr.cli.main import main
from lsr.core.errors import LsrError
from lsr.core.recording import Recording
from lsr.judge.judge import TestJudge
from lsr.judge.run import cache
from lsr.model.local.process import LocalModel
from tests.bench.tiny_set import bench, write_tasks


@pytest.fixture
def data(tmp_path):
    return write_tasks(tmp_path)


@pytest.mark.slow
def test_resuming_shards_and_the_report(data, model, capsys):
    engine = model("return 0", "return x * 2")
    words = "--strategy", "greedy,best-of-n"
    bench(data, "a", *words, "--shard", "1/2")
    (data / "a").write_bytes((data / "a").read_bytes()[:-30])  # As a kill would leave it.
    assert len(bench(data, "a", *words, "--shard", "1/2")) == 2
    assert len(engine.prompts) == 3
    bench(data, "b", *words, "--shard", "2/2")
    capsys.readouterr()
    files = [str(data / "a"), str(data / "b")]
    assert main(["bench", "report", *files, "--plot", str(data / "p.png")]) == 0
    text = capsys.readouterr().out
    assert "2 tasks" in text and "| `best-of-n` | 100.0 | 100.0 |" in text
    assert "-100.0 [-100.0, -100.0]" in text
    assert (data / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_sweep_is_budgeted_in_rollouts(data, model):
    model("return 0", "return 1", "return 2")
    runs = bench(data, "b", "--strategy", "lsr:n=1", "--sweep", "n=2,3", "--limit", "1")
    assert [run.candidates for run in runs] == [1, 2, 3]


@pytest.mark.slow
def test_a_budget_in_tokens(data, model):
    model("return 0", endless=True)
    (run,) = bench(data, "a", "--strategy", "lsr", "--tokens", "40", "--limit", "1")
    assert run.token_budget == 40 <= run.tokens < 44


def test_tokens_to_a_hidden_pass_count_a_wrong_pass_as_the_whole_budget():
    def run(strategy, **outcome):
        found = (Improvement(1.0, 250, 1.0),)
        return RunRecord(
            "t", strategy, 0, "m", 600, improvements=found, token_budget=1000, **outcome
        )

    runs = [run("old", public=True), run("new", public=True, hidden=True)]
    assert "| `new` | 4.00 [4.00, 4.00] | 1 |" in tables(runs, "old")


def test_a_replay_asks_nothing_and_gives_the_same_runs(data, real_model, capsys, monkeypatch):
    words = "--model", str(real_model), "--record", str(data / "r.db"), "--limit", "1"
    words += "--strategy", "lsr,beam", "--tokens", "120"
    first = bench(data, "a", *words)
    assert "missed 0 of" not in capsys.readouterr().out
    monkeypatch.setattr(LocalModel, "next_tokens", mock.Mock(side_effect=AssertionError))
    monkeypatch.setattr(TestJudge, "judge", mock.Mock(side_effect=AssertionError))
    again = bench(data, "b", *words)
    assert capsys.readouterr().out.count("missed 0 of") == 2
    assert [(r.body, r.tokens, r.hidden) for r in again] == [
        (r.body, r.tokens, r.hidden) for r in first
    ]
    assert first[0].body and first[0].tokens > 40


def test_a_recording_leaves_other_files_alone(tmp_path):
    (tmp_path / "notes").write_text("my notes, which are no database")
    with contextlib.closing(sqlite3.connect(tmp_path / "app.db")) as other:
        other.execute("CREATE TABLE users (name)")
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(LsrError, match="choose another file"):
            Recording(path)
        assert path.read_bytes() == before


@pytest.mark.slow
def test_runs_by_other_code_are_not_resumed_and_not_mixed(data, model, capsys, monkeypatch):
    model("return 0")
    words = "--strategy", "greedy", "--limit", "1"
    (first,) = bench(data, "a", *words)
    assert first.revision.startswith("0.") and "cores" in first.machine
    for module in ("lsr.bench.runner", "lsr.cli.bench"):
        monkeypatch.setattr(f"{module}.revision", lambda: "0.1.0+changed")
    assert len(bench(data, "a", *words)) == 2
    said = capsys.readouterr()
    assert "by other code" in said.err and "`greedy@changed`" in said.out


@pytest.mark.slow
def test_hidden_tests_only_score_and_a_tasks_tests_are_found_once(data, model, monkeypatch):
    engine = model("return x + 2", "return x * 2")
    discover = mock.Mock(wraps=cache.discover)
    monkeypatch.setattr(cache, "discover", discover)
    runs = bench(data, "a", "--strategy", "lsr", "--seeds", "2")
    assert [(run.public, run.hidden, run.candidates) for run in runs] == [(True, False, 1)] * 4
    assert all(len(run.improvements) == 1 for run in runs)
    assert "77" not in repr(engine.prompts) and "SECRET" not in repr(engine.prompts)
    roots = [call.args[0].workspace.root for call in discover.call_args_list]
    assert len(roots) == 4  # The public and the hidden tests of two tasks.
    assert not any(root.exists() for root in roots)


@pytest.mark.slow
def test_a_run_that_ends_in_a_test_leaves_the_next_no_cold_worker(data, model, monkeypatch):
    model("while x: x += 1")
    worker = mock.Mock(wraps=cache.Worker)
    monkeypatch.setattr(cache, "Worker", worker)
    runs = bench(data, "a", "--strategy", "greedy,lsr", "--limit", "1", "--budget", "1.5")
    assert ([run.candidates for run in runs], worker.call_count) == ([0, 0], 2)


@pytest.mark.parametrize("parameter", ["without=nothing", "m=0", "c=high", "q=1"])
def test_a_bad_parameter_is_refused(parameter):
    with pytest.raises(LsrError, match="some of reward"):
        Variant.parse(f"lsr:{parameter}")


def test_tuning_and_reporting_tasks_do_not_overlap(data):
    assert {task.id for task in load_tasks(data, ["mbpp"], "tune")} == {"Mbpp/0", "Mbpp/2"}
    assert {task.id for task in load_tasks(data, ["mbpp"], "report")} == {"Mbpp/1", "Mbpp/3"}


def test_format_1_opens_and_others_are_refused(tmp_path):
    line = (
        '{"version": 1, "task": "t", "strategy": "lsr", "seed": 0, "model": "m", "budget": 20.0, "public": true, '
        '"hidden": false, "seconds": 2.5, "tokens": 9, "candidates": 1, "improvements": [[2.5, 9, 1.0]], "body": "b", "error": ""}\n'
    )
    outcome = {"public": True, "seconds": 2.5, "tokens": 9, "candidates": 1, "body": "b"}
    run = RunRecord("t", "lsr", 0, "m", 20.0, improvements=(Improvement(2.5, 9, 1.0),), **outcome)
    path = tmp_path / "a"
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
    times = paired([(2, 1), (20, 10), (8, 4)], ratio)
    assert (times.low, times.value, times.high) == (2, 2, 2)
    gap = paired([(1, 0), (0, 0)] * 10, difference)
    assert 0.2 < gap.low < gap.value == 0.5 < gap.high < 0.8
