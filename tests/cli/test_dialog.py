"""The terminal's prompt, on a real pseudo-terminal."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import pexpect
import pytest

from tests.systems import posix_only
from tests.waiting import PATIENCE, until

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
    def start(*words, target="m.py::f", tests=""):
        project.write({"test_m.py": f"from m import *\ndef test(): assert f(2) == 4\n{tests}"})
        bodies = json.dumps(["return x + 2", "return x * 2"])
        environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), "TERM": "xterm"}
        environment.pop("NO_COLOR", None)
        return pexpect.spawn(
            sys.executable,
            ["-c", PROGRAM, bodies, *words, target, "--python", sys.executable],
            timeout=PATIENCE,
            cwd=project.root,
            env=environment,
            encoding="utf-8",
            dimensions=(40, 200),
            # A shell's background job ignores Ctrl-C, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    return start


def interrupts(child, words):
    """Python misses a Ctrl-C that comes between a prompt and its read."""
    child.sendintr()
    return child.expect([words, pexpect.TIMEOUT], timeout=10) == 0


def status_of(child):
    child.expect(pexpect.EOF)
    return child.wait()


def test_wrong_then_accept(doubling, terminal):
    child = terminal("generate")
    child.expect(r"\x1b\[32m\+    return x \+ 2")
    child.expect(r"1\. f\((-?\d+)\) gives")
    x = int(child.match[1])
    for prompt, reply in [("quit", "1"), ("does not matter", "w")]:
        child.expect(prompt)
        child.sendline(reply)
    child.expect("It should give")
    child.sendline("twice as much")
    child.expect("not a Python expression")
    child.expect("It should give")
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


def reply(child, *exchanges):
    for prompt, typed in exchanges:
        child.expect(prompt)
        child.sendline(typed)


def test_a_mistyped_answer_outlasts_ctrl_c_and_can_be_withdrawn(doubling, terminal):
    doubling.write({"m.py": "def f(x):\n    return x * 2\n"})
    child = terminal("check", "--examples")
    reply(child, ("quit", "1"), ("back", "w"), ("It should give", "0,0"))
    child.expect(re.escape("should give (0, 0)"))
    child.expect("quit")
    until(lambda: interrupts(child, "LSR keeps your answers"))
    assert status_of(child) == 1

    child = terminal("check", "--examples")
    child.expect(re.escape("== (0, 0)"))
    reply(child, ("quit", "1"), ("withdraw", "x"), ("passes 1 test", "c"), ("Call", "f(21)"))
    reply(child, ("gives 42", "r"), ("accept", "a"))
    tests = doubling.root / "test_m.py"
    assert status_of(child) == 0 and "f(21) == 42" in tests.read_text()
    assert "(0, 0)" not in tests.read_text()


def test_many_stubs_are_reviewed_one_by_one(doubling, terminal):
    stubs = (
        "def f(x):\n    raise NotImplementedError\n\n\ndef g(x):\n    raise NotImplementedError\n"
    )
    doubling.write({"m.py": stubs})
    child = terminal("generate", target="m.py", tests="def test_g(): assert g(5) == 10\n")
    child.expect("1 of 2: f")
    reply(
        child,
        ("quit", "l"),
        ("2 of 2: g", ""),
        ("quit", "1"),
        ("back", "r"),
        ("passes 2 tests", "a"),
    )
    assert status_of(child) == 0
    assert (doubling.root / "m.py").read_text() == "return x * 2".join(
        stubs.rsplit("raise NotImplementedError", 1)
    )
    assert "def test_g_with_" in (doubling.root / "test_m.py").read_text()


def test_a_finished_body_comes_back_after_a_new_search_that_finds_nothing(doubling, terminal):
    child = terminal("generate")
    child.expect("quit")
    until(lambda: interrupts(child, "LSR keeps"))
    status_of(child)
    doubling.write({"m.py": 'def f(x):\n    """Other words."""\n    raise NotImplementedError\n'})
    child = terminal("generate", "--tokens", "1")
    child.expect(re.escape("+    return x + 2"))
    child.expect("quit")
    child.sendline("a")
    assert status_of(child) == 0 and "x + 2" in (doubling.root / "m.py").read_text()
