"""A write is all or nothing, whatever cuts it short."""

import errno
import os
import signal
import subprocess
import sys

import pytest

import lsr
from lsr.workspace import transaction
from lsr.workspace.saving import write_all
from tests.systems import posix_only
from tests.workspace import accidents
from tests.workspace.accidents import NEW, OLD, changes_in, cutting_short

STEPS = range(1, 10)


def write_and_be_killed(root, step):
    done = subprocess.run([sys.executable, "-P", accidents.__file__, root, str(step)], check=False)
    assert done.returncode == -signal.SIGKILL


@pytest.fixture
def files(project):
    project.write(dict.fromkeys(["a.py", "b.py", "c.py"], OLD))
    os.link(project.root / "b.py", project.root / "link")
    return project


def test_each_file_is_written_and_a_hard_link_stays(files, own_home):
    write_all(changes_in(files.root))
    assert {path.name: path.read_text() for path in files.root.iterdir()} == dict.fromkeys(
        ["a.py", "b.py", "c.py", "link", "new.py"], NEW
    )
    assert list((own_home / "writes").iterdir()) == []


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left"), lsr.LsrError),
    ],
)
@pytest.mark.parametrize("step", STEPS)
def test_ctrl_c_or_a_full_disk_changes_nothing(files, monkeypatch, own_home, step, error, raised):
    def fail():
        raise error

    before = files.snapshot()
    cutting_short(monkeypatch.setattr, step, fail)
    with pytest.raises(raised):
        write_all(changes_in(files.root))
    assert files.snapshot() == before and list((own_home / "writes").iterdir()) == []


@posix_only("SIGKILL")
@pytest.mark.parametrize("step", STEPS)
def test_the_next_run_undoes_what_a_kill_has_left(files, step):
    before = files.snapshot()
    write_and_be_killed(files.root, step)
    lsr.Client()
    assert files.snapshot() == before


@posix_only("SIGKILL")
def test_what_the_user_has_saved_since_a_kill_stays(files):
    write_and_be_killed(files.root, STEPS[-1])
    files.write({"a.py": "mine = 1\n", "b.py": "mine = 2\n"})
    notices = []
    lsr.Client(notices.append)
    texts = [(files.root / name).read_text() for name in ("a.py", "b.py", "c.py")]
    assert texts == ["mine = 1\n", "mine = 2\n", OLD] and "c.py was put back" in notices[0]


@pytest.mark.parametrize(
    ("now", "is_ours"),
    [
        (OLD + "\n\n", True),
        (NEW[:3] + OLD[3:] + "\n" * (len(NEW) - len(OLD)), True),
        (NEW, True),
        (OLD, False),
        (NEW[:3], False),
        (OLD + "mine = 1\n", False),
    ],
)
def test_a_torn_write_in_place_is_told_from_a_save(files, now, is_ours):
    files.write({"b.py": now.encode()})
    rewrite = transaction.Rewrite(files.root / "b.py", OLD.encode(), NEW.encode())
    assert transaction._is_ours(rewrite) == is_ours


def test_a_save_at_the_last_moment_is_not_lost(files, monkeypatch):
    replace = os.replace

    def and_a_save(copy, path):
        replace(copy, path)
        files.write({"c.py": "mine = 1\n"})

    monkeypatch.setattr(os, "replace", and_a_save)
    with pytest.raises(lsr.LsrError, match=r"c\.py changed"):
        write_all(changes_in(files.root))
    texts = {path.name: path.read_text() for path in files.root.glob("*.py")}
    assert texts == {"a.py": OLD, "b.py": OLD, "c.py": "mine = 1\n"}


def test_a_refusal_leaves_another_runs_equal_write_alone(files):
    first, second = (transaction.Rewrite(files.root / "a.py", OLD.encode(), b"new") for _ in "ab")
    transaction.commit([first])
    with pytest.raises(lsr.LsrError, match="changed"):
        transaction.commit([second])
    assert (files.root / "a.py").read_text() == "new"


@posix_only("a signal to this process")
@pytest.mark.parametrize("target", ["m.py::f", "m.py"])
def test_ctrl_c_during_a_write_leaves_a_true_report(doubling, model, monkeypatch, target):
    model("return x * 2")
    replace = os.replace

    def and_ctrl_c(copy, path):
        replace(copy, path)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(os, "replace", and_ctrl_c)
    status, result = doubling.cli("generate", target, "--write")
    assert (status, result["written"]) == (0, True)
    assert "x * 2" in (doubling.root / "m.py").read_text()


@posix_only("a signal to this process")
def test_ctrl_c_during_a_search_says_so_and_what_was_written(doubling, model, monkeypatch):
    toy = model(answers={"f": ["return x * 2"], "g": ["return 0"]}, endless=True)
    module = (doubling.root / "m.py").read_text() + "def g(x): raise NotImplementedError\n"
    doubling.write({"m.py": module, "test_z.py": "import m\ndef test(): assert m.g(1) == 2"})
    encode = toy.encode
    once = iter([True])

    def interrupted(prompt, cancel):
        if prompt.context.name == "g" and next(once, False):
            signal.raise_signal(signal.SIGINT)
        return encode(prompt, cancel)

    monkeypatch.setattr(toy, "encode", interrupted)
    status, result = doubling.cli("generate", "m.py", "--write")
    assert (status, result["written"]) == (1, True)
    assert result["message"] == "Interrupted. 1 of 2 functions pass; left: g. Written to m.py."
