import dataclasses

import pytest

from lsr.bench.results import Improvement, RunRecord, append_run
from lsr.bench.shorten import shortened
from lsr.cli.main import main
from lsr.core.errors import LsrError


def passing(task, tokens, candidates, body, *improvements):
    return RunRecord(
        task,
        "lsr",
        seed=0,
        model="m",
        budget=20.0,
        public=True,
        hidden=True,
        seconds=improvements[-1].seconds,
        tokens=tokens,
        candidates=candidates,
        improvements=improvements,
        body=body,
    )


HALFWAY = Improvement(2, 80, 0.5)
EARLY = passing("early", 90, 1, "a", Improvement(3, 90, 1))
LATE = passing("late", 800, 9, "b", HALFWAY, Improvement(12, 800, 1))


def test_a_run_that_ended_in_time_only_changes_its_budget():
    assert shortened([EARLY], 10) == [dataclasses.replace(EARLY, budget=10)]


def test_a_later_pass_does_not_count():
    (run,) = shortened([LATE], 10)
    assert (run.public, run.hidden, run.seconds, run.tokens) == (False, False, 10, None)
    assert run.improvements == (HALFWAY,)


def test_a_program_that_was_never_bettered_keeps_its_score():
    stuck = dataclasses.replace(LATE, public=False, seconds=20.1, improvements=(HALFWAY,))
    (run,) = shortened([stuck], 10)
    assert (run.public, run.hidden, run.body) == (False, True, "b")


def test_a_run_made_with_that_budget_is_preferred_and_left_whole():
    real = dataclasses.replace(LATE, budget=10.0, seconds=10.1)
    assert shortened([real, LATE], 10) == shortened([LATE, real], 10) == [real]


@pytest.mark.parametrize(
    ("budget", "words"), [(30, "had only 20 s"), (0, "above 0"), (float("nan"), "above 0")]
)
def test_a_budget_that_the_runs_cannot_answer_is_refused(budget, words):
    with pytest.raises(LsrError, match=words):
        shortened([EARLY], budget)


def test_the_report_makes_up_no_counts(tmp_path, capsys):
    for run in (EARLY, LATE):
        append_run(tmp_path / "a", run)
    assert main(["bench", "report", str(tmp_path / "a"), "--budget", "10"]) == 0
    text = capsys.readouterr().out
    assert "m, 10 s, 2 tasks" in text
    assert "| `lsr` | 50.0 | 50.0 | - | - | 0 of 1 | - | - | 6.5 |" in text
