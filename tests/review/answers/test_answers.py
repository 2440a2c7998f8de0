"""An answer counts as a test at once, the search goes on from it, and it is saved on request."""

import re
import subprocess
import sys

import pytest

import lsr

STUB = 'def f(x):\n    """Return twice x."""\n    raise NotImplementedError\n'
DOUBLE = "def f(x):\n    return x * 2\n"
WRONG = "return x + 2"
RIGHT = "return x * 2"


def plain_pytest(project, *words):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-pno:cacheprovider", *words]
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True).stdout


def passed(search):
    result = search.wait()
    assert result.status == "passed", result.message
    return search.review().examples


def test_a_wrong_example_leads_to_a_new_body_and_a_saved_test(project, model):
    model(WRONG, RIGHT)
    tests = "import m\n\n\ndef test_two():\n    assert m.f(2) == 4\n\n\ndef test_other():\n    assert m\n"
    search = project.write({"m.py": STUB, "test_m.py": tests}).search()
    before = project.snapshot()
    first = passed(search)[0]
    with pytest.raises(lsr.LsrError, match="in quotes"):
        search.answer(first.call, "wrong", "two words")
    assert search.progress().verified and not search.answers

    x = int(first.outcome) - 2
    search.answer(first.call, "wrong", str(2 * x))
    assert not search.progress().verified
    passed(search.resume())
    assert search.progress().program.body == f"{RIGHT}\n" and project.snapshot() == before

    search.write()
    [answered] = [each for each in search.last_review.questions if each.answer]
    assert answered.is_saved and answered.test.endswith(f"assert m.f({x}) == {2 * x}")
    new = f"\n\n{answered.test}\n\n\ndef test_other"
    assert new in (project.root / "test_m.py").read_text()
    assert "3 passed" in plain_pytest(project)


@pytest.mark.parametrize(
    ("name", "text", "tests"),
    [
        ("m.py", 'def f(x):\n    """\n    >>> f(2)\n    got 2\n    4\n    """\n    print("got", x)\n    return x * 2\n', []),
        ("test_m.txt", "Doubling:\n\n    >>> from m import f\n    >>> f(2)\n    4\n\nThe end.\n", []),
        ("m.py", DOUBLE + "\n\ndef test_two():\n    assert f(2) == 4\n", ["m.py"]),
    ],
    ids=["a doctest that prints", "a text file", "beside the function"],
)  # fmt: skip
def test_an_answer_goes_where_the_functions_tests_are(project, name, text, tests):
    project.write({"m.py": DOUBLE, name: text})
    search = project.client.present(project.target(tests=tests))
    first = passed(search)[0]
    search.answer(first.call, "wrong", "-7")
    assert search.retest().wait().status == "failed"
    search.answer(first.call, "right")
    assert search.retest().wait().status == "passed"
    search.write()
    assert first.shown in (project.root / name).read_text()
    said = plain_pytest(project, "--doctest-modules", *tests)
    assert " passed" in said and "failed" not in said and "error" not in said, said


def test_answered_and_skipped_examples_do_not_come_back(project):
    """The tests are in Latin-1, which cannot hold the outcomes."""
    tests = b"# coding: latin-1\n# caf\xe9\nimport unittest\nfrom m import f\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(f(2)[0], '2')\n"
    project.write({"m.py": "def f(n):\n    return f'{n} \u20ac'\n", "test_m.py": tests})
    search = project.client.present(project.target())
    first, second, *_ = passed(search)
    search.answer(first.call, "right")
    search.answer(second.call, "skip")
    assert {first.call, second.call}.isdisjoint(each.call for each in passed(search.retest()))
    assert search.answers == 1 and f"self.assertEqual({first.shown}" in search.diff()
    search.write_answers()
    assert (project.root / "test_m.py").read_bytes().startswith(tests)
    assert "2 passed" in plain_pytest(project)


def test_a_rivals_value_needs_no_more_tokens(project, model):
    toy = model(WRONG, RIGHT)
    project.write({"m.py": STUB, "test_m.py": "from m import f\ndef test(): assert f(2) == 4\n"})
    search = project.search()
    first = passed(search)[0]
    assert search.seek_rivals()
    search.answer(first.call, "wrong", search.compare(first.call).others[0])
    asked = len(toy.asked)
    assert search.resume().wait().progress.program.body == f"{RIGHT}\n" and len(toy.asked) == asked


def test_an_outcome_that_depends_on_a_sets_order_makes_no_test(project):
    source = "def f(s):\n    return list({s + c for c in 'rstuvwxyz'})\n"
    tests = "from m import f\ndef test_it(): assert len(f('ab')) == 9\n"
    search = project.write({"m.py": source, "test_m.py": tests}).client.present(project.target())
    with pytest.raises(lsr.LsrError, match="order of a set"):
        search.answer(passed(search)[0].call, "right")
    assert not search.answers


@pytest.fixture
def answered(project):
    """A review of `f` whose first example is answered, with a mistyped value."""
    project.write(
        {"m.py": DOUBLE, "test_m.py": "from m import f\ndef test_it(): assert f(2) == 4\n"}
    )
    search = project.client.present(project.target())
    search.answer(passed(search)[0].call, "wrong", "30")
    return search


