"""What is said of a body that passes."""

import re
from pathlib import Path
from typing import get_args

import pytest

from lsr.core.review import BodyWarning, WarningKind, warned
from lsr.core.verdict import Program
from lsr.review.vetting.objections import warnings_for
from lsr.review.vetting.warnings import unused_parameters
from lsr.review.vetting.watching import unrun_lines
from lsr.source.function import Module

TESTS = """
    import pytest
    from decimal import Decimal
    from m import f
    def test_three(): assert f(3) == 6
    def test_five(): assert f(5) == 10
    """


@pytest.mark.parametrize("kind", get_args(WarningKind))
def test_each_kind_has_a_row_in_the_docs(kind):
    page = Path(__file__).parents[3] / "docs" / "review.md"
    assert re.search(rf"(?m)^\|[^|]*`{kind}`", page.read_text(encoding="utf-8"))


def test_the_gravest_warning_is_the_one_that_is_said():
    late = BodyWarning("late", 1, "Late.")
    unrun = BodyWarning("not-run", 2, "Not run.")
    assert warned(()) == ""
    assert warned((late,)) == " Warning: Late."
    assert warned((late, unrun)) == " 2 warnings, one of them: Not run (line 2)."


@pytest.mark.parametrize(
    ("header", "body", "unused"),
    [
        ("def f(self, x, *rest, _y)", "return self", "x and rest"),
        ("def f(self, x)", "return super().f(x)", ""),
        ("def f(self, x)", "return locals()", ""),
        ("@classmethod\ndef f(cls, x)", "return x", ""),
        ("def __exit__(self, *error)", "return None", "self"),
    ],
)
def test_which_parameters_count_as_unused(header, body, unused):
    [function] = Module(f"{header}: ...", "m.py").functions
    messages = [each.message for each in unused_parameters(function, body)]
    assert messages == ([f"It never uses {unused}."] if unused else [])


@pytest.mark.parametrize(
    ("body", "ran", "expected"),
    [
        ("if x:\n    y = 0\n    return y\nreturn x", {0, 3}, [(2, "No test ran these 2 lines.")]),
        ("try:\n    g()\nexcept E:\n    pass", {0, 1}, [(4, "No test ran this line.")]),
        ("global y\nz: int\n'A remark.'\nreturn x", {3}, []),
    ],
)
def test_which_lines_count_as_not_run(body, ran, expected):
    assert [(each.line, each.message) for each in unrun_lines(body, ran)] == expected


def test_warnings_need_no_model(project):
    body = "# A guard.\nif x < 0:\n    y = 0\n    return y\nreturn x * 2"
    result = project.write({"m.py": "def f(x): ...", "test_m.py": TESTS}).try_body(body)
    assert result["status"] == "passed" and "Warning" in result["message"]
    assert [(each["kind"], each["line"]) for each in result["warnings"]] == [("not-run", 3)]


def test_a_line_has_run_if_part_of_it_has_or_if_a_thread_ran_it(project):
    source = "from concurrent.futures import ThreadPoolExecutor as Pool\ndef f(x): ..."
    suite = project.write({"m.py": source, "test_m.py": TESTS}).suite()
    for body in (
        "return (\n    x * 2\n    if x\n    else 0\n)\n",
        "def twice():\n    return x * 2\nreturn Pool(1).submit(twice).result()\n",
    ):
        assert list(warnings_for(suite, Program(body))) == [], body


def test_a_constant_an_unused_self_and_a_test_that_skips(project):
    test = "import pytest\nfrom m import A\ndef test(): assert A().f(1) == 0\ndef test_more():\n    if not A().f(2): pytest.skip()\n"
    project.write(
        {"m.py": "class A:\n    def f(self, x, _y=0):\n        return 0\n", "test_m.py": test}
    )
    warnings = {w["kind"]: w["message"] for w in project.cli("check", "m.py::A.f")[1]["warnings"]}
    assert set(warnings) == {"constant", "unused", "skip"} and "self and x." in warnings["unused"]


def test_the_users_own_body_is_only_warned_of(project):
    body = "return {3: Decimal(6), 5: Decimal(10)}[x] if x else zero"
    project.write({"m.py": f"from decimal import Decimal\ndef f(x): {body}", "test_m.py": TESTS})
    status, result = project.cli("check", "m.py::f")
    assert (status, [each["kind"] for each in result["warnings"]]) == (0, ["undefined", "table"])


def test_a_body_that_uses_its_parameters_ranks_above_one_that_does_not(project, model):
    model("return x * 2", "return x", "return x * by")
    events = list(project.write({"m.py": "def f(x, by=2): ...", "test_m.py": TESTS}).search())
    assert any(each.verified and each.warnings for each in events)
    assert (events[-1].program.body, events[-1].warnings) == ("return x * by\n", ())


def test_the_further_look_is_short_and_made_once(project, model):
    toy = model("return x * 2", endless=True)
    search = project.write({"m.py": "def f(x, by=2): ...", "test_m.py": TESTS}).search()
    result = search.wait()
    assert result.status == "passed" and "never uses by" in result.message and toy.evaluated < 200
    spent = toy.evaluated
    assert search.resume().wait().status == "passed" and toy.evaluated == spent


def test_a_late_pass(doubling, model):
    model(*(f"return x + {n}" for n in range(10, 18)), "return x * 2")
    assert [w["kind"] for w in doubling.cli("generate", "m.py::f")[1]["warnings"]] == ["late"]


def test_it_says_so_before_it_replaces_a_body_that_passes(doubling, model):
    model("return x * 2")
    search = doubling.write({"m.py": "def f(x):\n    return x + x\n"}).search()
    next(each for each in search if each.phase == "loading model")
    assert "f already passes its tests." in doubling.notices
    assert "present body already passes" in search.wait().message
