"""What `--write` keeps of a file."""

import os

import pytest

from lsr import LsrError, Program
from lsr.source.edit import edits_for
from lsr.source.function import Module
from lsr.workspace.saving import Change, write_all
from tests.systems import posix_only


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "m.py"
    path.write_text("def f(x):\n    pass\n")
    return path


def change(path, body):
    module = Module(path.read_bytes().decode(), path.name)
    return Change(path, module.original, edits_for(module.named("f"), Program(body)))


@posix_only("file modes")
def test_write_keeps_the_mode_and_refuses_a_changed_file(path):
    path.chmod(0o750)
    late = change(path, "return 2")
    write_all([change(path, "return 1")])
    assert path.stat().st_mode & 0o777 == 0o750
    with pytest.raises(LsrError, match="changed during the search"):
        write_all([late])
    assert path.read_text().endswith("return 1\n") and list(path.parent.iterdir()) == [path]


def test_write_keeps_hard_links_and_extended_attributes(path):
    other = path.with_name("other.txt")
    try:
        os.setxattr(path, "user.note", b"mine")
    except (AttributeError, OSError):
        pytest.skip("This file system has no extended attributes.")
    write_all([change(path, "return 1")])
    assert os.getxattr(path, "user.note") == b"mine"
    os.link(path, other)
    write_all([change(path, "return 2")])
    assert other.read_text().endswith("    return 2\n") and other.samefile(path)
    assert not list(path.parent.glob(".lsr-*"))
