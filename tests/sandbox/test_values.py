"""Writing live values and calls down."""

import collections
import dataclasses
import datetime
import enum
import fractions
import pathlib
import sys

import numpy
import pandas
import pytest

from lsr_sandbox.inject.stand_ins import StandIn
from lsr_sandbox.observe.arguments import arguments_of
from lsr_sandbox.observe.constants import constants_of
from lsr_sandbox.observe.literals import Literals
from lsr_sandbox.observe.receivers import making_of
from lsr_sandbox.observe.spelling import spelled
from lsr_sandbox.observe.states import NoLiteralError


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass
class Point:
    x: int
    y: int = 0


class Stack:
    def __init__(self):
        self.items = []

    def push(self, item):
        self.items.append(item)

    def peek(self):
        return self.items[-1]


@pytest.mark.parametrize(
    ("value", "literal"),
    [
        ([(), (1,), (1, 2)], "[(), (1,), (1, 2)]"),
        ({"a": {2, 1}, "b": set()}, "{'a': {1, 2}, 'b': set()}"),
        ([frozenset(), frozenset("a")], "[frozenset(), frozenset({'a'})]"),
        (float("inf"), "float('inf')"),
        (Colour.RED, "Colour.RED"),
        (Point(1), "Point(x=1)"),
        (datetime.date(2020, 1, 2), "date(2020, 1, 2)"),
        (fractions.Fraction(1, 2), "Fraction(1, 2)"),
        (collections.defaultdict(list, a=[1]), "defaultdict(list, {'a': [1]})"),
        (pathlib.Path("a/b"), "Path('a/b')"),
    ],
)
def test_a_literal_makes_the_value_again(value, literal):
    literals = Literals()
    assert literals.of(value) == literal
    assert literals.evaluate(literal) == value


@pytest.mark.parametrize(
    "value", [lambda: 0, list(range(999)), pathlib.Path.cwd(), iter([]), numpy.zeros(999)]
)
def test_some_values_have_no_literal(value):
    with pytest.raises(NoLiteralError):
        Literals().of(value)


@pytest.mark.parametrize(
    ("value", "text"),
    [((1,), "(1,)"), (list(range(99)), "[0, 1, 2, 3, ...]"), (Point(1), "Point(x=1, y=0)")],
)
def test_a_value_is_spelled_briefly(value, text):
    assert spelled(value, "/root") == text


FRAME = pandas.DataFrame({"name": ["a", "b"], "n": [1, 2]})


@pytest.mark.parametrize(
    ("value", "literal"),
    [
        (numpy.array([[1.5], [float("nan")]]), "numpy.array([[1.5], [float('nan')]])"),
        (numpy.array([1], dtype="uint8"), "numpy.array([1], dtype='uint8')"),
        (numpy.float64(2), "2.0"),
        (FRAME, "pandas.DataFrame([('a', 1), ('b', 2)], columns=['name', 'n'])"),
        (FRAME[FRAME.n > 1], "pandas.DataFrame([('b', 2)], columns=['name', 'n'], index=[1])"),
        (FRAME.groupby("name").n.sum(), "pandas.Series([1, 2], index=pandas.Index(['a', 'b'], name='name'), name='n')"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)  # fmt: skip
def test_a_small_array_or_frame_has_a_literal(value, literal):
    assert Literals().of(value) == literal


def test_the_constants_that_code_or_a_docstring_names():
    code = compile("[LIMIT for each in LEVELS if cache]", "", "eval")
    names = {"LIMIT": 5, "LEVELS": {"low": 1}, "cache": {"a": 1}, "BANDS": [(90, "A")], "OTHER": 1}
    assert constants_of(code, "See BANDS.", names) == {
        "LIMIT": [5],
        "LEVELS": ["low"],
        "BANDS": [90],
    }


def written_call(a, b=1, c=2, *rest, d=3, **more):
    given = arguments_of(written_call, sys._getframe(), Literals(), has_receiver=False)
    return ", ".join(each["prefix"] + each["literal"] for each in given)


def test_a_call_is_written_without_its_defaults():
    assert written_call(0, 1, 5) == "0, c=5"
    assert written_call(0, 1, 2, 9, d=3) == "0, 1, 2, 9"
    assert written_call(a=0, d=4, e=5) == "0, d=4, e=5"


def test_a_receiver_is_made_by_its_own_methods_or_else_by_its_attributes():
    stack = Stack()
    stack.push(1)
    history = ["self = Stack()", "self.push(1)", "self.peek()", "self.push(2)"]
    assert making_of(stack, [], Literals()) == ["self = Stack()", "self.items = [1]"]
    stack.push(2)
    assert making_of(stack, history, Literals()) == [history[0], history[1], history[3]]


def test_a_stand_in_agrees_with_everything():
    value = StandIn()
    assert value.total(1, key=2)["a"] + 1 == 7
    assert (len(value), int(value), len({value}), "a" in value) == (1, 1, 1, True)
