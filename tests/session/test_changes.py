"""When a running search takes up a change."""

import pytest

import lsr
from lsr.session.changes import EditWatch
from lsr.session.resources import Resources
from lsr.session.session import Session
from tests.clock import SetClock


@pytest.mark.parametrize(
    ("file", "pause", "at_any_file", "is_taken_up"),
    [
        ("other.py", 0.5, False, False),
        ("other.py", 1.0, False, True),
        ("data.csv", 5.0, False, False),
        ("data.csv", 5.0, True, True),
    ],
)
def test_code_is_taken_up_after_a_pause(tmp_path, file, pause, at_any_file, is_taken_up):
    (tmp_path / "m.py").write_text("def f(): ...")
    tracker = Session(Resources(print), lsr.Target(tmp_path / "m.py", "f", tmp_path), "fix").tracker
    tracker.rebase()
    clock = SetClock()
    edits = EditWatch(tracker, clock)
    (tmp_path / file).write_text("x = 1")
    edits.look()
    clock.sleep(pause)
    edits.look(at_any_file=at_any_file)
    assert edits.has_overtaken == is_taken_up
    assert tracker.is_stale
