import ast
import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.source.edit import compiling_start, edits_for
from lsr.source.function import Module
from lsr.source.imports import missing_imports
from lsr.source.text import apply_edits, decode, edit_bytes

BODY = "if x:\n    return 1\nreturn 2\n"
NEW = "    if x:\n        return 1\n    return 2"


def edited(text, body=BODY, imports=()):
    return apply_edits(text, edits_for(Module(text, "m.py").named("f"), Program(body, imports)))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def f(x):\n    pass\n", f"def f(x):\n{NEW}\n"),
        ("def f(x):\n    ...", f"def f(x):\n{NEW}"),
        ("def f(x):\n", f"def f(x):\n{NEW}\n"),
        (
            "def g():\n\ndef f(x):  # why\n\ny = 1\n",
            f"def g():\n\ndef f(x):  # why\n{NEW}\n\ny = 1\n",
        ),
        ("def f(x): pass  # noqa\n", f"def f(x):  # noqa\n{NEW}\n"),
        ('def f(x): "Doc."; return 0\n', f'def f(x):\n    "Doc."\n{NEW}\n'),
        ('def f(x):\n    "Doc."; return 0\n', f'def f(x):\n    "Doc."\n{NEW}\n'),
        ('def f(x):\n    """🙂"""  # kept\n', f'def f(x):\n    """🙂"""  # kept\n{NEW}\n'),
        (
            "def f(\n    x={1: ':'},  # a: b\n) -> int:\n    raise E\n",
            f"def f(\n    x={{1: ':'}},  # a: b\n) -> int:\n{NEW}\n",
        ),
        ("def f(x):\n\tpass\n", "def f(x):\n\tif x:\n\t\treturn 1\n\treturn 2\n"),
        (
            "class C:\n  def f(x): ...\n",
            "class C:\n  def f(x):\n    if x:\n      return 1\n    return 2\n",
        ),
        (
            "\x0c\ndef f(x):\r\n    pass\r\n",
            f"\x0c\ndef f(x):\n{NEW}\n".replace("\n", "\r\n").replace("\r", "", 1),
        ),
    ],
)
def test_replacing_a_body(before, after):
    assert edited(before) == after


def test_multi_line_strings_keep_their_content():
    body = 'text = """a\n  b\n\n\t```"""\nreturn (text,\n        1)\n'
    names = {}
    exec(edited("class C:\n\tdef f(self):\n\t\tpass\n", body), names)
    assert names["C"]().f() == ("a\n  b\n\n\t```", 1)


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("", "import re\n\n\n"),
        ('"""Doc."""\n', '"""Doc."""\n\nimport re\n\n\n'),
        (
            "from __future__ import annotations\n\n",
            "from __future__ import annotations\n\nimport re\n\n",
        ),
        (
            "#!/bin/python\n# coding: utf-8\n# About f.\n",
            "#!/bin/python\n# coding: utf-8\n\nimport re\n\n\n# About f.\n",
        ),
        ("# Licence.\n\n", "# Licence.\n\nimport re\n\n\n"),
    ],
)
def test_where_imports_go(top, expected):
    assert (
        edited(top + "def f(x): ...\n", imports=("import re",)) == f"{expected}def f(x):\n{NEW}\n"
    )


@pytest.mark.parametrize(
    ("top", "body", "expected"),
    [
        ("", "return re.sub('', '', Counter(x))", ("import re", "from collections import Counter")),
        ("import re\n", "return re.escape(x)", ()),
        ("", "re = x\nreturn re.sub", ()),
        ("", "return datetime.now()", ("from datetime import datetime",)),
        ("", "return datetime.timedelta(1)", ("import datetime",)),
        ("from mine import *\n", "return sqrt(x)", ()),
        ("", "return count + undefined", ()),
    ],
)
def test_which_imports_are_missing(top, body, expected):
    assert missing_imports(Module(top + "def f(x): ...", "m.py").named("f"), body) == expected


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        ("for y in x:\n", "for y in x:\n    ...\n"),
        ("y = 1\ntry:\n    z = 2\n", "y = 1\n"),
        ("return (", ""),
    ],
)
def test_a_draft_is_shown_only_as_far_as_it_compiles(draft, shown):
    assert compiling_start(Module("def f(x): ...", "m.py").named("f"), draft) == shown


def test_a_character_outside_the_encoding_is_refused():
    data = b"# coding: latin-1\ndef f(): ...\n"
    edits = edits_for(Module(decode(data, "m.py"), "m.py").named("f"), Program("return '🙂'"))
    with pytest.raises(LsrError, match="UTF-8"):
        edit_bytes(data, edits, "m.py")


@given(
    unit=st.sampled_from(["    ", "  ", "\t"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
    noise=st.text("é \x0c\x85\u2028🙂#:", max_size=6),
    old=st.sampled_from(["", "pass", "...", "raise NotImplementedError", "return [\n1]  # old"]),
    is_method=st.booleans(),
    after=st.sampled_from(["", "\n", "\n\n\x0c\ndef g(): return 'é'\n"]),
    body=st.sampled_from([BODY, "for y in x:\n\tyield y\n", 'return """a\n b"""']),
)
def test_only_the_body_changes(unit, newline, encoding, noise, old, is_method, after, body):
    margin = unit if is_method else ""
    head = "# coding: latin-1\n" if encoding == "latin-1" else ""
    head += f"x = '{noise}'\n{'class C:' if is_method else ''}\n{margin}def f(x='{noise}'):\n{margin}{unit}'''d{noise}'''"

    def saved(text):
        return text.replace("\n", newline).encode(encoding.removesuffix("-sig"), "replace")

    start = (codecs.BOM_UTF8 if encoding == "utf-8-sig" else b"") + saved(head)
    data = start + saved(f"\n{margin}{unit}{old}" if old else "") + saved(after)
    edits = edits_for(Module(decode(data, "m.py"), "m.py").named("f"), Program(body))
    result = edit_bytes(data, edits, "m.py")
    assert result.startswith(start) and result.endswith(saved(after))
    written = Module(decode(result, "m.py"), "m.py").named("f").statements
    assert list(map(ast.dump, written)) == list(map(ast.dump, ast.parse(body).body))
