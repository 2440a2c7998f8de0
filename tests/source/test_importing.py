"""An import is added where isort would put it, and nothing else changes."""

import subprocess
import sys

import pytest

from lsr.core.verdict import Program
from lsr.source.edit import module_with
from lsr.source.function import Module
from lsr.source.importing import import_edits

HEADS = [
    "",
    '"""Doc."""\n\n\n',
    "#!/usr/bin/env python\n\n\n",
    "from __future__ import annotations\n\n\n",
    "import os\nimport sys\nfrom typing import Any\n\nimport pytest\n\n\n",
    "from collections import (\n    ChainMap,  # first\n    deque,\n)\n\nfrom shop import tax\n\n\n",
    "import pytest\n\nfrom . import other\n\n\n",
]
IMPORTS = "import re", "from collections import Counter", "from shop import cart"


def with_imports(head, newline):
    function = Module(f"{head}def f():\n    pass\n".replace("\n", newline), "m.py").named("f")
    return module_with(function, Program("return 0", IMPORTS))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("head", HEADS)
def test_imports_get_the_files_line_ends_and_move_the_function_down(head, newline):
    text, line = with_imports(head, newline)
    assert all(each.split()[-1] in text for each in IMPORTS)
    assert text.split(newline)[line - 1] == "def f():"
    assert "\n" not in text.replace(newline, "")


@pytest.mark.slow
def test_imports_go_where_isort_puts_them(tmp_path):
    for number, head in enumerate(HEADS):
        for name, newline in {"unix": "\n", "windows": "\r\n"}.items():
            text, _ = with_imports(head, newline)
            (tmp_path / f"{name}{number}.py").write_bytes(text.encode())
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=I"]
    command += ["--config=lint.isort.known-first-party=['shop']", "--diff", tmp_path]
    done = subprocess.run(command, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("text", "line", "new"),
    [
        ("import sys\nimport os{}\n", "from re import sub", "\nfrom re import sub"),
        ("import os, sys{}\n", "import zlib", "\nimport zlib"),
        ("from re import sub, escape{}  # why\n", "from re import subn", ", subn"),
        ("import sys\nsys.path += ['x']\nfrom shop import a{}\n", "from shop.b import c", "\nfrom shop.b import c"),
        ("import re{}\n", "import re", ""),
    ],
)  # fmt: skip
def test_the_users_own_imports_stay_as_they_are(text, line, new):
    module = Module(text.format(""), "m.py")
    assert module.edited(import_edits(module, [line])) == text.format(new)
