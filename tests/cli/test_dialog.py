"""The terminal's prompt, on a real pseudo-terminal."""

import json
import os
import re
import sys
from pathlib import Path

import pexpect
import pytest

from tests.systems import posix_only
from tests.waiting import PATIENCE

pytestmark = posix_only("a pseudo-terminal")
PROGRAM = """
import json, sys
from lsr.cli.main import main
from tests import toy
toy.use(toy.ToyModel(json.loads(sys.argv[1])))
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def terminal(project):
    def start(*words):
        project.write({"test_m.py": "from m import f\ndef test(): assert f(2) == 4\n"})
        bodies = json.dumps(["return x + 2", "return x * 2"])
        environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), "TERM": "xterm"}
        environment.pop("NO_COLOR", None)
        return pexpect.spawn(
            sys.executable,
            ["-c", PROGRAM, bodies, *words, "m.py::f", "--python", sys.executable],
            timeout=PATIENCE,
            cwd=project.root,
            env=environment,
            encoding="utf-8",
            dimensions=(40, 200),
        )

    return start


def status_of(child):
    child.expect(pexpect.EOF)
    return child.wait()


def test_wrong_then_accept(doubling, terminal):
    child = terminal("generate")
    child.expect(r"\x1b\[32m\+    return x \+ 2")
    child.expect(r"1\. f\((\d+)\) gives")
    x = int(child.match[1])
    for prompt, reply in [("quit", "1"), ("does not matter", "w")]:
        child.expect(prompt)
        child.sendline(reply)
    if child.expect(["It should give", "something else"]):
        child.sendline("o")
    child.sendline("twice as much")
    child.expect("not a Python expression")
    if child.expect(["It should give", "something else"]):
        child.sendline("o")
    child.sendline(str(2 * x))
    child.expect("passes 2 tests")
    child.expect("quit")
    assert "NotImplemented" in (doubling.root / "m.py").read_text()
    child.sendline("a")
    assert status_of(child) == 0 and "x * 2" in (doubling.root / "m.py").read_text()
    assert f"assert f({x}) == {2 * x}" in (doubling.root / "test_m.py").read_text()


def test_another_and_the_end_of_input_write_nothing(doubling, terminal):
    child = terminal("generate")
    child.expect("quit")
    before = doubling.snapshot()
    child.sendline("n")
    child.expect(re.escape("+    return x * 2"))
    child.expect("quit")
    child.sendeof()
    assert status_of(child) == 0 and doubling.snapshot() == before


@pytest.mark.parametrize("flag", ["--json", "--write"])
def test_these_flags_ask_nothing(doubling, terminal, flag):
    child = terminal("generate", flag)
    assert status_of(child) == 0 and "quit" not in child.before


def test_check_takes_answers_about_the_present_body(doubling, terminal):
    doubling.write({"m.py": "def f(x):\n    return x * 2\n"})
    child = terminal("check", "--examples")
    for prompt, reply in [("quit", "2"), ("does not matter", "r"), ("accept", "a")]:
        child.expect(prompt)
        child.sendline(reply)
    assert status_of(child) == 0 and "def test_f_" in (doubling.root / "test_m.py").read_text()
