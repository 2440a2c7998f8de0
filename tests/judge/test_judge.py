"""Each kind of function, judged both ways: by a new import, and by the search's warm worker."""

import functools
import math
from typing import NamedTuple

import pytest

from lsr.core.verdict import Program
from lsr.judge.judge import TestJudge
from tests.judge.support import RIGHT, STUB, WRONG

DIRECT = "assert m.f(2) == 4"


class Kind(NamedTuple):
    source: str
    assertion: str
    body: str = RIGHT
    name: str = "f"


KINDS = {
    "function": ("def f(x):\n    pass", DIRECT),
    "absent body": ("def f(x):\n", DIRECT),
    "conditional": ("if True:\n    def f(x): ...", DIRECT),
    "method": ("class C:\n    def f(self, x): ...", "assert m.C().f(2) == 4"),
    "class method": ("class C:\n    @classmethod\n    def f(cls, x): ...", "assert m.C.f(2) == 4"),
    "static method": ("class C:\n    @staticmethod\n    def f(x): ...", "assert m.C.f(2) == 4"),
    "property": (
        "class C:\n    @property\n    def f(self): ...",
        "assert m.C().f == 4",
        "return 4",
    ),
    "dunder": (
        "class C:\n    def __len__(self): ...",
        "assert len(m.C()) == 4",
        "return 4",
        "__len__",
    ),
    "super and mangling": (
        "class B:\n    def g(self): return 2\nclass C(B):\n    __k = 2\n    def f(self): ...",
        "assert m.C().f() == 4",
        "return super().g() * self.__k",
    ),
    "async": ("async def f(x): ...", "import asyncio; assert asyncio.run(m.f(2)) == 4"),
    "generator": ("def f(x): ...", "assert list(m.f(2)) == [4]", "yield x * 2"),
    "context manager": (
        "import contextlib\n@contextlib.contextmanager\ndef f(x): ...",
        "with m.f(2) as y: assert y == 4",
        "yield x * 2",
    ),
    "decorator that inspects": (
        "import inspect\ndef d(g): return (lambda x: list(g(x))) if inspect.isgeneratorfunction(g) else g\n@d\ndef f(x): ...",
        "assert m.f(2) == [4]",
        "yield x * 2",
    ),
    "cached": ("import functools\n@functools.cache\ndef f(x): ...", DIRECT),
    "recursive": ("def f(x): ...", DIRECT, "return x and 2 + f(x - 1)"),
    "nested": (
        "def outer(k):\n    def f(x): ...\n    return f",
        "assert m.outer(2)(2) == 4",
        "return x * k",
    ),
    "default argument": ("def f(x): ...\ndef g(x, key=f): return key(x)", "assert m.g(2) == 4"),
    "called at import": ("def f(x): ...\nTABLE = f(2)", "assert m.TABLE == 4"),
    "raises at import": (
        "def f(x):\n    raise NotImplementedError\nTABLE = f(2)",
        "assert m.TABLE == 4",
    ),
    "reads its locals": (
        "class C:\n    def f(self, x): ...",
        "assert m.C().f(2) == ['self', 'x']",
        "return sorted(locals())",
    ),
    "folder made at import": (
        "import os, tempfile\nD = tempfile.mkdtemp()\ndef f(x): ...",
        DIRECT + " and m.os.path.isdir(m.D)",
    ),
    "thread started at import": (
        "import threading\nT = threading.Timer(99, print)\nT.start()\ndef f(x): ...",
        DIRECT + " and m.T.is_alive()",
    ),
    "future import": ("from __future__ import annotations\ndef f(x: Later): ...", DIRECT),
    "needs an import": ("def f(x): ...", DIRECT, "return int(math.pow(x, 2))"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_right_body_passes_and_others_fail(project, kind):
    source, assertion, body, name = Kind(*KINDS[kind])
    tests = (
        f"import m\n\ndef test_it():\n    {assertion}\n\ndef test_unrelated():\n    assert False\n"
    )
    project.write({"m.py": source, "test_m.py": tests})
    before = project.snapshot()
    suite = project.suite(f"m.py::{name}")
    judge = TestJudge(suite, independent=False)
    verdicts = [
        suite.check(None),
        *(judge.judge(each).verdict for each in ("return 0", body, "return 1")),
    ]
    assert [(each.passed, each.total) for each in verdicts] == [(0, 1), (0, 1), (1, 1), (0, 1)]
    assert project.snapshot() == before


def test_failures_carry_the_values_and_the_place(doubling):
    test = doubling.suite().check(Program(WRONG)).failures[0]
    assert (test.id, test.actual, test.expected) == ("test_m.py::test_five", "7", "10")
    assert (test.line, test.statement) == (8, "assert f(5) == 10")


def test_a_doctest_that_fails_on_white_space_shows_it(project):
    project.write({"m.py": 'def f():\n    """\n    >>> f()\n    4 \n    """\n'})
    (test,) = project.check("return 4").tests
    assert test.message == r"f() gave '4\n', expected '4 \n'"


PASSING = [
    "y = 0\nfor _ in range(x):\n    y += 2\nreturn y\n",
    "try:\n    y = x.nope\nexcept:\n    y = x\nreturn y * 2\n",
    "try:\n    return 0\nfinally:\n    return x * 2\n",
    "try:\n    pass\nexcept OSError:\n    pass\nelse:\n    return 0\nfinally:\n    return x * 2\n",
    "if x < 0:\n    return 0\nelif x == 2:\n    y = 4\nelse:\n    y = x + x\nreturn y\n",
    "y = 0\nwhile True:\n    y += 1\n    if y == 2 * x:\n        break\nreturn y\n",
    "def twice(n):\n    if n == 0:\n        return 0\n    return 2 + twice(n - 1)\nreturn twice(x)\n",
    "import contextlib\nwith contextlib.suppress(BaseException):\n    y = 1\n    y = x * 2\nreturn y\n",
    "match x:\n    case 2:\n        y = 4\n    case _:\n        y = x * 2\nreturn y\n",
]


@pytest.mark.parametrize("independent", [False, True])
def test_no_prefix_of_a_passing_program_is_cut(doubling, monkeypatch, independent):
    monkeypatch.setattr("lsr.judge.pruning._DEAREST_CHECK", math.inf)  # Even on a busy machine.
    suite = doubling.suite()
    suite.warm_up()
    assert suite.is_fast
    judge = TestJudge(suite, independent=independent)
    for body in PASSING:
        assert judge.judge(body).verdict.share == 1
        lines = body.splitlines(keepends=True)
        for end in range(1, len(lines)):
            assert judge.prune_reason("".join(lines[:end])) == ""
    assert "assert 0 == 4" in judge.prune_reason("if x == 2:\n    return 0\n")
    assert "AttributeError" in judge.prune_reason("y = x.nope\n")
    assert bool(judge.prune_reason("if x == 5:\n    return 0\n")) == independent


def test_a_prefix_that_may_yet_yield_is_not_cut(project):
    project.write(
        {"m.py": "def f(x): ...", "test_m.py": "import m\ndef test_it(): assert list(m.f(0)) == []"}
    )
    judge = TestJudge(project.suite(), independent=True)
    assert judge.judge("if not x:\n    return\nyield x\n").verdict.share == 1
    assert judge.prune_reason("if not x:\n    return\n") == ""


def test_a_candidate_stops_once_it_cannot_become_the_best(project):
    tests = "".join(f"def test_{n}(): time.sleep(0.02); assert f({n}) < 3\n" for n in range(10))
    project.write({"m.py": STUB, "test_m.py": "import time\nfrom m import f\n" + tests})
    judge = functools.partial(TestJudge(project.suite(), independent=True).judge, patient=True)
    assert judge("return x - 5").verdict.reward == 0.8
    worse, level = (judge(b, to_beat=0.8).verdict for b in ("return 9 - x", "return 4 - x"))
    assert (worse.summary(), level.summary()) == (
        "passes at least 0 of 10 tests",
        "passes 8 of 10 tests",
    )


def test_a_body_that_hangs_is_not_run_again_to_reconsider_it(doubling, monkeypatch):
    suite = doubling.suite(test_timeout=0.3)
    judge = TestJudge(suite, independent=True)
    attempt = judge.judge("while True:\n    x += 1\n")
    assert attempt.verdict.failures[0].outcome == "timeout"
    monkeypatch.setattr(suite, "fresh", lambda *_: pytest.fail("It would hang once more."))
    assert not judge.reconsider(attempt, is_patient=True)


@pytest.mark.parametrize(("options", "status"), [("", "passed"), ("--doctest-modules", "failed")])
def test_an_examples_quotes_count_only_where_the_project_runs_it(project, options, status):
    stub = 'def f(x):\n    """\n    >>> f(1)\n    "1"\n    """\n    raise NotImplementedError\n'
    test = "from m import f\ndef test_it(): assert f(2) == '2'\n"
    project.write({"m.py": stub, "test_m.py": test, "pytest.ini": f"[pytest]\naddopts = {options}"})
    assert project.check("return str(x)").status == status
    assert project.check("return str(x + x % 2)").status == "failed"
