"""New inputs stay near those of the tests, and are written as a person would write them."""

import ast
import re

import pytest

from lsr.review.examples.calls import Call, composed
from lsr.review.examples.documented import documented_calls
from lsr.review.examples.hints import Hints
from lsr.review.examples.variations import Variations
from lsr.source.function import Module


def function_of(source):
    return Module(source, "m.py").named("f")


def variations_of(*calls, docstring="", parameters="a, b=None"):
    function = function_of(f'def f({parameters}):\n    """{docstring}"""')
    seeds = [Call((), call) for call in calls]
    return Variations(
        seeds, Hints(function, "return a.year"), {"Kind": ["A", "B"]}, {"Item": {"count": "1"}}
    )


def arguments_made(*calls, **options):
    made = variations_of(*calls, **options).changes(200)
    assert made
    return [ast.literal_eval(call.main.removeprefix("f")) for call in made]


@pytest.mark.parametrize(
    ("seed", "docstring", "expected", "words"),
    [
        ("f(Kind.A)", "", "f(Kind.B)", "Kind.B"),
        ("f(True)", "", "f(False)", "False"),
        ("f(date(2021, 3, 1))", "", "f(date(2020, 2, 29))", "a leap day"),
        (
            "f(date(1990, 3, 5), date(2024, 6, 1))",
            "The age.",
            "f(date(1990, 3, 5), date(2024, 3, 4))",
            "the day before an anniversary",
        ),
        ("f(Decimal('1.50'))", "", "f(Decimal('-1.50'))", "a negative number"),
        ("f(20)", "Up to 18.", "f(18)", "exactly 18"),
        ("f(20)", "Up to 18.", "f(17)", "a number just below 18"),
        ("f([1, 2])", "", "f([])", "an empty list"),
        ("f([1, 2])", "", "f([1, 2, 2])", "a tie for the greatest item"),
        ("f([1, 2])", "", "f([-1, -2])", "only negative numbers"),
        ("f({'ink': 1}, 'ink')", "", "f({'ink': 1}, 'unknown')", "`b` missing from `a`"),
        ("f('a b')", "", "f('A B')", "capital letters"),
        ("f('k=v')", "", "f('k=v=v')", "an extra '='"),
        ("f('secret123')", "At least 8 characters.", "f('secret12')", "exactly 8 characters"),
        ("f(1, 5)", "", "f(5, 5)", "`a` equal to `b`"),
        ("f(Item(name='tea'))", "", "f(Item(name='tea', count=0))", "zero for `a.count`"),
        ("f([{'n': 1}, {'n': 2}])", "", "f([{'n': 1}, {'n': 1}])", "a tie in n"),
    ],
)
def test_each_kind_of_value_has_its_edges(seed, docstring, expected, words):
    variations = variations_of(seed, docstring=docstring)
    call = Call((), expected)
    assert call in variations.changes(200)
    assert words in map(variations.worded, variations.edges_of(call))


def test_one_thing_changes_at_a_time():
    assert all(a == 3 or b == "x y" for a, b in arguments_made("f(3, 'x y')"))


def test_numbers_keep_the_signs_that_the_docstring_allows():
    assert min(arguments_made("f(3)")) < 0
    assert min(arguments_made("f(3)", docstring="For a non-negative number.")) == 0
    assert min(arguments_made("f(3)", docstring="For a positive number.")) > 0
    assert min(arguments_made("f(3)", docstring="For a positive number; else it raises.")) < 0


def test_a_length_that_every_test_gives_stays_right():
    assert all(len(items) == size for items, size in arguments_made("f([1, 2], 2)", "f([5], 1)"))


def test_a_pair_stays_a_pair():
    assert {len(pair) for rows in arguments_made("f([(1, 2), (3, 4)])") for pair in rows} == {2}


def test_simpler_calls_come_shortest_first():
    simpler = variations_of("f([1])").simpler(Call((), "f([120, 3])"))
    assert [call.main for call in simpler] == ["f([3])", "f([120])"]


@pytest.mark.parametrize(
    ("docstring", "outcome"),
    [
        ("f(2, (1,)) is 4, unlike f(n).", "4"),
        ("`f(2, (1,))` returns `[1, 2]`.", "[1, 2]"),
        ("f(2, (1,)) ==> 'a b'  # so", "'a b'"),
        (">>> f(2, (1,))\n(1, 2)", "(1, 2)"),
        ("f(2, (1,)) is what one would think.", ""),
        ("See f(2, (1,))\n3 is also fine.", ""),
    ],
)
def test_what_a_docstring_says_of_a_call(docstring, outcome):
    function = function_of(f"def f(n, more):\n    {docstring!r}")
    assert documented_calls(function) == {Call((), "f(2, (1,))"): outcome}


def test_a_call_from_the_annotations():
    function = function_of("def f(n: int, names: list[str] | None, loud=False): ...")
    assert Hints(function, "").annotated_call() == Call((), "f(3, ['red fox', 'red fox'])")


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


VALUES = [
    *("{1: 'a', 2: {3: 4}}", "{1.5: 2, -3: 4}", "{'a: b': 1, 'c': 2}", "{(1, 2): 3}", "{}"),
    *("{1, 2}", "set()", "(1,)", "[[1, 2], [3]]", "[None, 1]", "b'a b'", "'é, \"x\"'", "-1.5"),
]


@pytest.mark.parametrize("first", VALUES)
def test_each_new_call_is_python_whatever_stands_beside_its_value(first):
    for second in VALUES:
        variations = variations_of(f"f({first}, {second})", f"f({second}, {first})")
        changed = list(variations.changes(40))
        simpler = [each for call in changed[-1:] for each in variations.simpler(call)]
        for call in (*changed, *variations.further(changed, 5), *simpler):
            call.refuse_unless_python()


def test_a_list_is_not_given_the_items_of_another_sort_of_list():
    made = variations_of("f([Order([Line(1)]), Order([Line(2)])], ['a'])").changes(200)
    assert not [call.main for call in made if re.search(r"Order\(\[Order|f\(\['", call.main)]
    assert ([3], [3]) in arguments_made("f([1, 2], [3])")
