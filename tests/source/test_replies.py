"""Taking a body out of a chat reply. Each one is run, so that its words are free to change."""

import pytest

from lsr.source.function import Module
from lsr.source.lines import reindent
from lsr.source.names import Names
from lsr.source.replies import bodies_in, draft_in

STUB = 'def double(x):\n    """Twice x."""\n'
METHOD = (
    "class Box:\n    size = 2\n    def old(self):\n        return 2\n    def double(self, x):\n"
)
RIGHT = "def double(x):\n    return x * 2\n"


def fenced(code):
    return f"```python\n{code}```\n"


def bodies(reply, stub=STUB, *, ended=True, **known):
    return bodies_in(reply, Names(Module(stub, "m.py").named("double"), **known), ended=ended)


def run(body, stub=STUB, call="double(4), double(0)"):
    scope = {}
    indent, _ = Module(stub, "m.py").named("double").indentation
    exec(stub + reindent(body, indent), scope)
    return eval(call, scope)


REPLIES = {
    "no fence": f"Sure (it's easy:\n{RIGHT}That's it.",
    "an open fence": f"```py\n{RIGHT}",
    "a fence on the last line": f"```python\n{RIGHT.rstrip()}```",
    "windows": fenced(RIGHT).replace("\n", "\r\n"),
    "tabs": fenced(RIGHT.replace("    ", "\t")),
    "in a list": "1. The code:\n" + reindent(fenced(RIGHT), "   "),
    "in a quotation": "> So:\n" + "".join(f"> {line}\n" for line in fenced(RIGHT).splitlines()),
    "a diff": "```diff\n--- a/m.py\n+++ b/m.py\n@@ -1,2 +1,3 @@\n def double(x):\n     y = x\n"
    "-    return y\n+    return y * 2\n```\n",
    "a diff without a margin": "```diff\ndef double(x):\n    y = x\n-    return y\n"
    "+    return y * 2\n```\n",
    "an indented diff without a margin": "~~~diff \n    def double(x):\n        y = x\n"
    "+        return y * 2\n~~~\n",
    "a mark for a space": "```diff\ndef double(x):\n    y = x\n+   return y * 2\n```\n",
    "a diff in a list": "1. So:\n   ```diff\n    def double(x):\n   +    return x * 2\n   ```\n",
    "a quotation in a string": fenced(
        'def double(x):\n    return x * """\n> ```\n> a\n""".count(">")\n'
    ),
    "a thought": "<think>" + fenced("def double(x):\n    return x\n") + "</think>" + fenced(RIGHT),
    "a thought that the template opened": f"def double(x):\n    return x\n</think>\n{RIGHT}",
    "the stub first": fenced("def double(x):\n    ...\n") + fenced(RIGHT),
    "other fences": f"```sh\npip install x\n```\n{fenced(RIGHT)}{fenced('>>> double(2)')}",
    "a fence in a docstring": fenced('def double(x):\n    """\n```\n"""\n    return x * 2\n'),
    "the tag in a string": fenced('def double(x):\n    return x * len("</think>") // 4\n'),
    "helpers and imports": fenced(
        "import operator as op\nfrom math import *\nTWO = floor(2.5)\n"
        "def double(x):\n    return _times(x, TWO)\ndef _times(a, b):\n    return op.mul(a, b)\n"
        "x = double(3)\nassert x == 7\n"
    ),
    "a helper in a later fence": fenced("def double(x):\n    return two() * x\n")
    + fenced("def two():\n    return 2\n"),
    "a table that is filled": fenced(
        "T = {}\nfor n in range(9):\n    T[n] = 2 * n\ndef double(x):\n    return T[x]\n"
    ),
    "a helper that hides a builtin": fenced(
        "def abs(n):\n    return 2 * n\ndef double(x):\n    return abs(x)\n"
    ),
    "a local that hides a helper's name": fenced(
        "def g(n):\n    return sum([n, n])\ndef double(x):\n    sum = g(x)\n    return sum\n"
    ),
    "a global": fenced("n = 0\ndef double(x):\n    global n\n    n += x + x\n    return n\n"),
    "another parameter": fenced("def double(n):\n    return n * 2\n"),
    "one more parameter": fenced(
        "def double(x, total=0):\n    return double(x - 1, total + 2) if x else total\n"
    ),
    "a decorator": fenced(f"from functools import cache\n@cache\n{RIGHT}"),
    "a class of its own": fenced(
        "class Solution:\n    def double(self, x):\n        return self.two() * x\n"
        "    def two(self):\n        return 2\n"
    ),
    "another name": fenced("def two():\n    return 2\ndef twice(x):\n    return two() * x\n"),
    "another name, and a test": fenced(
        "def twice(x):\n    return 2 * x\ndef test_it():\n    assert twice(1) == 2\n"
    ),
    "the stub, and then only the body": fenced("def double(x):\n    ...\n")
    + fenced("return 2 * x\n"),
    "two modules of one package": fenced(
        "import xml.dom.minidom\nimport xml.sax.saxutils\n"
        "def double(x):\n    return x * len([xml.dom.minidom, xml.sax.saxutils])\n"
    ),
    "a table that an example empties": fenced(
        "(T, U) = [2], 0\ndef double(x):\n    return x * T[U]\nT.clear()\n"
    ),
    "only the body": "Use this:\n" + fenced("    y = x\n    return x + y\n"),
}


