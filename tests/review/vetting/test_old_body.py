"""A fix respects the body that it changes."""

import textwrap

import pytest

from lsr.core.verdict import Program
from lsr.review.vetting.liveness import killed_line
from lsr.review.vetting.old_body import OldBody

OLD = "if not x:\n    return x\nif x.endswith('ies'):\n    return x[:-3] + 'y'\nif x.endswith('s'):\n    return x[:-1]\nreturn x\n"
RIGHT = OLD.replace("x.endswith('s'):", "x.endswith('s') and x[-2:] != 'ss':")
BOSS = "from m import f\ndef test_it(): assert f('boss') == 'boss'"


def with_docstring(project, docstring):
    source = textwrap.indent(f'"""{docstring}\n"""\n{OLD}', "    ")
    return project.write({"m.py": f"def f(x):\n{source}", "test_m.py": BOSS})


LOSES_CITIES = RIGHT.replace("'y'", "'i'")
# For each docstring, some new bodies and the objection to each.
OBJECTIONS = {
    ">>> f('oxen')\n'ox'\n>>> f('cities')\n'city'": {LOSES_CITIES: "example `f('cities')`"},
    "f('cities') -> 'city'": {LOSES_CITIES: "example `f('cities')`"},
    "Singular.": {
        OLD.replace("if not x", "if x"): "no way to reach",
        OLD.replace("x.endswith('s')", "False"): "no way to reach `return x[:-1]`",
        "return x\n": "unchanged",
    },
}


def test_what_a_fix_must_keep(project):
    for docstring, objections in OBJECTIONS.items():
        old = OldBody(with_docstring(project, docstring).suite())
        for body, objection in objections.items():
            assert objection in old.compare(Program(body)).objection, (docstring, body)
        assert not old.compare(Program(RIGHT)).objection, docstring


def test_a_given_body_must_keep_the_examples_too(project):
    answer = with_docstring(project, ">>> f('cats')\n'cat'").try_body("return x.strip()", "--write")
    assert (answer["status"], answer["written"]) == ("failed", False)


GUARDED = "if x >= 0:\n    raise ValueError\nreturn x\n"


@pytest.mark.parametrize(
    ("new", "runs", "killed"),
    [
        (GUARDED.replace(">=", "<"), [({0, 1}, {0, 2})] * 10, ""),
        (GUARDED.replace(">=", "=="), [({0, 1}, {0, 2}), ({0, 2}, {0, 2})] * 5, "raise ValueError"),
        (GUARDED.replace("x >= 0", "x and False"), [], "raise ValueError"),
        (GUARDED.replace("x >= 0", "x or not 0"), [], "return x"),
        ("return 1\n" + GUARDED, [], "if x >= 0:"),
    ],
    ids=["turned round", "no longer run", "never true", "always true", "after a return"],
)
def test_which_line_a_fix_leaves_dead(new, runs, killed):
    assert killed_line(GUARDED, new, runs) == killed


STEP = "if x < 5:\n    return x * 2\nreturn x * 3\n"
LEAST = STEP.replace("< 5", "< 6")
MOST = STEP.replace("* 3", "* 2")


@pytest.fixture
def step(project):
    tests = "from m import f\ndef test_it(): assert f(5) == 10 and f(1) == 2"
    return project.write(
        {"m.py": "def f(x):\n" + textwrap.indent(STEP, "    "), "test_m.py": tests}
    )


def test_the_fix_that_changes_least_wins(step, model):
    model(MOST, LEAST)
    shown = [each.program.body for each in step.search(mode="fix") if each.verified]
    assert (shown[0], shown[-1]) == (MOST, LEAST)


def test_the_calls_that_a_fix_changes_are_shown(step, model):
    model(MOST)
    search = step.search(mode="fix")
    assert search.wait().progress.program.body == MOST
    first = search.review().examples[0]
    assert first.why.endswith(f"before this fix, it gave {int(first.outcome) // 2 * 3}")
