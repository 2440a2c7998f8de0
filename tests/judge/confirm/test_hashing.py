"""When other hash seeds are tried. A miss here would let a wrong body pass, but only by chance."""

import pytest

from lsr.core.verdict import Program
from lsr.judge.confirm.hashing import may_follow_hashes
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index

STUB = "def f(x):\n    raise NotImplementedError\n"
TAGS = "def tags_of(text): return set(text)\n"
USES_TAGS = "from tags import tags_of\nreturn ''.join(tags_of(x))"
LISTS = "return list(x)"
MAY_FOLLOW = {
    "its own set": ({}, "return list(set(x))"),
    "a hash": ({}, "return hash(x) > 0"),
    "a difference of keys": ({}, "keys = x.keys()\nreturn list(keys - 'a')"),
    "an order inside a sort": ({}, "return sorted(''.join(set(word)) for word in x)"),
    "an order inside a comparison": ({}, "return set(x).pop() == 'a'"),
    "ties in a sort": ({}, "return sorted(set(x), key=len)"),
    "a quoted annotation": ({"m.py": "def f(x: 'MutableSet[str]'): ..."}, LISTS),
    "a docstring's example": ({"m.py": "def f(x):\n  '''\n  >>> f({1})\n  '''"}, LISTS),
    "a constant": ({"m.py": "A, B = {'a', 'b'}, 1\n" + STUB}, "return list(A)"),
    "an import in the body": ({"tags.py": TAGS}, USES_TAGS),
    "a module of a package": (
        {"pkg/__init__.py": "", "pkg/tags.py": TAGS},
        "from pkg import tags\nreturn list(tags.tags_of(x))",
    ),
    "a package inside a package": (
        {"pkg/__init__.py": "", "pkg/tags/__init__.py": TAGS},
        "from pkg import tags\nreturn list(tags.tags_of(x))",
    ),
    "the package above an imported module": (
        {"pkg/__init__.py": TAGS, "pkg/other.py": ""},
        "import pkg.other\nreturn list(pkg.tags_of(x))",
    ),
    "a set that is two modules away": (
        {"deep.py": TAGS, "tags.py": "from deep import tags_of"},
        USES_TAGS,
    ),
    "a set that an object keeps": (
        {"graph.py": "def add(g, a): g.next.setdefault(a, set())", "test_m.py": "import graph"},
        "return list(x.next['a'])",
    ),
    "a library": ({}, "import networkx as nx\nreturn list(nx.descendants(x, 'a'))"),
    "a helper's library": ({"tags.py": "from networkx import *"}, USES_TAGS),
    "a library with a file's name": ({"cache/redis.py": "", "test_m.py": "import redis"}, LISTS),
    "a test's argument": ({"test_m.py": "def test_it(): assert f({'a', 'b'})"}, LISTS),
    "a fixture": ({"conftest.py": "def tags(): return {'a'}"}, LISTS),
    "a helper that does not parse": ({"tags.py": "def tags_of(x): return ("}, USES_TAGS),
    "a relative import from outside": ({"m.py": "from .linked import A\n" + STUB}, LISTS),
}
CANNOT_FOLLOW = {
    "a set in a file that is not imported": ({"tags.py": TAGS}, "return x * 2"),
    "a sorted set": ({}, "return sorted(set(x))"),
    "a test of membership": ({}, "return [each for each in x if each in {'a', 'b'}]"),
    "the standard library": ({}, "import math\nreturn math.floor(x)"),
    "modules that import each other": ({"tags.py": "import m", "m.py": "import tags"}, LISTS),
    "a package under src": ({"src/pkg/__init__.py": "", "test_m.py": "import pkg"}, LISTS),
    "a long chain of operators": ({"m.py": "MASK = 0" + " | 1" * 400}, "return x & MASK"),
    "a result that is compared with a set": (
        {"test_m.py": "import pytest\ndef test_it(): assert set(f(1)) == {'a'}"},
        "return [x]",
    ),
}


def answer(root, files, body):
    for name, text in {"m.py": STUB, "test_m.py": "", **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    index = Index(Workspace(root))
    return may_follow_hashes(index, root / "m.py", Program(body), [root / "test_m.py"])


@pytest.mark.parametrize("case", MAY_FOLLOW)
def test_each_way_to_a_set_counts(tmp_path, case):
    assert answer(tmp_path, *MAY_FOLLOW[case])


@pytest.mark.parametrize("case", CANNOT_FOLLOW)
def test_a_body_without_one_costs_no_more_runs(tmp_path, case):
    assert not answer(tmp_path, *CANNOT_FOLLOW[case])


def test_a_body_that_passes_only_under_some_seeds_fails(project):
    tests = "import m\ndef test_it(): assert m.f('ab') == 'ab'"
    project.write({"m.py": STUB, "tags.py": TAGS, "test_m.py": tests})
    assert project.tells_apart("return ''.join(sorted(x))", USES_TAGS)
