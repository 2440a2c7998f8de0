"""Edges that take two values of one call, such as a tie, or an index past the end."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from lsr.review.examples.edges.dates import moment_at
from lsr.review.examples.edges.edge import (
    ABOUT_EXTREMES,
    FAINT,
    FAIR,
    FIRST,
    GOOD,
    ODD,
    WEAK,
    Edge,
)
from lsr.review.examples.edges.numbers import number_at
from lsr.review.examples.hints import Hints
from lsr.review.examples.sites import GROUPS, NUMBERS, TEXTS, Site, key_of

_MOST_VALUES = 6
_ABOUT_PARTS = "chunk|batch|group|split|page|piece"
_A_START = re.compile("start|begin|from|open|low|min(?!ute)")
_A_POSITION = re.compile(
    r"[nkij]|(\w+_)?(size|count|len|length|width|index|idx|pos\w*|limit|window)"
)


def edges_between(sites: Sequence[Site], hints: Hints) -> Iterator[Edge]:
    by_role = defaultdict[str, list[Site]](list)
    for site in sites:
        if site.place.name:
            by_role[site.place.role].append(site)
    for same in by_role.values():
        yield from _of_one_field(same, hints)
    last = [same[-1] for same in by_role.values() if not same[-1].place.is_an_item]
    last.sort(key=lambda site: not site.place.is_an_argument)
    for site in last:
        yield from _of_a_limit(site, sites, hints)
    for first, second in itertools.combinations(last[:_MOST_VALUES], 2):
        yield from _of_two(first, second, hints)
        yield from _of_a_value_and_a_group(first, second, hints)
        yield from _of_a_value_and_a_group(second, first, hints)


def _of_one_field(sites: list[Site], hints: Hints) -> Iterator[Edge]:
    """Of several records, or of several calls that set an object up."""
    place = sites[0].place
    if place.is_an_item or len({each.code for each in sites}) == len(sites):
        return
    if sites[0].kind in TEXTS:
        is_a_key = hints.does(rf"\b{place.name}\b|\[|\.get\(")
        yield Edge(f"the same {place.name} twice", GOOD if is_a_key else FAINT, "repeat")
    elif sites[0].kind in (*NUMBERS, "date"):
        weight = (
            GOOD
            if hints.says(f"{ABOUT_EXTREMES}|cheap|oldest|newest|latest|earliest|first|last")
            else FAINT
        )
        yield Edge(f"a tie in {place.name}", weight, "repeat")


def _of_two(first: Site, second: Site, hints: Hints) -> Iterator[Edge]:
    one = _named(first)
    other = _named(second)
    if one == other:  # A parameter and a field may share a name.
        other = f"the object's {other}"
    if _ends_before_it_starts(first, second):
        yield Edge(f"{other} before {one}", ODD)
    elif first.kind in NUMBERS and second.kind in NUMBERS:
        yield from _of_two_numbers(first, second, hints)
    elif first.kind == second.kind == "date":
        yield from _of_two_dates(first, second, hints)
    elif first.kind == second.kind == "str" and hints.uses.compares(
        first.place.name, second.place.name
    ):
        if first.value and second.value and first.value.lower() != second.value.lower():
            yield Edge(f"{one} different from {other}", GOOD)
    elif first.kind == second.kind and first.place.is_an_argument and second.place.is_an_argument:
        if first.code == second.code:
            yield Edge(f"{one} equal to {other}", WEAK)
        if first.kind in GROUPS and first.items and second.items:
            yield from _of_two_groups(first, second, hints)


def _ends_before_it_starts(first: Site, second: Site) -> bool:
    """Of two fields of one object. Nobody makes such an object on purpose."""
    if not _are_of_one_object(first, second):
        return False
    if first.kind == second.kind == "date":
        return moment_at(first) > moment_at(second)
    are_numbers = first.kind in NUMBERS and second.kind in NUMBERS
    is_a_range = are_numbers and bool(_A_START.search(first.place.name))
    return is_a_range and number_at(first) > number_at(second)


def _of_two_numbers(first: Site, second: Site, hints: Hints) -> Iterator[Edge]:
    dividend = number_at(first)
    divisor = number_at(second)
    if hints.does(rf"\b{first.place.name} (//?|%) (\w+\.)?{second.place.name}\b"):
        if dividend > divisor > 0 and dividend % divisor:
            yield Edge(f"a {_named(first)} that {_named(second)} does not divide", FIRST)
        return
    weight = GOOD if _are_related(first, second, hints) else FAINT
    yield _in_order(first, _relation(dividend, divisor, "above", "below"), second, weight)


def _of_two_dates(first: Site, second: Site, hints: Hints) -> Iterator[Edge]:
    are_arguments = first.place.is_an_argument and second.place.is_an_argument
    if not (are_arguments or _are_related(first, second, hints)):
        return
    relation = _relation(moment_at(first), moment_at(second), "after", "before")
    yield _in_order(first, relation, second, GOOD)
    earlier, later = sorted([moment_at(first), moment_at(second)])
    if span := hints.spans.get(later - earlier):
        yield Edge(f"exactly {span} between {_named(first)} and {_named(second)}", FIRST)
    if later.year > earlier.year and hints.says(r"age\b|birth|anniversar|years"):
        day = (later.month, later.day)
        if day == (earlier.month, earlier.day):
            yield Edge("the anniversary itself", FIRST)
        if day == (earlier.month, earlier.day - 1):
            yield Edge("the day before an anniversary", FIRST + 1)


def _are_related(first: Site, second: Site, hints: Hints) -> bool:
    return hints.uses.relates(first.place.label, second.place.label)


def _in_order(first: Site, relation: str, second: Site, weight: float) -> Edge:
    if weight == GOOD and _are_of_one_object(first, second):
        weight = FAIR if relation == "equal to" else ODD
    elif weight == GOOD and relation == "equal to":  # It tells < from <=.
        weight = GOOD + 0.3
    return Edge(f"{_named(first)} {relation} {_named(second)}", weight)


def _named(site: Site) -> str:
    """Marked, or `then after now` would read as broken English."""
    return f"`{site.place.label}`"


def _are_of_one_object(first: Site, second: Site) -> bool:
    makers = {site.place.role.partition("(")[0] for site in (first, second)}
    return len(makers) == 1 and not first.place.is_an_argument


def _of_two_groups(first: Site, second: Site, hints: Hints) -> Iterator[Edge]:
    one = _named(first)
    other = _named(second)
    if set(map(key_of, first.items)).isdisjoint(map(key_of, second.items)):
        yield Edge(f"nothing in common between {one} and {other}", WEAK, "in common")
    else:
        weight = GOOD if first.kind in ("dict", "set") or hints.says("merge|both|union") else WEAK
        yield Edge(f"the same item in {one} and {other}", weight, "in common")
    if first.kind in ("list", "tuple") and len(first.items) != len(second.items):
        relation = "longer" if len(first.items) > len(second.items) else "shorter"
        weight = GOOD if hints.does(r"zip\(|\[\w+]") else WEAK
        yield Edge(f"{one} {relation} than {other}", weight, "lengths")


def _of_a_value_and_a_group(value: Site, group: Site, hints: Hints) -> Iterator[Edge]:
    if group.kind not in (*GROUPS, *TEXTS) or not value.place.is_an_argument:
        return
    length = group.length
    name = _named(value)
    whole = _named(group)
    is_related = _are_related(value, group, hints)
    is_a_position = _A_POSITION.fullmatch(value.place.name) or hints.uses.relates(
        value.place.name, "len"
    )
    if not length or value.code == "''":
        return
    if value.kind == "int" and is_a_position:
        relation = _relation(value.value, length, "above", "below")
        yield Edge(f"{name} {relation} the length of {whole}", GOOD)
        if 0 < value.value < length and length % value.value and hints.says(_ABOUT_PARTS):
            yield Edge(f"a length of {whole} that {name} does not divide", FIRST)
    elif value.kind in (*NUMBERS, *TEXTS) and group.kind in GROUPS:
        keys = [key_of(item) for item in group.items]
        if (value.kind in TEXTS) == keys[0].endswith(("'", '"')):
            where = "in" if value.code in keys else "missing from"
            yield Edge(f"{name} {where} {whole}", GOOD if is_related else WEAK)
    elif value.kind == group.kind == "str" and len(value.value) < length:
        times = min(group.value.count(value.value), 2)
        where = ("missing from", "once in", "more than once in")[times]
        yield Edge(f"{name} {where} {whole}", FAIR, f"{name} within")


def _of_a_limit(limit: Site, sites: Sequence[Site], hints: Hints) -> Iterator[Edge]:
    """A number that the body holds against each item of some group."""
    if (
        limit.kind in NUMBERS
        and limit.place.is_an_argument
        and hints.uses.compares(limit.place.name, limit.place.name)
    ):
        for item in sites:
            if (
                item.place.is_an_item
                and item.kind in NUMBERS
                and number_at(item) == number_at(limit)
            ):
                yield Edge(f"{_named(limit)} equal to an item of {_named(item)}", FIRST)


def _relation(first: Any, second: Any, greater: str, less: str) -> str:
    if first == second:
        return "equal to"
    return greater if first > second else less
