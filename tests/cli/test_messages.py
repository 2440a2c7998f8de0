"""What the command says when something is off, and what it leaves behind."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from lsr.cli.main import main
from tests.systems import posix_only
from tests.waiting import until


def test_a_body_that_does_not_compile_is_quoted_and_not_the_old_file(doubling):
    answer = doubling.try_body("break")
    assert (answer["status"], answer["passed"], answer["total"]) == ("failed", 0, 2)
    message = answer["tests"][0]["message"]
    assert "outside loop" in message and "NotImplemented" not in message


def test_a_whole_definition_is_no_body(doubling):
    answer = doubling.try_body("import math\n\ndef f(x):\n    return x * 2\n")
    assert answer["status"] == "error" and "without the `def` line" in answer["message"]
    assert doubling.try_body("def f(x):\n    return x * 2\nreturn f(x)")["status"] == "passed"


@pytest.mark.skipif("LSR_TEST_NEW_PYTHON" not in os.environ, reason="CI names a newer Python")
def test_a_body_and_tests_in_newer_syntax_than_ours(doubling):
    doubling.write({"test_new.py": "import m\ntype N = int\ndef test_it(): assert m.f(3) == 6"})
    python = ("--python", os.environ["LSR_TEST_NEW_PYTHON"])
    assert (
        doubling.try_body("type N = int\nreturn x * 2", *python)["message"] == "f passes 3 tests."
    )
    assert "SyntaxError" in doubling.try_body("return (", *python)["tests"][0]["message"]


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="This Python reads that syntax.")
def test_a_module_in_newer_syntax_than_ours_asks_for_a_newer_python(tmp_path, capsys):
    (tmp_path / "m.py").write_text("def f[T](x: T): ...")
    assert main(["check", f"{tmp_path / 'm.py'}::f", "--python", sys.executable]) == 2
    assert "newer Python" in capsys.readouterr().err


def test_an_exclusion_that_fits_no_test_is_named(doubling):
    words = ["--exclude", "test_m.py::test_two", "--exclude", "test_m.py::test_tow"]
    answer = doubling.try_body("return x * 2", *words)
    assert answer["message"] == "f passes 1 test. No test is named test_m.py::test_tow."


def test_a_tests_words_cannot_steer_the_terminal(doubling, capsys, monkeypatch):
    doubling.write(
        {"test_m.py": "import m\ndef test_it():\n    raise OSError('\\x1b[2J')\n    m.f(1)"}
    )
    monkeypatch.chdir(doubling.root)
    main(["check", "m.py::f", "--python", sys.executable])
    said = "".join(capsys.readouterr())
    assert r"\x1b[2J" in said and "\x1b" not in said


@posix_only("signals")
def test_a_killed_run_is_not_blamed_on_an_import(doubling):
    answer = doubling.write({"conftest.py": "import os\nos.kill(os.getpid(), 9)"}).try_body(
        "return 1"
    )
    assert "killed by signal 9" in answer["message"] and "import" not in answer["message"]


@pytest.mark.slow
def test_ctrl_c_during_the_imports_gives_no_traceback():
    code = """import sys
class Interrupt:
    def find_spec(self, name, *_):
        if name == "lsr.api.client" and sys.meta_path.remove(self) is None: raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupt())
import lsr.__main__"""
    done = subprocess.run([sys.executable, "-c", code, "check", "--json"], capture_output=True)
    assert (done.returncode, done.stderr) == (2, b"")
    assert json.loads(done.stdout)["message"] == "Interrupted."


@posix_only("signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_no_scratch_folder(doubling, tmp_path, name):
    scratch = tmp_path / "temporary"
    scratch.mkdir()
    doubling.write({"conftest.py": "import time\ntime.sleep(600)"})
    command = [sys.executable, "-m", "lsr", "check", "m.py::f", "--python", sys.executable]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with psutil.Popen(command, cwd=doubling.root, env=environment, stderr=subprocess.PIPE) as lsr:
        until(lambda: list(scratch.glob("lsr-*/flags")))
        lsr.send_signal(getattr(signal, name))
        assert b"Traceback" not in lsr.stderr.read()
    until(lambda: not list(scratch.iterdir()))
