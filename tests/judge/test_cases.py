"""The cases that running the tests shows, and the rewards that they give."""

import textwrap

import pytest

from lsr.core.verdict import Program
from lsr.judge.cases import cases_by_test
from lsr.judge.judge import TestJudge
from lsr.search.feedback import failures

STUB = "def f(x):\n    raise NotImplementedError\n"
FORMS = """
    import unittest
    from decimal import Decimal as D
    import pytest
    from m import f

    TABLE = [(1, 2), (3, 6)]

    class Fake:
        def __init__(self, n): self.n = n

    @pytest.fixture
    def answer(): return 6 * 7

    def test_loop():
        for row in TABLE:
            got = f(row[0])
            assert got == row[1], f"Got {got}."

    def test_fixture(answer):
        assert f(21) == answer

    @pytest.mark.parametrize("text", ["0.5"])
    def test_parameter(text):
        assert f(D(text)) == 1

    def test_fake():
        fake = Fake(2)
        assert f(fake) is None

    def test_match():
        with pytest.raises(ValueError, match="negative"):
            f(-1)

    def test_in_place():
        items = [1]
        f(items)
        assert items == [1, 1]

    class Old(unittest.TestCase):
        def test_sub(self):
            for given, wanted in zip("ab", ["aa", "bb"]):
                with self.subTest(given):
                    self.assertEqual(f(given), wanted, msg="Long words.")

        def test_text(self):
            with self.assertRaises(TypeError) as caught:
                f(None)
            self.assertEqual(type(caught.exception), TypeError)
            self.assertEqual(caught.exception.args[0], "no value")
    """


def judged(project, tests, body, **options):
    project.write({"m.py": STUB, "test_m.py": "from m import f\n" + textwrap.dedent(tests)})
    return TestJudge(project.suite(**options), independent=True).judge(body).verdict


def test_each_form_of_test_gives_its_cases_with_real_values(project):
    project.write({"m.py": STUB, "test_m.py": FORMS})
    cases = [case for each in cases_by_test(project.suite()).values() for case in each]
    assert [case.statement for case in cases if case.stands_alone] == [
        "assert f(1) == 2",
        "assert f(3) == 6",
        "assert f(21) == 42",
        "assert f(D('0.5')) == 1",
        "assert f(Fake(2)) is None",
        "f(-1) raises ValueError('negative')",
        "assert f('a') == 'aa'",
        "assert f('b') == 'bb'",
        "f(None) raises TypeError('no value')",
    ]
    assert [(case.statement, case.call) for case in cases if not case.stands_alone] == [
        ("assert items == [1, 1]", "f([1])")
    ]


def test_a_table_in_one_test_counts_row_by_row_even_after_a_failure(project):
    tests = "def test():\n    for x in range(10):\n        assert f(x) == 2 * x"
    verdict = judged(project, tests, "return 2 * x if x else 1 / 0\n")
    assert (verdict.share, verdict.reward) == (0, 0.9)
    told = failures(verdict, "f")
    assert told == "assert f(0) == 0\n  but it raised ZeroDivisionError: division by zero"


def test_a_failure_far_down_a_long_table_is_found(project):
    tests = "def test():\n    for x in range(300):\n        assert f(x) == x"
    verdict = judged(project, tests, "return x % 299\n")
    assert failures(verdict, "f") == "assert f(299) == 299\n  but it gave 0"


def test_coming_close_earns_a_little_and_a_long_value_shows_where_it_differs(project):
    tests = "def test():\n    assert f(3) == ['word ' * 20] * 3"
    near = judged(project, tests, "return ['word ' * 20] * 2 + ['word ' * 10 + 'bird ' * 10]\n")
    assert 0 == judged(project, tests, "raise KeyError\n").reward < near.reward < 0.5
    assert "result[2] has" in failures(near, "f") and "bird" in failures(near, "f")


