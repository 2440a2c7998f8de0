"""Verdicts that a benchmark keeps on disk."""

import contextlib
from unittest import mock

import pytest

from lsr.core.recording import Recording
from lsr.core.verdict import Attempt, NotRun, Program, TestResult, Verdict
from lsr.judge import recorded

# As the first release wrote it. It has no `gaps`.
OLD_ROW = {
    "program": {"body": "return g(x)\n", "imports": ["from n import g"]},
    "verdict": {
        "tests": [
            {
                "id": "test_m.py::test_it",
                "outcome": "failed",
                "message": "It waits.",
                "path": "test_m.py",
                "line": 3,
                "statement": "",
                "expected": "",
                "actual": "",
                "raised": "",
                "refusal": "",
                "output": "",
                "body_line": 0,
                "waits_for": ["n.py::g"],
                "is_xfail": False,
            }
        ],
        "objection": "",
        "indifferent": 0,
        "provisional": False,
        "not_run": [{"id": "test_z.py", "reason": "Skipped."}],
        "unrelated": 1,
        "hidden_variables": ["MY_DB"],
        "unconfirmed": False,
        "is_partial": False,
        "is_fragment": False,
    },
}
WAITING = TestResult(
    "test_m.py::test_it", "failed", "It waits.", "test_m.py", 3, waits_for=("n.py::g",)
)
SKIPPED = NotRun("test_z.py", "Skipped.")
ATTEMPT = Attempt(
    Program("return g(x)\n", ("from n import g",)),
    Verdict((WAITING,), not_run=(SKIPPED,), unrelated=1, hidden_variables=("MY_DB",)),
)


@pytest.fixture
def recording(tmp_path):
    with contextlib.closing(Recording(tmp_path / "recording")) as opened:
        yield opened


def test_the_questions_and_the_rows_of_an_older_recording_still_serve(recording, monkeypatch):
    body = ATTEMPT.program.body
    recording.put(("digest", "plain run", body), OLD_ROW)
    recording.put(("digest", "prune", body), "It fails.")
    monkeypatch.setattr(recorded, "digest_of", lambda basis, function: "digest")
    cannot_run = mock.Mock(spec=["insight"])
    judge = recorded.RecordedJudge(cannot_run, mock.Mock(), mock.Mock(), recording)
    assert judge.confirm(ATTEMPT) == ATTEMPT
    assert judge.prune_reason(body) == "It fails."


def test_a_new_verdict_is_run_once_and_comes_back_whole(recording):
    attempt = Attempt(ATTEMPT.program, Verdict((WAITING,), gaps=(SKIPPED,), unconfirmed=True))
    run = mock.Mock(return_value=attempt)
    assert recorded.recorded_attempt(recording, "question", run) == attempt
    assert recorded.recorded_attempt(recording, "question", run) == attempt
    assert run.call_count == 1
    assert (recording.asked["verdicts"], recording.missed["verdicts"]) == (2, 1)
