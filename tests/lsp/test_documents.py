"""Positions, and following a function through edits. No server runs."""

import pytest
from lsprotocol import types

from lsr import Program
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document

TEXT = 'def f(x):\n    """Twice."""\n    pass\n'


def document(text, encoding="utf-16"):
    return Document("file:///m.py", 1, text, encoding)


@pytest.mark.parametrize(("encoding", "column"), [("utf-16", 17), ("utf-8", 20), ("utf-32", 16)])
def test_ranges_are_exact_after_wide_characters_and_form_feeds(encoding, column):
    opened = document("# \x0c \u2028\r\ndef f(x, é='🙂'): ...\r\n", encoding)
    (function,) = opened.source.functions_named("f")
    (edit,) = opened.source.edits_to_show(function, Program("y = x\nreturn y\n"))
    start = opened.text_edit(edit).range.start
    assert (start, opened.offset(start)) == (types.Position(1, column), edit.start)
    assert edit.text == "\r\n    y = x\r\n    return y"


def test_a_change_to_a_range_replaces_only_that():
    replaced = types.Range(types.Position(0, 2), types.Position(1, 1))
    assert document("🙂a\rbc").text_with(replaced, "-") == "🙂-c"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("import os\n" + TEXT, ["find", "find_with_any_body", "find_by_name"]),
        (TEXT.replace("pass", "return 1"), ["find_with_any_body", "find_by_name"]),
        (TEXT.replace("Twice", "Thrice"), ["find_by_name"]),
        ("def f(): ...\n" + TEXT, ["find_by_name"]),
        (TEXT.replace("def f", "def g"), []),
        (TEXT + "def broken(:", []),
    ],
)
def test_an_anchor_follows_its_function(text, found):
    (function,) = document(TEXT).source.functions_named("f")
    anchor = Anchor("file:///m.py", function)
    ways = ["find", "find_with_any_body", "find_by_name"]
    assert [way for way in ways if getattr(anchor, way)(document(text))] == found
