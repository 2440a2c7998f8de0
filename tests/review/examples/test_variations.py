"""New inputs stay near those of the tests, and are written as a person would write them."""

import ast

import pytest

from lsr.review.examples.calls import Call, composed
from lsr.review.examples.hints import Hints
from lsr.review.examples.variations import Variations
from lsr.source.function import Module


def hints_for(source):
    function = Module(source, "m.py").named("f")
    return Hints(function, function.body)


def variations_of(*calls, docstring="", is_wild=False):
    hints = hints_for(f'def f(*values):\n    """{docstring}"""')
    seeds = [Call((), call) for call in calls]
    return Variations(seeds, hints, {"Kind": ["A", "B"]}, is_wild=is_wild)


def arguments_made(*calls, **options):
    made = variations_of(*calls, **options).made(60)
    assert made
    return [ast.literal_eval(call.main.removeprefix("f")) for call in made]


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        ("f(Kind.A)", "f(Kind.B)"),
        ("f(True)", "f(False)"),
        ("f(date(2021, 3, 1))", "f(date(2020, 2, 29))"),
        ("f(Decimal('1.50'))", "f(Decimal('1.51'))"),
        ("f([1, 2])", "f([])"),
        ("f('a')", "f('A')"),
    ],
)
def test_each_type_has_its_edge_cases(seed, expected):
    assert Call((), expected) in variations_of(seed).made(120)


def test_numbers_keep_the_signs_that_the_task_shows():
    assert min(arguments_made("f(3)")) == 0
    assert min(arguments_made("f(3)", docstring="For a positive number.")) > 0
    assert min(arguments_made("f(3)", docstring="It may be negative.")) < 0
    assert min(arguments_made("f(3)", is_wild=True)) < 0


def test_a_length_that_every_test_gives_stays_right():
    assert all(len(items) == size for items, size in arguments_made("f([1, 2], 2)", "f([5], 1)"))


def test_a_pair_stays_a_pair():
    assert {len(pair) for rows in arguments_made("f([(1, 2), (3, 4)])") for pair in rows} == {2}


def test_smaller_calls_come_shortest_first():
    smaller = variations_of("f([1])").smaller(Call((), "f([120, 3])"))
    assert [call.main for call in smaller] == ["f([3])", "f([120])", "f([0, 3])", "f([12, 3])"]


def test_what_the_docstring_and_the_signature_offer():
    hints = hints_for(
        'def f(n: int, loud=False, *, mode: Literal["a"] = "b"):\n    "f(2, (1,)) is 4, unlike f(n)."'
    )
    assert list(hints.documented_calls()) == [Call((), "f(2, (1,))")]
    assert hints.annotated_call() == Call((), "f(3)")
    assert list(hints.other_arguments()) == [("loud", "True"), ("mode", "'a'")]


@pytest.mark.parametrize(
    ("header", "changed", "shown"),
    [
        ("def add(self, x)", [], "Cart().add(2)"),
        ("def add(self, x)", ["self.items"], "cart = Cart(); cart.add(2); cart.items"),
        ("def add(self, x)", ["x"], "x = 2; Cart().add(x); x"),
        ("async def add(self, x)", [], "asyncio.run(Cart().add(2))"),
        ("def __add(self, x)", [], "Cart()._Cart__add(2)"),
        ("def __add__(self, x)", [], "Cart() + 2"),
        ("def __contains__(self, x)", [], "2 in Cart()"),
        ("@size.setter\n  def size(self, x)", [], "Cart().size = 2"),
    ],
)
def test_how_a_call_is_written(header, changed, shown):
    [function] = Module(f"class Cart:\n  {header}: ...", "m.py").functions
    arguments = [{"name": "x", "prefix": "", "literal": "2"}]
    assert composed(function, ["self = Cart()"], arguments, changed).shown == shown
