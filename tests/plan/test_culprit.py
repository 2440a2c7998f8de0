"""A test that a change to either of two functions would mend."""

import pytest

from tests.library import is_green

CODE = "def free(owned, lent):\n    return lent - owned\n\ndef can(owned, lent):\n    return free(owned, lent) > 0\n"
TESTS = "from m import can\ndef test_it(): assert can(3, 1) and not can(3, 3)\n"
HELPER = "return owned - lent"
CALLER = "return free(owned, lent) > 0"
INVERTED = CALLER.replace(">", "<")


@pytest.fixture
def stock(project):
    return project.write({"m.py": CODE, "test_m.py": TESTS})


def test_the_function_that_the_model_finds_odd_is_the_culprit(stock, model):
    model(answers={"free": [HELPER], "can": [CALLER, INVERTED]})
    status, result = stock.cli("generate", "test_m.py::test_it", "--write")
    assert (status, [each["target"] for each in result["functions"]]) == (0, ["m.py::free"])
    assert CALLER in (stock.root / "m.py").read_text() and is_green(stock.root)


def test_a_fix_that_goes_against_the_grain_is_only_offered(stock, model):
    model(answers={"free": ["return lent - owned"], "can": {CALLER: 1, INVERTED: 0.01}})
    before = stock.snapshot()
    status, result = stock.cli("generate", "test_m.py::test_it", "--write")
    assert (status, result["status"]) == (1, "unconfirmed") and stock.snapshot() == before
    assert [each["target"] for each in result["choices"]] == ["m.py::can"]


def test_when_neither_is_clearly_at_fault_the_user_chooses(stock, model, monkeypatch):
    toy = model(answers={"free": [HELPER], "can": [INVERTED]})
    monkeypatch.setattr(toy, "read", lambda *_: [])  # As a server cannot.
    monkeypatch.chdir(stock.root)
    plan = stock.client.plan([stock.target("test_m.py::test_it")])
    result = plan.wait()
    assert result.status == "unconfirmed" and plan.texts() == {} and plan.diff() == ""
    diffs = {each.target: each.diff for each in result.choices}
    assert HELPER in diffs["m.py::free"] and INVERTED in diffs["m.py::can"]
    assert plan.choose("m.py::free").wait().status == "passed"
    plan.write()
    assert (stock.root / "m.py").read_text() == CODE.replace("lent - owned", "owned - lent")
