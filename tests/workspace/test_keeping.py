"""Unsaved work on disk: another process sees it, and a damaged file costs only itself."""

import json
from pathlib import Path

import pytest

from lsr.review.answers.answers import Given, KeptAnswers
from lsr.review.answers.expectation import Expectation
from lsr.review.answers.home import Home
from lsr.review.examples.calls import Call
from lsr.review.examples.rows import Row
from lsr.source.function import Identity
from lsr.workspace.keeping import Keeping, Subject

ROOT = Path("/shop")
F = Subject(ROOT / "m.py", Identity("f"))
G = Subject(ROOT / "m.py", Identity("g"))
CALL = Call(("x = ['\u00e9']",), "f(x)", "x")
ROW = Row(CALL, "f(x)", "why", own={"text": "6", "lines": [0]}, others=({"text": "7"},))
HOME = Home(ROOT / "test_m.py", "test_it", is_doctest=False, has_pytest=True, python=Path("python"))
ANSWERS = KeptAnswers(
    ROOT, HOME, (Given(ROW, "wrong", Expectation(CALL, "equals", "7", {"f": "m"})),)
)


def keeping(notices):
    return Keeping(KeptAnswers, "answers", notices.append)


def test_another_process_sees_each_change():
    notices = []
    first = keeping(notices)
    second = keeping(notices)
    assert second.get(F) is None
    first.put(F, ANSWERS)
    assert second.get(F) == ANSWERS
    assert (second.subjects_in(ROOT), second.subjects_in(Path("/other"))) == ([F], [])
    second.put(F, None)
    assert first.get(F) is None and not notices


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: "[1]",
        lambda text: "[" * 100_000,
        lambda text: text.replace('"version": 1', '"version": 2'),
        lambda text: text.replace('"equals"', '"resembles"'),
        lambda text: text.replace('"f(x)"', '"f(x"'),
        lambda text: json.dumps({**json.loads(text), "answers": None}),
    ],
)
def test_a_damaged_file_costs_only_itself(own_home, damage):
    notices = []
    for subject in (F, G):
        keeping(notices).put(subject, ANSWERS)
    [path] = own_home.rglob(f"{F.key}.json")
    damaged = damage(path.read_text())
    path.write_text(damaged)
    again = keeping(notices)
    assert (again.subjects_in(ROOT), again.get(F), again.get(G)) == ([G], None, ANSWERS)
    assert len(notices) == 1 and path.with_suffix(".damaged").read_text() == damaged


def test_what_cannot_be_written_lasts_as_long_as_the_process(own_home):
    (own_home / "reviews").write_text("in the way")
    notices = []
    kept = keeping(notices)
    kept.put(F, ANSWERS)
    assert kept.get(F) == ANSWERS and "will not outlast a restart" in notices[0]
