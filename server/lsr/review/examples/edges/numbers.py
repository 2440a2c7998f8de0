"""Integers, floats and decimals."""

import ast
import re
from collections.abc import Iterator
from decimal import Decimal

from lsr.review.examples.edges.edge import FAINT, FAIR, FIRST, GOOD, WEAK, Around, Edge
from lsr.review.examples.sites import GROUPS, NUMBERS, TEXTS, Site

_LARGEST = 10**15
_CENT = Decimal("0.01")
_HALF = Decimal("0.5")
_ZERO_OF_A_COUNT = GOOD + 0.2
_NEGATIVE = GOOD + 0.1
_BESIDE_A_BOUND = FAIR + 0.1
_SMALL = range(2, 13)
_A_COUNT = re.compile(
    r"[nkij]|(\w+_)?(size|count|quantity|qty|length|width|times|places|digits|year|page|limit)s?"
)


def number_at(site: Site) -> Decimal:
    if isinstance(site.node, ast.Call):
        return Decimal(ast.literal_eval(site.node.args[0]))
    return Decimal(repr(site.value))


def others(site: Site, around: Around) -> Iterator[str]:
    numbers = (Decimal(each) for each in _near(site, around))
    return (_as_code(each, site) for each in numbers if _fits(each, site, around))


def _near(site: Site, around: Around) -> Iterator[Decimal | int]:
    value = number_at(site)
    step = _step(site, around)
    yield from (0, -value, 1, -1)
    for bound in _bounds(site, around):
        yield from (bound, bound - step, bound + step)
    for other in around.beside:
        if other.kind in NUMBERS and not other.place.is_an_item:
            yield from (number_at(other), number_at(other) + 1, number_at(other) - 1)
        elif other.kind in (*GROUPS, *TEXTS) and site.place.is_an_argument:
            yield from (other.length, other.length + 1, other.length - 1)
        elif other.kind in NUMBERS:
            yield number_at(other)
    yield from (value + 1, value - 1, value * 10)
    if step < 1:
        yield from (value + _HALF, _HALF, 2 + _HALF, value + Decimal("0.125"))
    if site.place.is_an_argument:
        yield from (value * 2, *_SMALL, 25, 100, 1000)
    elif site.place.is_an_item:
        yield -value * 10


def edges(site: Site, around: Around) -> Iterator[Edge]:
    value = number_at(site)
    is_a_count = _A_COUNT.fullmatch(site.place.name)
    if value == 0:
        yield Edge("zero", _ZERO_OF_A_COUNT if is_a_count else GOOD)
    elif value == 1:
        yield Edge("one", WEAK)
    elif value < 0:
        is_odd = is_a_count and not around.hints.says("negative")
        yield Edge("a negative number", FAIR if is_odd else _NEGATIVE)
    if value % 1:
        yield Edge("a fraction", FAIR, "fraction")
    if abs(value) % 1 == _HALF:
        yield Edge(
            "a value that ends in .5",
            around.weight(FAINT, GOOD, if_it_says="nearest|round\\w* to (an? )?(int|whole)"),
            "fraction",
        )
    if abs(value) >= 10 and around.hints.says("digit"):
        yield Edge("several digits", FAIR, "large")
    if abs(value) >= 1000:
        is_grouped = around.hints.says("thousand|digit") or around.hints.does(":,")
        yield Edge("a large number", FAIR if is_grouped else FAINT, "large")
    if not value % 1:
        weight = around.weight(FAINT, FAIR, if_it_says=r"odd\b|even\b|half")
        yield Edge("an odd number" if value % 2 else "an even number", weight, "parity")
    yield from _at_bounds(value, site, around)


def _at_bounds(value: Decimal, site: Site, around: Around) -> Iterator[Edge]:
    step = _step(site, around)
    for bound, is_likely in _bounds(site, around).items():
        name = f"{bound:f}"
        if value == bound:
            yield Edge(f"exactly {name}", FIRST if is_likely else FAINT, name)
        elif abs(value - bound) == step:
            side = "below" if value < bound else "above"
            yield Edge(
                f"a number just {side} {name}", _BESIDE_A_BOUND if is_likely else FAINT, name
            )
        if is_likely and value != bound:
            side = "below" if value < bound else "above"
            yield Edge(f"a number {side} {name}", FAIR, name)


def simpler(site: Site, around: Around) -> Iterator[str]:
    """None: the numbers of the test are the ones that its author knows."""
    return iter(())


def _bounds(site: Site, around: Around) -> dict[Decimal, bool]:
    """Zero and one have their own edges, and a bound of another magnitude is another value's."""
    tested = [abs(number_at(each)) for each in around.tested if each.kind in NUMBERS]
    tested = tested or [Decimal(1)]
    found = {}
    for number, is_likely in around.hints.bounds_of(site.place.name).items():
        bound = Decimal(repr(number)).normalize()
        is_in_reach = min(tested) / 30 <= abs(bound) <= max(*tested, Decimal(1)) * 30
        if abs(bound) not in (0, 1) and (
            is_in_reach or around.hints.uses.compares(site.place.name, number)
        ):
            found[bound] = is_likely
    return found


def _step(site: Site, around: Around) -> Decimal:
    is_whole = all(each.kind == "int" for each in (site, *around.tested) if each.kind in NUMBERS)
    may_have_a_fraction = "float" in around.hints.annotation_of(site.place.name)
    return Decimal(1) if is_whole and not may_have_a_fraction else _CENT


def _fits(number: Decimal, site: Site, around: Around) -> bool:
    """Whether it is of the right type, and has a sign that the docstring does not rule out."""
    if abs(number) > _LARGEST or (number % 1 and _step(site, around) == 1):
        return False
    hints = around.hints
    has_negatives = any(number_at(each) < 0 for each in around.tested if each.kind in NUMBERS)
    if number > 0 or has_negatives or hints.says("raise|error|(?<!non.)negative"):
        return True
    if hints.does(r"\braise\b"):  # It has a guard, which may be too strict or too lax.
        return True
    if hints.says("positive (int|whole|float|number)"):
        return False
    return number == 0 or not hints.says("non.?negative|natural number")


def _as_code(number: Decimal, site: Site) -> str:
    number += 0  # There is no minus zero.
    if site.kind == "Decimal":
        return f"Decimal('{number:f}')"
    return repr(float(number)) if site.kind == "float" or number % 1 else str(int(number))
