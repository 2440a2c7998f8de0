"""`lsr check` on a file, a folder or a change."""

import subprocess

import pytest

SOURCE = """
import abc

def f(x):
    return x * 2

def g(x):
    return x + 1

def untested(x):
    return x

class Base(abc.ABC):
    @abc.abstractmethod
    def size(self): ...
"""
TESTS = "from m import f, g\ndef test_f(): assert f(2) == 4\ndef test_g(): assert g(2) == 3\n"


def statuses(answer):
    return {each["target"]: each["status"] for each in answer["functions"]}


@pytest.fixture
def git(project):
    def run(*words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(
            ["git", *identity, *words], cwd=project.root, check=True, capture_output=True
        )

    project.write({"m.py": SOURCE, "test_m.py": TESTS, "pyproject.toml": ""})
    run("init")
    return run


def test_a_folder_shares_the_runs_of_the_suite(project, tmp_path):
    (out := tmp_path / "out").mkdir()
    counting = f"def test_other(): open({str(out / 'runs')!r}, 'a').write('x')\n"
    project.write({"m.py": SOURCE, "test_m.py": TESTS + counting, "broken.py": "def (:"})
    status, answer = project.cli("check", ".", "--examples", "--allow-write", out)
    assert status == 2 and statuses(answer) == {
        "broken.py": "error",
        "m.py::f": "passed",
        "m.py::g": "passed",
        "m.py::untested": "no-tests",
    }
    assert all(each["examples"] for each in answer["functions"] if each["status"] == "passed")
    # One run shows which tests call what, and one decides.
    assert (out / "runs").read_text() == "xx"


def test_the_runs_under_other_hash_seeds_are_shared_and_blame_the_right_function(
    project, tmp_path, monkeypatch
):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    (out := tmp_path / "out").mkdir()
    source = SOURCE + "def h():\n    return list({'a', 'b'})\n"
    tests = f"""
import os, m
def test_h(): assert m.h() and os.environ.get('PYTHONHASHSEED') != '8'
def test_other(): open({str(out / "seeds")!r}, 'a').write(os.environ.get('PYTHONHASHSEED', ''))
"""
    project.write({"m.py": source, "test_m.py": TESTS + tests})
    _, answer = project.cli("check", "m.py", "--allow-write", out)
    assert [statuses(answer)[f"m.py::{name}"] for name in "fgh"] == ["passed", "passed", "failed"]
    assert (out / "seeds").read_text().count("5") == 1


def test_only_the_function_at_fault_fails(project):
    project.write({"m.py": SOURCE.replace("x + 1", "x"), "test_m.py": TESTS})
    _, answer = project.cli("check", "m.py")
    assert [statuses(answer)[f"m.py::{name}"] for name in "fg"] == ["passed", "failed"]


def test_a_change_has_the_functions_that_differ(project, git):
    assert len(statuses(project.cli("check", "--changed")[1])) == 3  # Nothing is committed yet.
    git("add", ".")
    git("commit", "-m", "First")
    status, answer = project.cli("check", "--changed")
    assert (status, answer["functions"]) == (0, [])
    changed = SOURCE.replace("x * 2", "x + x").replace("x + 1", "x + 1  # only a comment")
    project.write({"m.py": changed, "n\u00e9w one.py": "def h(): return 1\n"})
    expected = {"m.py::f": "passed", "n\u00e9w one.py::h": "no-tests"}
    assert statuses(project.cli("check", "--changed")[1]) == expected
    git("commit", "-am", "Second")
    assert statuses(project.cli("check", "m.py", "--changed", "HEAD~")[1]) == {"m.py::f": "passed"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--changed", "nowhere"], "no revision nowhere"),
        (["test_m.py"], "no function to check"),
        (["m.py", "--body", "m.py"], "one function"),
        ([], "nothing to check"),
    ],
)
def test_what_is_refused(project, git, words, message):
    status, answer = project.cli("check", *words)
    assert status == 2 and message in answer["message"]


def test_a_changed_constant_changes_its_functions_also_one_that_runs_at_import(project, git):
    source = "K = 2\ndef f(x):\n    return x * K\ndef g(x):\n    return x + 1\nFOUR = f(2)\n"
    tests = "import m\ndef test_f(): assert m.FOUR == 4\ndef test_g(): assert m.g(1) == 2\n"
    project.write({"m.py": source, "test_m.py": tests})
    git("add", ".")
    git("commit", "-m", "First")
    project.write({"m.py": source.replace("K = 2", "K = 3")})
    assert statuses(project.cli("check", "--changed", "m.py")[1]) == {"m.py::f": "failed"}


def test_a_change_needs_a_repository(project):
    _, answer = project.write({"m.py": SOURCE}).cli("check", "--changed")
    assert "not in a git repository" in answer["message"]
