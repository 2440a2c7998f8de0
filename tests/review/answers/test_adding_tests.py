"""An expectation becomes a test in the file's own style, and that test tells right from wrong."""

import doctest
import sys
import types
import unittest
from pathlib import Path

import pytest

from lsr.review.answers.adding_tests import with_test
from lsr.review.answers.doctests import with_doctest, with_doctest_in_prose
from lsr.review.answers.expectation import Expectation
from lsr.review.answers.home import Home
from lsr.review.examples.calls import Call
from lsr.source.function import Module

ORIGINS = {
    "f": "m",
    "Bad": "m",
    "Fraction": "fractions",
    "time": "datetime",
    "numpy": "",
    "pandas": "",
}
CALL = Call((), "f(3)")
SIX = Expectation(CALL, "equals", "6", ORIGINS)


def added(text, wanted=SIX, *, has_pytest=True):
    home = Home(
        Path("test_m.py"),
        "test_two",
        is_doctest=False,
        has_pytest=has_pytest,
        python=Path(sys.executable),
    )
    return with_test(Module(text, "test_m.py"), home, "f", wanted, str)


@pytest.mark.parametrize(
    ("before", "new", "name"),
    [
        ("import m\n\n\ndef test_two():\n    assert m.f(2) == 4{}\n\n\ndef test_other(): ...\n", "\n\n\ndef test_f_with_3():\n    assert m.f(3) == 6", "test_f_with_3"),
        ("from m import f\ndef test_f_with_3(): ...{}\n", "\n\n\ndef test_f_with_3_2():\n    assert f(3) == 6", "test_f_with_3_2"),
        ("from m import f\n@pytest.mark.parametrize('y, x', [\n    (4, 2),  # two{}\n])\ndef test_two(x, y):\n    assert f(x) == y\n", "\n    (6, 3),", "test_two"),
        ("from m import f\n@pytest.mark.parametrize('x, y', [(2, 4){}])\ndef test_two(x, y):\n    assert f(x) == y\n", ", (3, 6)", "test_two"),
        ("from m import f\r\nclass T(TestCase):\r\n\tdef test_two(self):\r\n\t\tpass{}", "\r\n\r\n\tdef test_f_with_3(self):\r\n\t\tself.assertEqual(f(3), 6)", "T.test_f_with_3"),
        ("import unittest\nfrom m import f\n@mock.patch('time.sleep')\nclass T(unittest.TestCase):\n    def test_two(self, sleep): ...{}\n", "\n\n\nclass TestFWith3(unittest.TestCase):\n    def test_f_with_3(self):\n        self.assertEqual(f(3), 6)", "TestFWith3.test_f_with_3"),
        ("from m import f\n@pytest.mark.parametrize('n', [2])\nclass TestIt:\n    def test_two(self, n): ...{}\n", "\n\n\nclass TestFWith3:\n    def test_f_with_3(self):\n        assert f(3) == 6", "TestFWith3.test_f_with_3"),
    ],
    ids=["function", "name taken", "case on its line", "case in line", "unittest, tabs, CRLF", "patched class", "parametrized class"],
)  # fmt: skip
def test_where_a_test_goes(before, new, name):
    assert added(before.format("")) == (before.format(new), name)


@pytest.mark.parametrize(
    ("title", "claim", "name"),
    [
        ("an empty list", "equals", "test_f_with_empty_list"),
        ("a negative number for price", "raises", "test_f_rejects_negative_number_for_price"),
        ("a text without '='", "equals", "test_f_with_text_without_equals_sign"),
        ("exactly -40", "equals", "test_f_with_exactly_minus_40"),
        ("'\u6771\u4eac'", "equals", "test_f_with_another_input"),
    ],
)
def test_a_test_is_named_after_what_is_special_in_it(title, claim, name):
    wanted = Expectation(CALL, claim, "Bad", ORIGINS, title=title)
    assert added("from m import f\ndef test_two(): ...\n", wanted)[1] == name


def test_a_new_import_rebinds_no_name():
    wanted = Expectation(CALL, "equals", "time(3)", ORIGINS)
    text, _ = added("import time\n\nfrom m import f\n\n\ndef test_two(): ...\n", wanted)
    assert "from datetime import time as time_\n" in text
    assert "assert f(3) == time_(3)" in text


@pytest.mark.parametrize("quote", ["'", '"'])
def test_strings_get_the_files_quotes(quote):
    wanted = Expectation(CALL, "equals", "'six'", ORIGINS)
    text, _ = added(f"from m import f\ndef test_two(): assert {quote}a{quote}\n", wanted)
    assert f"== {quote}six{quote}" in text


