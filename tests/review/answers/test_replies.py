"""What the user types for a wrong example."""

import pytest

from lsr.core.errors import LsrError
from lsr.core.review import Example
from lsr.review.answers.replies import confirming, correcting
from lsr.review.examples.calls import Call
from lsr.review.examples.choosing import Row
from lsr.source.function import Module

FUNCTION = Module("class Bad(Exception): pass\ndef f(x): ...", "m.py").named("f")
SIX = {"text": "6", "literal": "6"}
ERROR = {"text": "raises KeyError", "error": "KeyError"}
OPAQUE = {"text": "<Cart>"}


def row(own, *others):
    example = Example("f(3)", own["text"], "", "f(3)")
    return Row(example, Call((), "f(3)"), own, others, {"f": "m"})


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
        (OPAQUE, "", "needs the right outcome"),
    ],
)
def test_what_is_refused(own, typed, words):
    with pytest.raises(LsrError, match=words) as raised:
        correcting(row(own), typed, FUNCTION)
    assert raised.value.code == "bad-answer"
