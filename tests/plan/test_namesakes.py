"""Functions of one name: a getter and its setter, overloads, and the branches of an `if`."""

import pytest

import lsr
from tests.model.remote.chatting import chat_server

BOX = """\
class Box:
    def __init__(self):
        self._size = 0

    @property
    def size(self):
        {}

    @size.setter
    def size(self, value):
        {}
"""
STUBS = BOX.format("raise NotImplementedError", "raise NotImplementedError")
WRITTEN = BOX.format("return self._size", "self._size = value")
OF_BOTH = """\
from m import Box
def test_both():
    box = Box()
    for size in (3, 7):
        box.size = size
        assert box.size == size
"""
OF_THE_GETTER = "from m import Box\ndef test_getter(): assert Box().size == 0\n"
DISPATCHER = "import functools\n@functools.singledispatch\ndef show(x):\n    return None\n"
OVERLOAD = "@show.register\ndef _(x: {}):\n    {}\n".format
OF_THE_OVERLOADS = """\
from m import show
def test_int(): assert (show(1), show(5)) == (2, 6)
def test_str(): assert (show("a"), show("b")) == ("A", "B")
"""
OVERLOADS = OVERLOAD("int", "return x + 1") + OVERLOAD("str", "return x.upper()")


def planned(project, reply):
    results = project.client.results()
    with chat_server(lambda _: f"```python\n{reply}```") as (url, _):
        plan = project.client.plan([project.target("m.py", remote_url=url)])
        with results.following(plan):
            assert plan.wait().status == "passed"
    return results


@pytest.mark.parametrize("target", ["m.py", "test_m.py"])
def test_they_are_written_together_if_no_test_runs_only_one(project, target):
    project.write({"m.py": STUBS, "test_m.py": OF_BOTH})
    with chat_server(lambda _: f"```python\n{WRITTEN}```") as (url, _):
        status, _ = project.cli("generate", target, "--remote-url", url, "--write")
    assert (status, (project.root / "m.py").read_text()) == (0, WRITTEN)


def test_each_waits_for_the_other_under_a_name_that_a_command_takes(project):
    project.write({"m.py": STUBS, "test_m.py": OF_BOTH})
    _, result = project.cli("status")
    waiting = {each["target"]: each["waiting"]["test_m.py::test_both"] for each in result["stubs"]}
    assert waiting == {"m.py:6": ["m.py:10"], "m.py:10": ["m.py:6"]}


def test_the_getters_test_is_not_the_setters(project):
    project.write({"m.py": STUBS, "test_m.py": OF_THE_GETTER})
    with chat_server(lambda _: f"```python\n{WRITTEN}```") as (url, _):
        _, result = project.cli("generate", "m.py", "--remote-url", url)
    assert result["message"].startswith("1 of 2 functions pass; left: Box.size (setter).")
    assert "No test exercises Box.size (setter)" in result["functions"][1]["message"]


def test_after_a_restart_the_getter_still_names_the_setter_that_it_needs(project):
    project.write({"m.py": STUBS, "test_m.py": OF_BOTH})
    planned(project, WRITTEN)
    with lsr.Client() as client:
        results = client.results()
        results.restore(project.root)
        ids = {each.name: each.id for each in results.states()}
        results.configure(ids["Box.size"], project.target("m.py").settings)
        acceptance = results.accept([ids["Box.size"]])
    assert acceptance.needs == [ids["Box.size (setter)"]]


def test_an_overloads_body_stays_with_it_when_another_is_written_above(project):
    stubs = "".join(OVERLOAD(kind, "raise NotImplementedError") for kind in ("int", "str"))
    project.write({"m.py": DISPATCHER + stubs, "test_m.py": OF_THE_OVERLOADS})
    results = planned(project, OVERLOADS)
    above = DISPATCHER + OVERLOAD("float", "return -x")
    project.write({"m.py": above + stubs})
    results.accept([each.id for each in results.states()]).write()
    assert (project.root / "m.py").read_text() == above + OVERLOADS


def test_an_overload_gets_no_example_that_would_call_another(project):
    project.write({"m.py": DISPATCHER + OVERLOADS, "test_m.py": OF_THE_OVERLOADS})
    _, result = project.cli("check", "m.py", "--examples")
    overloads = [each for each in result["functions"] if each["message"].startswith("_ (")]
    assert [(each["status"], each["examples"]) for each in overloads] == [("passed", [])] * 2


def test_a_later_branch_gets_its_own_body_from_a_reply_with_both(project):
    branches = "import os\nif os.name == 'other':\n    def f(x):\n        return x\nelse:\n"
    branch = "    def f(x):\n        {}\n".format
    tests = "from m import f\ndef test_f(): assert (f(2), f(5)) == (4, 10)\n"
    project.write({"m.py": branches + branch("raise NotImplementedError"), "test_m.py": tests})
    with chat_server(lambda _: f"```python\n{branches}{branch('return x * 2')}```") as (url, _):
        _, result = project.cli("generate", "m.py:6", "--remote-url", url, "--tokens", 300)
    assert result["status"] == "passed"