def test_a_call_through_other_code_is_told_with_its_own_arguments(project):
    tests = "def check(n):\n    assert f(n + 1) == 0\ndef test():\n    check(41)"
    assert "f(42)" in failures(judged(project, tests, "return 1\n"), "f")


def test_no_test_runs_past_a_failure_where_it_could_reach_real_files(project, tmp_path):
    (tmp_path / "real").mkdir()
    spoilt = tmp_path / "real" / "spoilt"
    tests = f"def test():\n    assert f(1) == 2\n    open({str(spoilt)!r}, 'w')"
    verdict = judged(project, tests, "return 0\n", allow_write=(str(tmp_path / "real"),))
    assert "f(1) == 2" in failures(verdict, "f") and not spoilt.exists()


@pytest.mark.parametrize("body", ["return 2 * x\n", "return 0\n"])
def test_cases_change_no_outcome(project, body):
    tests = "def test():\n    while True:\n        assert f(1) == 2\n        break"
    verdict = judged(project, tests, body)
    assert verdict.share == project.suite().check(Program(body)).share


def cases_of(project, statements):
    body = textwrap.indent(textwrap.dedent(statements), " " * 8)
    tests = f"import os, unittest, unittest.mock\nfrom m import f\nclass T(unittest.TestCase):\n    def setUp(self): self.s = set()\n    def test(self):\n{body}"
    project.write({"m.py": STUB, "test_m.py": tests})
    (cases,) = cases_by_test(project.suite()).values()
    return cases


@pytest.mark.parametrize(
    "statements",
    [
        "xs = []\nassert f(xs) == 1\nassert f(xs) == 2",
        "it = iter([1, 2])\nassert f(it) == 1\nassert f(it) == 2",
        "g = f(2)\nassert next(g) == 0\nassert next(g) == 1",
        "r = f(3)\nr.sort()\nassert r == [1, 2, 3]",
        "assert f(self.s) == 0\nassert f(self.s) == 1",
        "os.environ['MODE'] = 'a'\nassert f(1) == 'a'",
        "with unittest.mock.patch('os.sep', 'z'):\n    assert f(1) == 'z'",
        "with self.assertRaises(KeyError) as e:\n    f(1)\nassert 'secret' not in str(e.exception)",
    ],
)
def test_a_case_that_depends_on_what_came_before_does_not_stand_alone(project, statements):
    cases = cases_of(project, statements)
    assert not cases[-1].stands_alone
    assert not any("raises KeyError(" in case.statement for case in cases)


def test_a_case_means_what_its_assertion_means(project):
    statements = """
        self.assertFalse(f(1) or f(2))
        self.assertEqual(f(5) > 3, False)
        self.assertAlmostEqual(f(10), 3.1, places=1)
        many = list(range(100))
        assert f(many) == 4950
        with self.assertRaisesRegex(ValueError, "bad [0-9]+"):
            f(0)
        """
    assert [case.statement for case in cases_of(project, statements)] == [
        "assert not (f(1) or f(2))",
        "assert (f(5) > 3) == False",
        "self.assertAlmostEqual(f(10), 3.1, places=1)",
        "assert f(list(range(100))) == 4950",
        "f(0) raises ValueError(a message that matches the regular expression bad [0-9]+)",
    ]


def test_feedback_says_what_a_value_is_of_unless_it_is_the_result(project):
    verdict = judged(project, "def test():\n    assert len(str(f(3))) == 2", "return x\n")
    assert failures(verdict, "f").endswith("but it gave 1 for len(str(f(3)))")


def test_each_example_of_the_docstring_is_a_case(project):
    examples = "".join(f"    >>> f({n})\n    {2 * n}\n" for n in range(4))
    project.write({"m.py": f'def f(x):\n    """Twice.\n\n{examples}    """\n'})
    verdict = TestJudge(project.suite(), independent=True).judge("return x * x\n").verdict
    assert verdict.reward == 0.5
    assert failures(verdict, "f") == ">>> f(1)\n2\n  but it gave 1\n>>> f(3)\n6\n  but it gave 9"
