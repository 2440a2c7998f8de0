"""What scripts and agents use."""

import io
import sys

import pytest


@pytest.fixture
def piped(doubling, monkeypatch):
    def check(body, *words):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(body)))
        return doubling.cli("check", "m.py::f", "--body", "-", *words)

    return check


def test_a_piped_body_is_written_with_its_imports_only_if_it_passes(doubling, piped):
    before = doubling.snapshot()
    assert piped(b"return x + 2", "--write")[1]["written"] is False
    assert piped(b"", "--write")[0] == 2 and doubling.snapshot() == before
    status, result = piped(b"\xef\xbb\xbf  return operator.mul(x, 2)\r\n", "--write")
    assert (status, result["written"], result["imports"]) == (0, True, ["import operator"])
    written = (doubling.root / "m.py").read_text()
    assert written.startswith("import operator\n")
    assert written.endswith('"""\n    return operator.mul(x, 2)\n')


def test_a_failure_has_its_lines_and_its_output(piped):
    test = piped(b"# First.\nprint('got', x)\nreturn x / 0\n")[1]["tests"][0]
    assert (test["body_line"], test["output"]) == (3, "got 2\n")
    assert (test["line"], test["statement"]) == (5, "assert f(2) == 4")


def test_several_functions_are_checked_and_summed(doubling):
    doubling.write({"m.py": "def f(x):\n    return 2 * x\ndef g():\n    return 1\n"})
    status, result = doubling.cli("check", "m.py::f", "m.py::g")
    assert (status, result["status"], result["passed"]) == (1, "failed", 2)
    assert [(each["target"], each["status"]) for each in result["functions"]] == [
        ("m.py::f", "passed"),
        ("m.py::g", "no-tests"),
    ]
