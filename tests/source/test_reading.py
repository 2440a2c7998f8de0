import ast
from unittest import mock

import pytest

from lsr.core.errors import LsrError
from lsr.source.function import Module
from lsr.source.lines import body_lines
from lsr.source.prefix import canonical

TEXT = """\
class C:
    @property
    def size(self): ...
    @size.setter
    def size(self, value): ...
@overload
def f(x: int): ...
def f(x):
    def inner():
        pass

y = 1
"""


def test_finding_by_name_and_line():
    module = Module(TEXT, "m.py")
    assert module.named("f").node.lineno == 8
    assert module.named("f.inner") is module.at_line(10)
    assert module.at_line(2).node.lineno == 3


@pytest.mark.parametrize(
    ("find", "words"),
    [
        (lambda: Module(TEXT, "m.py").named("C.size"), "lines 3, 5"),
        (lambda: Module(TEXT, "m.py").named("C.sizes"), "did you mean C.size"),
        (lambda: Module(TEXT, "m.py").at_line(12), "outside any function"),
        (lambda: Module(TEXT, "m.py").at_line(99), "outside any function"),
        (lambda: Module("x = 1\ndef f(:\n", "m.py"), "m.py has a syntax error on line 2"),
        (lambda: Module("x = '\0'", "m.py"), "syntax error"),
    ],
)
def test_errors_name_the_cause(find, words):
    with pytest.raises(LsrError, match=words):
        find()


@pytest.mark.parametrize(
    ("text", "lines", "over"),
    [
        ("    a = 1\n    b", ["    a = 1\n"], False),
        (
            "    a = (\n1)\n\n    # c\n    b = 2\n",
            ["    a = (\n1)\n", "\n    # c\n    b = 2\n"],
            False,
        ),
        ("    a = 1\n```\nThis function", ["    a = 1\n"], True),
        ("    a = 1\n\nprint", ["    a = 1\n"], True),
        ("    a = '''\n```\n'''\n", ["    a = '''\n```\n'''\n"], False),
        ("    if a:\n        return 1\n", ["    if a:\n", "        return 1\n"], False),
        ("    return 1\n    b = 2\n", ["    return 1\n"], True),
        ("    a = ')#' \\\n + 1\n", ["    a = ')#' \\\n + 1\n"], False),
    ],
)
def test_logical_lines_and_the_end_of_a_body(text, lines, over):
    assert body_lines(text, "    ") == (lines, over)


def test_meaning_ignores_new_names_but_not_parameters():
    def same(first, second):
        return canonical(first, frozenset("xy")) == canonical(second, frozenset("xy"))

    assert same("a = x+1\nreturn a", "b = (x + 1)  # c\nreturn b")
    assert not same("x = 1\nreturn x + y", "y = 1\nreturn y + y")
    assert not same("a = 1\nb = 2\nreturn a", "a = 1\nb = 2\nreturn b")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_many_definitions_without_a_body_take_two_parses(monkeypatch, newline):
    text = 'S = """\ndef quoted():\n"""\nclass C:\n    def m(\n        self,\n    ):  # soon\n'
    text += (
        "".join(f"def f{n}():\n\n" for n in range(20)) + "def whole():\n    # why\n    return 1\n"
    )
    parses = mock.Mock(wraps=ast.parse)
    monkeypatch.setattr(ast, "parse", parses)
    module = Module(text.replace("\n", newline), "m.py")
    assert parses.call_count == 2
    assert [f.name for f in module.functions if not f.is_stub] == ["whole"]
    assert module.text.replace(" ...", "") == module.original and module.text.count("...") == 21
    assert module.original_offset(module.text.index("whole")) == module.original.index("whole")
