"""An answer becomes a test, in the project's own style, and the search goes on from it."""

import subprocess
import sys

import pytest

import lsr

STUB = 'def f(x):\n    """Return twice x."""\n    raise NotImplementedError\n'
WRONG = "return x + 2"
RIGHT = "return x * 2"
STYLES = {
    "function": ("test_m.py", "import m\n\n\ndef test_two():\n    assert m.f(2) == 4\n\n\ndef test_other():\n    assert m\n", "\n\ndef test_f_{x}():\n    assert m.f({x}) == {y}\n\n\ndef test_other"),
    "case": ("test_m.py", "import pytest\nfrom m import f\n\n@pytest.mark.parametrize('y, x', [\n    (4, 2),  # two\n])\ndef test_it(x, y):\n    assert f(x) == y\n", "# two\n    ({y}, {x}),\n]"),
    "unittest, tabs, CRLF": ("test_m.py", "import unittest\r\nfrom m import f\r\nclass T(unittest.TestCase):\r\n\tdef test_two(self):\r\n\t\tself.assertEqual(f(2), 4)", "4)\r\n\r\n\tdef test_f_{x}(self):\r\n\t\tself.assertEqual(f({x}), {y})"),
    "doctest": ("m.py", 'def f(x):\n    """Return twice x.\n\n    >>> f(2)\n    4\n    """\n', '4\n    >>> f({x})\n    {y}\n    """\n    return x * 2'),
    "text file": ("test_m.txt", "Doubling:\n\n    >>> from m import f\n    >>> f(2)\n    4\n\nThe end.\n", "4\n    >>> f({x})\n    {y}\n\nThe end"),
    "beside the function": ("m.py", STUB + "\n\ndef test_two():\n    assert f(2) == 4\n", "def test_f_{x}():\n    assert f({x}) == {y}\n"),
}  # fmt: skip


def plain_pytest(project, *words):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-pno:cacheprovider", *words]
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True).stdout


def passed(search):
    result = search.wait()
    assert result.status == "passed", result.message
    return search.review().examples


@pytest.mark.parametrize("style", STYLES)
def test_a_wrong_example_leads_to_a_new_body_and_a_saved_test(project, model, style):
    name, text, expected = STYLES[style]
    model(WRONG, RIGHT)
    project.write({"m.py": STUB, name: text.encode()})
    given = [name] * (style == "beside the function")
    search = project.search(tests=given)
    before = project.snapshot()
    first = passed(search)[0]
    x = int(first.outcome) - 2
    search.answer(first.call, "wrong", str(2 * x))
    assert not search.progress().verified
    passed(search.resume())
    assert search.progress().program.body == f"{RIGHT}\n" and project.snapshot() == before
    search.write()
    assert expected.format(x=x, y=2 * x) in (project.root / name).read_bytes().decode()
    words = ["--doctest-modules", *given]
    assert " passed" in (said := plain_pytest(project, *words)) and "failed" not in said
    (project.root / "m.py").write_text((project.root / "m.py").read_text().replace(RIGHT, WRONG))
    assert "1 failed" in plain_pytest(project, *words)


@pytest.fixture(params=["pytest", "unittest", "doctest"])
def reviewed(project, request):
    """A body that a person wrote, and no model."""
    doc = '    """\n    >>> f("a b")\n    Decimal(\'2\')\n    """\n' * (request.param == "doctest")
    source = f"from decimal import Decimal\nclass Bad(Exception): pass\ndef f(text):\n{doc}    return Decimal(len(text.split()))\n"
    tests = {
        "pytest": 'def test_it():\n    assert f("a b") == 2\n',
        "unittest": 'import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(f("a b"), 2)\n',
        "doctest": "",
    }
    project.write({"m.py": source, "test_m.py": f"from m import f\n{tests[request.param]}"})
    return project.client.present(project.target())


def test_right_answers_pass_and_skipped_ones_do_not_come_back(project, reviewed):
    first, second, _ = passed(reviewed)
    reviewed.answer(first.call, "right")
    reviewed.answer(second.call, "skip")
    assert {first.call, second.call}.isdisjoint(each.call for each in passed(reviewed.retest()))
    assert reviewed.answers == 1 and first.shown.replace("'", "") in reviewed.diff().replace(
        '"', ""
    ).replace("'", "")
    reviewed.write()
    assert "failed" not in (said := plain_pytest(project, "--doctest-modules")) and "passed" in said