@pytest.mark.parametrize("name", REPLIES)
def test_the_body_is_found(name):
    (body,) = bodies(REPLIES[name])
    assert run(body) == (8, 0)


def test_a_body_has_its_comments_and_nothing_that_it_does_not_need():
    code = 'import os\ndef unused(): ...\ndef double(x):\n    """Doc."""\n    # Why.\n    return 2 * x\nprint(1)\n'
    assert bodies(fenced(code)) == ["# Why.\nreturn 2 * x\n"]


@pytest.mark.parametrize(
    "code",
    [
        "def double(self, x):\n    return self.old() * x\n",
        "class Box:\n    size: int = 0\n    def double(self, x):\n        return self.size * x\n",
        "K = 2\n@staticmethod\ndef _one():\n    return 1\ndef double(self, x):\n    return self.K * x * self._one()\n",
        "class Box:\n    @property\n    def two(self):\n        return 2\n    def times(self, x):\n        return self.two * x\n"
        "    def double(self, x, start=0):\n        return sum(map(self.times, [x]), start)\n",
        "class Box:\n    def old(self):\n        return 0\n    def double(self, x):\n        return self.old() * x\n",
        "class Box:\n    N = 2\n    def double(self, x):\n        return self.times(x) * Box._one()\n"
        "    def times(self, x):\n        return self.N * x\n    @staticmethod\n    def _one():\n        return 1\n",
        "def double(self, x):\n    return self._two() * x\ndef _two(self):\n    return self.size\n",
    ],
)
def test_a_method_gets_the_members_that_its_class_lacks(code):
    (body,) = bodies(fenced(code), METHOD)
    assert run(body, METHOD, "Box().double(4)") == 8


def test_what_the_project_has_is_not_written_again():
    stub = f"def two():\n    return 2\n{STUB}"
    code = "from your_module import Item\nclass Cart: ...\ndef two():\n    return 0\n"
    reply = fenced(f"{code}def double(x):\n    return Item, Cart, two()\n")
    importable = {"Item": "from shop import Item", "Cart": "from shop import Cart"}
    assert bodies(reply, stub, importable=importable) == ["return Item, Cart, two()\n"]


def test_each_version_has_its_own_helper():
    version = "def factor():\n    return {}\ndef double(x):\n    return factor() * x\n"
    found = bodies(f"{fenced(version.format(3))}No, rather:\n{fenced(version.format(2))}")
    assert [run(body) for body in found] == [(12, 0), (8, 0)]


@pytest.mark.parametrize("name", REPLIES)
def test_no_unfinished_body_is_taken_for_a_whole_one(name):
    reply = REPLIES[name]
    early = {body for end in range(len(reply)) for body in bodies(reply[:end], ended=False)}
    assert early <= set(bodies(reply))


def test_a_body_is_whole_when_its_fence_closes_and_its_lines_come_before():
    assert bodies(f"{fenced(RIGHT)}It works by", ended=False) == ["return x * 2\n"]
    started = '```python\ndef double(\n    x,\n):\n    """Doc."""\n    y = x\n    return (y +\n'
    assert (bodies(started, ended=False), draft_in(started, "double")) == ([], "y = x\n")
    assert draft_in(f"<think>{started}", "double") == ""


def test_a_broken_body_is_kept_for_feedback_and_prose_is_not():
    assert bodies(fenced("def double(x):\n    return x **\n")) == ["return x **\n"]
    assert bodies("I cannot help with that.") == bodies("<think>Hm") == bodies("") == []


def test_a_hunk_without_the_signature_brings_no_second_docstring():
    hunk = '@@ -2,2 +2,2 @@\n     """Twice x."""\n-    pass\n+    return x * 2\n'
    assert bodies(f"```diff\n{hunk}```") == ["return x * 2\n"]