def test_an_answer_is_listed_and_can_be_changed_or_withdrawn(answered):
    first, *others = answered.last_review.questions
    assert first.claim == "should give 30" and first.test.endswith("== 30")
    answered.answer(first.example.call, "right")
    assert answered.retest().wait().status == "passed"
    changed, *later = answered.review().questions
    assert changed.test.endswith(f"== {first.example.outcome}") and later[: len(others)] == others
    answered.withdraw(first.example.call)
    assert passed(answered.retest())[0] == first.example and not answered.diff()


def test_right_is_refused_if_the_outcome_is_no_longer_the_one_seen(answered):
    call = answered.last_review.questions[1].example.call
    with pytest.raises(lsr.LsrError, match="answer that again"):
        answered.answer(call, "right", outcome="'something else'")


def test_answers_outlast_their_client_an_edit_and_a_moved_test_file(project, answered):
    [question] = [each for each in answered.last_review.questions if each.answer]
    project.client.close()
    project.write({"m.py": DOUBLE.replace(":\n", ':\n    "Twice x."\n')})
    (project.root / "test_m.py").rename(project.root / "test_moved.py")
    before = project.snapshot()
    with lsr.Client() as client:
        search = client.present(project.target())
        result = search.wait()
        assert result.status == "failed" and "an answer of yours" in result.message
        assert [each.test for each in search.last_review.questions] == [question.test]
        search.forget_answers()
    assert not answered.answers and project.snapshot() == before


def test_a_call_of_the_users_own_joins_the_examples(answered):
    example = answered.ask("f(-21)")
    assert example.outcome == "-42" and answered.last_review.questions[-1].example == example
    answered.answer(example.call, "right")
    assert "assert f(-21) == -42" in answered.diff()
    for code in ("f(1, 2)", "1 + 1"):
        with pytest.raises(lsr.LsrError):
            answered.ask(code)


@pytest.mark.parametrize(
    ("pattern", "status"), [("should_*", "failed"), ("should_double", "unconfirmed")]
)
def test_an_answer_counts_only_if_its_test_is_collected(project, pattern, status):
    project.write(
        {
            "pytest.ini": f"[pytest]\npython_functions = {pattern}\n",
            "m.py": DOUBLE,
            "test_m.py": "from m import f\ndef should_double(): assert f(2) == 4\n",
        }
    )
    search = project.client.present(project.target())
    search.answer(passed(search)[0].call, "wrong", "30")
    assert search.retest().wait().status == status


def test_writing_without_asking_does_not_keep_a_body_that_an_answer_refutes(
    project, answered, model
):
    model("return x * 2")
    status, answer = project.cli("generate", "m.py::f", "--write", "--tokens", "50")
    assert (status, answer["status"]) == (1, "failed")


ACCOUNT = '''
class Account:
    def __init__(self, balance):
        self._balance = balance

    @property
    def balance(self):
        """
        >>> Account(5).balance
        5
        """
        return self._balance

    @balance.setter
    def balance(self, value):
        self._balance = value
'''


def test_an_answer_about_a_getter_counts_and_outlasts_its_docstring(project):
    project.write({"m.py": ACCOUNT})
    search = project.client.present(project.target("m.py::7"))
    passed(search)
    search.answer(search.ask("Account(3).balance").call, "wrong", "4")
    assert search.retest().wait().status == "failed"

    without = re.sub(r'(?s) *""".*"""\n', "", ACCOUNT)
    test = "from m import Account\ndef test_it(): assert Account(1).balance == 1\n"
    project.write({"m.py": without, "test_m.py": test})
    assert search.retest().wait().status == "failed"
    search.write_answers()
    assert "Account(3).balance == 4" in (project.root / "test_m.py").read_text()


@pytest.mark.parametrize(
    ("target", "code", "outcome"),
    [
        ("15", "a = Account(1); a.balance = -1; a.balance", "-1"),
        ("Account.__init__", "a = Account(-5); a.balance", "-5"),
    ],
)
def test_own_calls_in_the_forms_that_examples_have(project, target, code, outcome):
    test = "from m import Account\ndef test_it():\n    a = Account(1)\n    a.balance = 2\n    assert a.balance == 2\n"
    project.write({"m.py": ACCOUNT, "test_m.py": test})
    search = project.client.present(project.target(f"m.py::{target}"))
    passed(search)
    assert search.ask(code).outcome == outcome


def test_an_own_call_with_an_invalid_value_is_refused(project):
    code = "from datetime import date\ndef f(day):\n    return day.year\n"
    test = "from m import *\ndef test_it(): assert f(date(2020, 1, 1)) == 2020\n"
    search = project.client.present(project.write({"m.py": code, "test_m.py": test}).target())
    passed(search)
    with pytest.raises(lsr.LsrError, match="fails before it reaches"):
        search.ask("f(date(2023, 2, 29))")


def test_a_saved_answer_is_not_asked_again_by_a_later_search(doubling, model):
    model(RIGHT)
    results = doubling.client.results()
    search = doubling.search()
    results.add(search)
    first = passed(search)[0]
    search.answer(first.call, "right")
    search.write_answers()
    results.states()
    later = doubling.search()
    results.add(later)
    assert first.call not in [each.call for each in passed(later)]