def test_where_a_doctest_goes():
    source = 'def f(x):\n    """Twice x.\n\n    >>> f(2)\n    4{}\n    """\n'
    function = Module(source.format(""), "m.py").named("f")
    assert with_doctest(function, "m", SIX) == source.format("\n    >>> f(3)\n    6")
    prose = "Doubling:\n\n    >>> from m import f\n    >>> f(2)\n    4{}\n\nThe end.\n"
    assert with_doctest_in_prose(prose.format(""), SIX) == prose.format("\n    >>> f(3)\n    6")


MODULE = 'import numpy as np\nimport pandas as pd\nfrom fractions import Fraction as F\nclass Bad(Exception): pass\ndef f(x):\n    """Doc."""\n    {}\n'
FILES = {
    "pytest": "from m import f\ndef test_two(): ...\n",
    "plain": "from m import f\ndef test_two(): ...\n",
    "unittest": "import unittest\nfrom m import f\nclass T(unittest.TestCase):\n    def test_two(self): ...\n",
}


def passes(wanted, body, style, monkeypatch):
    """Whether the new test passes with this body."""
    source = MODULE.format(body)
    module = types.ModuleType("m")
    monkeypatch.setitem(sys.modules, "m", module)
    if style == "doctest":
        exec(with_doctest(Module(source, "m.py").named("f"), "m", wanted), vars(module))
        test = doctest.DocTestParser().get_doctest(module.f.__doc__, vars(module), "f", "m.py", 0)
        return not doctest.DocTestRunner(verbose=False).run(test, out=len).failed
    exec(source, vars(module))
    text, name = added(FILES[style], wanted, has_pytest=style == "pytest")
    names = {}
    exec(text, names)
    if style == "unittest":
        case = names["T"](name.removeprefix("T."))
    else:
        case = unittest.FunctionTestCase(names[name])
    return case.run().wasSuccessful()


@pytest.mark.parametrize("style", [*FILES, "doctest"])
@pytest.mark.parametrize(
    ("claim", "value", "right", "wrong"),
    [
        ("equals", "'a\\n'", "return 'a\\n'", "return 'a'"),
        ("equals", "None", "return None", "return 0"),
        ("equals", "0.25", "return 1 / 4", "return 0.26"),
        ("equals", "5e-13", "return 5e-13", "return 3e-19"),
        ("equals", "Fraction(1, 3)", "return F(1, 3)", "return F(1, 4)"),
        ("equals", "numpy.array([0.3, 1.0])", "return np.array([0.1 + 0.2, 1])", "return np.array([0.3, 2])"),
        ("equals", "numpy.True_", "return np.int64(3) == x", "return np.int64(4) == x"),
        ("equals", "pandas.DataFrame([(3,)], columns=['a'])", "return pd.DataFrame({'a': [x]})", "return pd.DataFrame({'b': [x]})"),
        ("equals", "pandas.Series([3])", "return pd.Series([x])", "return pd.Series([x, x])"),
        ("equals", "7 or 8", "return 7", "return 8"),
        ("equals", "not None", "return True", "return None"),
        ("equals", "float('nan')", "return float('nan')", "return 0.0"),
        ("differs", "6", "return 7", "return 6"),
        ("raises", "Bad", "raise Bad", "return 6"),
        ("raises", "ValueError", "raise ValueError('x')", "raise Bad"),
        ("returns", "None", "return 6", "raise Bad"),
        ("prints", "range(0, 3)", "return range(x)", "return range(1)"),
    ],
)  # fmt: skip
def test_it_passes_only_with_the_right_body(monkeypatch, style, claim, value, right, wrong):
    wanted = Expectation(CALL, claim, value, ORIGINS)
    assert passes(wanted, right, style, monkeypatch)
    assert not passes(wanted, wrong, style, monkeypatch)


@pytest.mark.parametrize(
    ("wanted", "body"),
    [
        (Expectation(CALL, "equals", "6", ORIGINS, is_loud=True), "print(x); return 6"),
        (Expectation(CALL, "returns", "None", ORIGINS, is_loud=True), "print(x)"),
        (Expectation(Call(("x = [1, 6]", "x.pop(0)"), "f(x)"), "equals", "6", ORIGINS), "return x[0]"),
        (Expectation(Call(("x = [2, 1]",), "f(x)", "x"), "equals", "[1, 2]", ORIGINS), "x.sort()"),
    ],
    ids=["prints", "only prints", "its set-up gives a value", "changes its argument"],
)  # fmt: skip
def test_a_doctest_expects_no_stray_output(monkeypatch, wanted, body):
    assert passes(wanted, body, "doctest", monkeypatch)
