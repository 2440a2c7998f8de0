"""An answer counts as a test at once, the search goes on from it, and it is saved on request."""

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
    new = f"\n\ndef test_f_{x}():\n    assert m.f({x}) == {2 * x}\n\n\ndef test_other"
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
    first, second, _ = passed(search)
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
