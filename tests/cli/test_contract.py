import itertools
import re
import subprocess
import sys

import pytest

from lsr.api import Clock, Search
from lsr.cli.main import main

CHECK_FIELDS = {"status", "passed", "total", "tests", "not_run", "message", "imports", "written"}
CHECK_FIELDS |= {"warnings", "examples", "examples_note"}
GENERATE_FIELDS = CHECK_FIELDS | {"body", "candidates", "tokens", "seconds"}


@pytest.mark.parametrize(
    ("body", "status", "word", "passed"),
    [
        ("return x * 2", 0, "passed", 2),
        ("return 4", 1, "failed", 1),
        ("", 1, "failed", 0),
    ],
)
def test_check_with_a_body(doubling, body, status, word, passed):
    code, result = doubling.write({"body.txt": body}).cli("check", "m.py:1", "--body", "body.txt")
    assert (code, set(result)) == (status, CHECK_FIELDS), result
    assert (result["status"], result["passed"], result["total"]) == (word, passed, 2)
    assert len(result["tests"]) == 2


def test_check_does_not_load_llama_cpp(doubling):
    code = "import sys; from lsr.cli.main import main; main(['check', 'm.py::f']); print('llama_cpp' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=doubling.root, capture_output=True, text=True
    )
    assert done.stdout.endswith("f passes 0 of 2 tests.\nFalse\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nothing.py::f"], "nothing.py"),
        (["m.py f"], "PATH::NAME"),
        (["m.py::g"], "no function named g"),
        (["test_m.py:1"], "outside any function"),
        (["broken.py::f"], "syntax error on line 1"),
        (["binary.py::f"], "cannot be decoded"),
        (["m.py::f"], "lsr model pull qwen2.5-coder-1.5b"),
        (["m.py::f", "--model", "gone.gguf"], "gone.gguf"),
        (["m.py::f", "--model", "m.py"], "not a GGUF"),
        (["m.py::f", "--model", "cut.gguf"], "truncated"),
        (["m.py::f", "--model", "cut.gguf", "--python", "/no/python"], "/no/python.*with --python"),
        (["m.py::f", "--model", "cut.gguf", "--python", "false"], "cannot run tests"),
        (["m.py::f", "--budget", "0"], "--budget"),
        (["m.py::f", "--strategy", "luck"], "--strategy"),
        (["m.py::f", "--tests", "gone"], "gone"),
    ],
)
def test_each_error_is_one_clear_message_with_every_field(doubling, real_model, words, cause):
    with real_model.open("rb") as file:
        doubling.write(
            {"broken.py": "def f(:", "binary.py": b"\xff\xfe", "cut.gguf": file.read(3 << 20)}
        )
    status, result = doubling.cli("generate", *words)
    assert (status, set(result)) == (2, GENERATE_FIELDS)
    assert (result["status"], result["total"], result["tests"]) == ("error", 0, [])
    assert re.search(cause, result["message"])


def test_a_function_without_tests(project, model):
    model("return 1")
    status, result = project.write({"m.py": "def f(): ..."}).cli("generate", "m.py::f")
    assert (status, result["status"]) == (1, "no-tests")
    assert "add a test" in result["message"]


def test_generate_prints_a_diff_and_writes_only_when_asked(doubling, model, capsys, monkeypatch):
    engine = model("return 4", "return operator.mul(x, 2)")
    before = doubling.snapshot()
    monkeypatch.chdir(doubling.root)
    assert main(["generate", "m.py::f", "--python", sys.executable]) == 0
    assert (
        "-    raise NotImplementedError\n+    return operator.mul(x, 2)\n"
        in capsys.readouterr().out
    )
    assert doubling.snapshot() == before
    assert engine.prompts[0].context.tests == ("assert f(2) == 4", "assert f(5) == 10")

    status, result = doubling.cli("generate", "m.py::f", "--write")
    assert (status, result["imports"], result["candidates"]) == (0, ["import operator"], 2)
    assert "import operator" in (doubling.root / "m.py").read_text() and result["written"]


def test_at_the_end_of_the_budget_the_best_attempt_is_returned_but_not_written(
    doubling, model, monkeypatch
):
    model("return 0", "return 4", endless=True)
    events_of = Search.__iter__

    def until_the_second_body(search):
        """The clock stands still until that one is the best, and then it races."""
        for event in events_of(search):
            if event.best and event.program.body == "return 4\n":
                monkeypatch.setattr(Clock, "now", lambda _: next(later))
            yield event

    later = itertools.count(100, 100)
    monkeypatch.setattr(Clock, "now", lambda _: 0)
    monkeypatch.setattr(Search, "__iter__", until_the_second_body)
    before = doubling.snapshot()
    status, result = doubling.cli("generate", "m.py::f", "--write", "--budget", "2")
    assert (status, result["status"]) == (1, "failed")
    assert (result["body"], result["passed"]) == ("return 4\n", 1)
    assert doubling.snapshot() == before


def test_the_real_model_writes_a_function_that_plain_pytest_accepts(doubling, real_model):
    status, result = doubling.cli(
        "generate", "m.py::f", "--model", real_model, "--write", "--budget", "120"
    )
    assert (status, result["status"]) == (0, "passed")
    assert result["tokens"] > 20
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=doubling.root).returncode == 0


def test_doctor_works_without_a_model_and_fails_on_a_broken_interpreter(project, real_model):
    status, result = project.cli("doctor")
    levels = {finding["topic"]: finding["level"] for finding in result["findings"]}
    assert (status, levels["model"]) == (0, "note")
    status, result = project.cli("doctor", "--python", "/no/python", "--model", real_model)
    topics = {finding["topic"] for finding in result["findings"]}
    assert status == 2 and {"runtime", "GPU", "model", "speed"} < topics
