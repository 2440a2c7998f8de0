"""A property's getter and its setter are two functions of one name."""

import pytest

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