@pytest.mark.parametrize(
    "value", ["", "raises Bad", "ValueError", "Fraction(1, 3)", "0.25", "None"]
)
def test_a_wrong_answer_is_a_test_that_the_body_fails(project, reviewed, value):
    reviewed.answer(passed(reviewed)[0].call, "wrong", value)
    assert reviewed.retest().wait().status == "failed"
    reviewed.write_answers()
    said = plain_pytest(project, "--doctest-modules")
    assert "1 failed" in said and "NameError" not in said


@pytest.mark.parametrize(
    "value", ["two words", "hello", "x = 1", "1; 2", "raises Nothing", "(yield)"]
)
def test_a_value_that_is_no_python_is_refused_and_nothing_is_lost(doubling, model, value):
    model(RIGHT)
    search = doubling.search()
    with pytest.raises(lsr.LsrError, match="in quotes"):
        search.answer(passed(search)[0].call, "wrong", value)
    assert search.progress().verified and not search.answers


def test_a_rivals_value_needs_no_more_tokens(project, model):
    toy = model(WRONG, RIGHT)
    project.write({"m.py": STUB, "test_m.py": "from m import f\ndef test(): assert f(2) == 4\n"})
    search = project.search()
    first = passed(search)[0]
    assert search.seek_rivals()
    search.answer(first.call, "wrong", search.compare(first.call).others[0])
    asked = len(toy.asked)
    assert search.resume().wait().progress.program.body == f"{RIGHT}\n" and len(toy.asked) == asked


DOUBLE = "def f(n):\n    return n * 2\n"
AWKWARD = {
    "a name that the import would rebind": ("import datetime\ndef f(n):\n    return datetime.time(n % 24)\n", "from datetime import datetime\nimport time\nfrom m import f\ndef test_it(): assert f(3).hour == 3\ndef test_other(): assert datetime.now() and time.time()\n"),
    "a patched class": (DOUBLE, "import unittest\nfrom unittest import mock\nfrom m import f\n@mock.patch('time.sleep')\nclass T(unittest.TestCase):\n    def test_it(self, sleep):\n        self.assertEqual(f(2), 4)\n"),
    "a parametrized class": (DOUBLE, "import pytest\nfrom m import f\n@pytest.mark.parametrize('n', [2, 3])\nclass TestIt:\n    def test_it(self, n):\n        assert f(n) == n + n\n"),
    "latin-1": ("def f(n):\n    return f'{n} \u20ac'\n", b"# coding: latin-1\n# caf\xe9\nfrom m import f\ndef test_it(): assert f(2)[0] == '2'\n"),
    "a doctest that prints": ("def f(n):\n    \"\"\"\n    >>> f(2)\n    got 2\n    4\n    \"\"\"\n    print('got', n)\n    return n * 2\n", ""),
    "a doctest whose set-up gives a value": ("class S:\n    def __init__(self): self.all = []\n    def add(self, n):\n        self.all.append(n)\n        return len(self.all)\n    def f(self):\n        \"\"\"\n        >>> s = S()\n        >>> s.add(3)\n        1\n        >>> s.f()\n        3\n        \"\"\"\n        return sum(self.all)\n", ""),
}  # fmt: skip


def present(project, source, tests):
    project.write({"m.py": source, "test_m.py": tests})
    return project.client.present(project.target("m.py::S.f" if "class S" in source else "m.py::f"))


@pytest.mark.parametrize("case", AWKWARD)
def test_right_answers_pass_and_break_no_other_test(project, case):
    search = present(project, *AWKWARD[case])
    for example in passed(search):
        search.answer(example.call, "right")
    before = project.snapshot()
    search.write_answers()
    said = plain_pytest(project, "--doctest-modules")
    assert project.snapshot() != before and " passed" in said, said
    assert "failed" not in said and "error" not in said, said


def test_a_tiny_float_is_told_from_another(project):
    tests = "import unittest\nfrom m import f\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertLess(f(2), 1)\n"
    search = present(project, "def f(n):\n    return n * 1e-19\n", tests)
    call = passed(search)[0].call
    with pytest.raises(lsr.LsrError, match="names no exception"):
        search.answer(call, "wrong", "raises len")
    search.answer(call, "wrong", "5e-13")
    assert search.retest().wait().status == "failed"


def test_an_outcome_that_depends_on_a_sets_order_makes_no_test(project):
    tests = "from m import f\ndef test_it(): assert len(f('ab')) == 9\n"
    search = present(project, "def f(s):\n    return list({s + c for c in 'rstuvwxyz'})\n", tests)
    with pytest.raises(lsr.LsrError, match="order of a set"):
        search.answer(passed(search)[0].call, "right")
    assert not search.answers
