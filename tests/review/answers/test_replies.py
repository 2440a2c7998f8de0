"""What the user types for a wrong example."""

import pytest

from lsr.core.errors import LsrError
from lsr.review.answers.own_calls import call_from
from lsr.review.answers.replies import confirming, correcting
from lsr.review.examples.calls import Call
from lsr.review.examples.rows import Row
from lsr.source.function import Module

FUNCTION = Module("class Bad(Exception): pass\ndef f(x): ...", "m.py").named("f")
SIX = {"text": "6", "literal": "6"}
ERROR = {"text": "raises KeyError", "error": "KeyError"}
ARRAY = {"text": "numpy.array([1])", "literal": "numpy.array([1])"}
OPAQUE = {"text": "<Cart>"}


def row(own, *others):
    return Row(Call((), "f(3)"), "f(3)", "", own=own, others=others, origins={"f": "m"})


@pytest.mark.parametrize(
    ("own", "claim", "value"),
    [(SIX, "equals", "6"), (ERROR, "raises", "KeyError"), (OPAQUE, "prints", "<Cart>")],
)
def test_a_right_outcome_is_expected_as_it_is(own, claim, value):
    wanted = confirming(row(own))
    assert (wanted.claim, wanted.value) == (claim, value)


@pytest.mark.parametrize(
    ("own", "typed", "claim", "value"),
    [
        (SIX, "", "differs", "6"),
        (ERROR, "", "returns", "None"),
        (SIX, "raises Bad", "raises", "Bad"),
        (SIX, "ValueError", "raises", "ValueError"),
        (SIX, "[1,\n 2]", "equals", "[1, 2]"),
        (ARRAY, "[3, 4]", "equals", "numpy.array([3, 4])"),
        (ARRAY, "np.array([3])", "equals", "numpy.array([3])"),
        (SIX, "<Cart>", "prints", "<Cart>"),
    ],
)
def test_what_a_correction_expects(own, typed, claim, value):
    wanted = correcting(row(own, OPAQUE), typed, FUNCTION)
    assert (wanted.claim, wanted.value) == (claim, value)


def test_a_correction_says_where_its_names_come_from():
    origins = correcting(row(SIX), "Fraction(1, 3), math.pi, Bad", FUNCTION).origins
    assert (origins["Fraction"], origins["math"], origins["Bad"]) == ("fractions", "", "m")


@pytest.mark.parametrize(
    ("own", "typed", "words"),
    [
        (SIX, "two words", "in quotes"),
        (SIX, "hello", "no name hello"),
        (SIX, "x", "no name x"),
        (SIX, "x = 1", "in quotes"),
        (SIX, "1; 2", "in quotes"),
        (SIX, "(yield)", "in quotes"),
        (SIX, "raises Nothing", "no name Nothing"),
        (SIX, "raises len", "names no exception"),
        (SIX, "raises f", "names no exception"),
        (SIX, "6", "what the body gives"),
        ({"text": "'a'", "literal": "'a'"}, '"a"', "what the body gives"),
        (ERROR, "KeyError", "what the body gives"),
        (ARRAY, "", "needs the right outcome"),
        (OPAQUE, "", "needs the right outcome"),
    ],
)
def test_what_is_refused(own, typed, words):
    with pytest.raises(LsrError, match=words) as raised:
        correcting(row(own), typed, FUNCTION)
    assert raised.value.code == "bad-answer"


@pytest.mark.parametrize(
    ("typed", "call"),
    [
        (" f( 3 ) ", Call((), "f(3)")),
        ("x = [2, 1]; f(x)", Call(("x = [2, 1]",), "f(x)")),
        ("x = [2, 1]; f(x); x", Call(("x = [2, 1]",), "f(x)", "x")),
    ],
)
def test_a_call_of_the_users_own(typed, call):
    assert call_from(typed, FUNCTION, {"f": "m"})[0] == call


@pytest.mark.parametrize("typed", ["", "f(", "f(y)", "y = f(1)", "import os; f(1)", "f(1)" * 999])
def test_what_is_no_call(typed):
    with pytest.raises(LsrError) as raised:
        call_from(typed, FUNCTION, {"f": "m"})
    assert raised.value.code == "bad-answer"
