import pytest

from lsr.api.measuring import MeasuringClient, Parameters
from lsr.judge.judge import TestJudge
from lsr.source.merging import Merge

TESTS = """
    from m import f
    def test_negative(): assert f(-1) == 0
    def test_five(): assert f(5) == 10
    """
BUGGY = (
    "# Never below zero.\nif x < 0:\n    return 0  # the floor\n\ny = x * 3  # twice\nreturn y\n"
)
RIGHT = BUGGY.replace("* 3", "* 2")


def with_body(project, body):
    source = "def f(x):\n" + "".join(f"    {row}".rstrip() + "\n" for row in body.splitlines())
    return project.write({"m.py": source, "test_m.py": TESTS})


def test_one_reading_mends_a_token_and_keeps_the_rest(project, model):
    toy = model(RIGHT.replace("return y", "return None"))
    first = next(each for each in with_body(project, BUGGY).search(mode="fix") if each.verified)
    assert first.program.body == RIGHT and len(toy.asked) == 1
    assert toy.prompts[-1].context.tests[0] == "assert f(5) == 10"


@pytest.mark.parametrize(
    "buggy", [RIGHT.replace("return y", "y += 1\nreturn y"), "y = x * 2  # twice\nreturn y\n"]
)
def test_an_excess_or_a_missing_line(project, model, buggy):
    model("if x < 0:\n    return 0\nreturn None")
    body = with_body(project, buggy).search(mode="fix").wait().progress.program.body
    assert body.endswith("y = x * 2  # twice\nreturn y\n") and "if x < 0" in body


def test_a_rewrite_keeps_only_the_changes_that_the_tests_need(project, model):
    model("if x <= 0:\n    return 0\ny = x * 2\nreturn y")
    target = with_body(project, BUGGY).target()
    with MeasuringClient(print) as client:
        search = client.cold_search(target, Parameters(without=frozenset(["edits"])), mode="fix")
        assert search.wait().progress.program.body == RIGHT


def test_it_says_when_nothing_better_was_found(project, model):
    model("return None")
    with_body(project, "return max(0, x)")
    status, result = project.cli("generate", "m.py::f", "--fix")
    assert status == 1 and result["message"].startswith("Nothing better than the present body")


def test_a_merge_keeps_comments_and_can_undo_each_change():
    merge = Merge(BUGGY, "if x < 1:\n    return 0\ny = x * 2\nreturn y\n")
    assert merge.text() == RIGHT.replace("x < 0", "x < 1")
    assert merge.text(merge.changes[:1]) == RIGHT and merge.text(merge.changes) == BUGGY


def test_the_real_model_mends_an_operator(project, real_model):
    body = "count = 0\nfor each in numbers:\n    if each % 2 != 0:  # even\n        count += 1\nreturn count"
    source = 'def count_even(numbers):\n    """Count the even numbers."""\n    '
    test = "from m import *\ndef test(): assert count_even([1, 2, 4]) == 2\n"
    project.write({"m.py": source + body.replace("\n", "\n    "), "test_m.py": test})
    result = project.search("m.py::count_even", "fix", model=str(real_model)).wait()
    assert result.status == "passed" and "# even" in result.progress.program.body


def test_a_line_is_written_anew_from_the_token_that_surprised_the_model(project, model):
    toy = model(RIGHT.replace("x * 2", "sum([x, x])").replace("return y", "return None"))
    buggy = RIGHT.replace("x * 2", "None")
    body = with_body(project, buggy).search(mode="fix").wait().progress.program.body
    assert body == buggy.replace("None", "sum([x, x])")
    assert any(prompt.written.endswith("y =") for prompt in toy.prompts)


def test_a_rewrite_that_is_being_judged_at_a_cancel_is_kept(project, model, monkeypatch):
    model("return max(0, x) * 2")
    target = with_body(project, "return None").target()
    judge = TestJudge.judge

    def cancelling(self, body, **options):
        if "max" in body:
            search.cancel()
        return judge(self, body, **options)

    with MeasuringClient(print) as client:
        search = client.cold_search(target, Parameters(without=frozenset(["edits"])), mode="fix")
        with monkeypatch.context() as patch:
            patch.setattr(TestJudge, "judge", cancelling)
            assert search.wait().status == "cancelled"
        assert "return max(0, x) * 2\n" in search.bodies
        assert search.retest().wait().status == "passed"


def test_rewrites_that_shrink_to_one_fix_are_one_solution(project, model):
    model(*(f"if x {test}:\n    return 0\ny = x * 2\nreturn y" for test in ("<= 0", "< 1")))
    target = with_body(project, BUGGY).target()
    with MeasuringClient(print) as client:
        search = client.cold_search(target, Parameters(without=frozenset(["edits"])), mode="fix")
        assert search.wait().progress.program.body == RIGHT
        again = search.resume(another=True).wait()
    assert again.is_repeat == (again.progress.program.body == RIGHT)
    assert len(set(search.bodies)) == len(search.bodies)
