"""Exercism's exercises as tasks."""

import json

import pytest

from lsr.bench.results import read_runs
from lsr.bench.tasks import load_tasks
from lsr.cli.main import main
from lsr.core.errors import LsrError

TESTS = "from m import f\ndef test_a(): assert f(2) == 4\ndef test_b(): assert f(5) == 10\n"


def add_exercise(checkout, name, stub, exemplar=""):
    folder = checkout / "exercises" / name
    roles = {"solution": ["m.py"], "test": ["m_test.py"], "exemplar": [".meta/exemplar.py"]}
    files = {"m.py": stub, "m_test.py": TESTS, ".meta/exemplar.py": exemplar}
    files |= {".meta/config.json": json.dumps({"files": roles})}
    files |= {
        ".docs/instructions.md": 'Double """it""" \\d.',
        ".docs/instructions.append.md": "More.",
    }
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)


@pytest.fixture
def checkout(tmp_path):
    stubs = 'def f(x):\n    """Twice."""\n\n\ndef g():\n    """One."""\n'
    add_exercise(
        tmp_path, "concept/a", stubs, "def f(x):\n    return x + x\ndef g():\n    return 1\n"
    )
    add_exercise(tmp_path, "practice/b", "def f(x):\n    pass\n")
    add_exercise(tmp_path, "practice/c", "N = None\ndef f(x):\n    pass\n")
    add_exercise(tmp_path, "practice/d", "class C:\n    pass\n")
    return tmp_path


def test_instructions_become_the_docstring_and_what_needs_more_is_named(checkout):
    skipped = []
    (task,) = load_tasks(checkout, ["exercism"], "all", skipped.append)
    names = {}
    exec(dict(task.files)["m.py"], names)
    assert names["f"].__doc__.split() == ["Double", "'''it'''", "\\d.", "More."]
    assert skipped == ["c is left out: it also needs N."]


def test_a_stub_has_its_neighbours_solved_and_never_itself(checkout):
    texts = {t.name: dict(t.files)["m.py"] for t in load_tasks(checkout, ["exercism-stubs"], "all")}
    assert "x + x" not in texts["f"] and "return 1" in texts["f"] and "x + x" in texts["g"]


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(LsrError, match="checkout of exercism/python"):
        load_tasks(tmp_path, ["exercism"], "all")


@pytest.mark.slow
def test_a_run_shows_its_progress_and_what_the_search_added(checkout, model, capsys):
    model("return x + 2", "return x * 2")
    words = ["--data", str(checkout), "--sets", "exercism", "--out", str(checkout / "out")]
    assert main(["bench", "run", *words, "--strategy", "lsr,greedy"]) == 0
    assert [run.hidden for run in read_runs([checkout / "out"])] == [True, False]
    shown = capsys.readouterr()
    assert "[1/2] Exercism/b lsr: hidden" in shown.err and "left" in shown.err
    assert "1 of 1 (100%)" in shown.out
