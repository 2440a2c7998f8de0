"""What the command says when something is off, and what it leaves behind."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from lsr.cli.main import main
from lsr.core.verdict import Program
from tests.cli.support import write
from tests.systems import posix_only
from tests.waiting import until


def test_a_body_that_does_not_compile_is_quoted_and_not_the_old_file(doubling):
    message = doubling.try_body("break")["tests"][0]["message"]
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
    doubling.write({"m.py": "def f[T](x: T): ..."})
    answer = doubling.try_body("return x * 2", *python)
    assert answer["status"] == "passed" or "newer Python" in answer["message"]


def test_an_exclusion_that_fits_no_test_is_named(doubling):
    answer = doubling.try_body("return x * 2", "--exclude", "test_m.py::test_tow")
    assert answer["message"] == "f passes 2 tests. No test is named test_m.py::test_tow."
    answer = doubling.try_body("return x * 2", "--exclude", "test_m.py::test_two")
    assert answer["message"] == "f passes 1 test."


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
    (scratch := tmp_path / "temporary").mkdir()
    doubling.write({"conftest.py": "import time\ntime.sleep(20)"})
    command = [sys.executable, "-m", "lsr", "check", "m.py::f", "--python", sys.executable]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with psutil.Popen(command, cwd=doubling.root, env=environment, stderr=subprocess.PIPE) as lsr:
        until(lambda: list(scratch.glob("lsr-*/flags")))
        lsr.send_signal(getattr(signal, name))
        assert b"Traceback" not in lsr.stderr.read()
    until(lambda: not list(scratch.iterdir()))


def test_write_keeps_hard_links_and_extended_attributes(doubling):
    path = doubling.root / "m.py"
    other = doubling.root / "other.txt"
    try:
        os.setxattr(path, "user.note", b"mine")
    except (AttributeError, OSError):
        pytest.skip("This file system has no extended attributes.")
    write(path, doubling.suite().function, Program("return 1"))
    assert os.getxattr(path, "user.note") == b"mine"
    os.link(path, other)
    write(path, doubling.suite().function, Program("return 2"))
    assert other.read_text().endswith("    return 2\n") and other.samefile(path)
    assert not list(doubling.root.glob(".lsr-*"))
