"""When other hash seeds are tried. A miss here would let a wrong body pass, but only by chance."""

import pytest

from lsr.core.verdict import Program
from lsr.judge.confirm.hashing import may_follow_hashes
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index

STUB = "def f(x):\n    raise NotImplementedError\n"
TAGS = "def tags_of(text): return set(text)\n"
JOINED = "return ''.join(tags_of(x))"
MAY_FOLLOW = {
    "its own set": ({}, "return list(set(x))"),
    "a difference of keys": ({}, "return list(x.keys() - 'a')"),
    "an annotated argument": ({"m.py": "def f(x: set[str]): ..."}, "return list(x)"),
    "a constant": ({"m.py": "A, B = {'a', 'b'}, 1\n" + STUB}, "return list(A)"),
    "an import in the body": ({"tags.py": TAGS}, f"from tags import tags_of\n{JOINED}"),
    "an import under another name": (
        {"tags.py": TAGS, "m.py": "from tags import tags_of as t  # Short.\r\n" + STUB},
        "return list(t(x))",
    ),
    "a set that is two modules away": (
        {
            "deep/sets.py": "def unique(text): return {*text}",
            "tags.py": "import deep.sets\ndef tags_of(text): return list(deep.sets.unique(text))",
        },
        JOINED,
    ),
    "a namesake": ({"tags.py": "def f(x): return set(x)"}, "import tags\nreturn list(tags.f(x))"),
    "an attribute": (
        {"bag.py": "class Bag:\n  def __init__(self): self.tags = set()"},
        "return [*x.tags]",
    ),
    "an iterable": (
        {"bag.py": "class Bag:\n  def __iter__(self): return iter({'a', 'b'})"},
        "return list(Bag())",
    ),
    "a library": ({}, "import networkx as nx\nreturn list(nx.descendants(x, 'a'))"),
    "a helper's library": (
        {"tags.py": "from networkx import descendants\ndef tags_of(x): return descendants(x, 'a')"},
        JOINED,
    ),
    "a test's argument": ({"test_m.py": "def test_it(): assert f({'a', 'b'})"}, "return list(x)"),
    "a fixture": (
        {"conftest.py": "def tags(): return {'a'}", "test_m.py": "def test_it(tags): f(tags)"},
        "return list(x)",
    ),
    "a caller's argument": ({"app.py": "def main(text): return f(set(text))"}, "return list(x)"),
    "a helper that does not parse": ({"tags.py": "def tags_of(x): return ("}, JOINED),
    "too many files to read": ({f"t{n}.py": "def tags_of(x): ..." for n in range(101)}, JOINED),
}
CANNOT_FOLLOW = {
    "no set": ({"tags.py": TAGS}, "return x * 2"),
    "a sorted set": ({"tags.py": TAGS}, "return sorted(tags_of(x))"),
    "a test of membership": ({}, "return [each for each in x if each in {'a', 'b'}]"),
    "a variable with a helper's name": ({"tags.py": TAGS}, "tags_of = x\nreturn tags_of"),
    "the standard library": ({}, "import math\nreturn math.floor(x)"),
    "helpers that call each other": (
        {"pkg/tags.py": "def tags_of(x): return g(x)\ndef g(x): return tags_of(x[1:])"},
        f"from pkg.tags import tags_of\n{JOINED}",
    ),
    "a result that is compared with a set": (
        {"test_m.py": "import pytest\ndef test_it(): assert set(f(pytest.approx(1))) == {'a'}"},
        "return [x]",
    ),
}


def answer(root, files, body):
    for name, text in {"m.py": STUB, "test_m.py": "", **files}.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(text.encode())
    index = Index(Workspace(root))
    function = index.workspace.module(root / "m.py").named("f")
    tests = [node for _, node in index.tests_in(root / "test_m.py")]
    return may_follow_hashes(index, function, Program(body), tests)


@pytest.mark.parametrize("case", MAY_FOLLOW)
def test_each_way_to_a_set_is_followed(tmp_path, case):
    assert answer(tmp_path, *MAY_FOLLOW[case])


@pytest.mark.parametrize("case", CANNOT_FOLLOW)
def test_a_body_without_one_costs_no_more_runs(tmp_path, case):
    assert not answer(tmp_path, *CANNOT_FOLLOW[case])


def test_a_body_that_passes_only_under_some_seeds_fails(project):
    tests = "import m\ndef test_it(): assert m.f('ab') == 'ab'"
    project.write({"m.py": STUB, "tags.py": TAGS, "test_m.py": tests})
    assert project.tells_apart("return ''.join(sorted(x))", f"from tags import tags_of\n{JOINED}")
