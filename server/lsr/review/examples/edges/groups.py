"""Lists, tuples, sets and dictionaries."""

import ast
from collections.abc import Iterator
from typing import Any

from lsr.review.examples.edges.edge import (
    ABOUT_CASE,
    ABOUT_EXTREMES,
    ABOUT_REPEATS,
    FAINT,
    FAIR,
    FIRST,
    GOOD,
    WEAK,
    Around,
    Edge,
    edges_of_length,
    lengths_to_try,
    without_a_part,
)
from lsr.review.examples.sites import Site, group_of, key_of

_NOUNS = {"dict": "dictionary"}


def others(site: Site, around: Around) -> Iterator[str]:
    if _is_a_row(site, around):
        return
    for items in _near(site, around):
        yield group_of(site.kind, items)


def _near(site: Site, around: Around) -> Iterator[list[str]]:
    items = site.items
    yield []
    yield from (each.items for each in around.beside if _may_stand_in(each, site))
    if not items:
        return
    first = items[0]
    last = items[-1]
    yield from ([first], [last], [*items, first], [*items, last], [first, *items], [first, first])
    yield from (items[:-1], items[1:], items[:2])
    if site.kind != "set" and not around.hints.says("sorted (list|array|input)|already sorted"):
        yield from (items[::-1], [*items[1:], first])
    yield from ((items * length)[:length] for length in lengths_to_try(site, around))
    yield from ([*items, *other.items[-1:]] for other in around.tested_like(site)[:3])
    values = _values_in(site)

    def item_of(value: Any) -> str:
        """A dictionary's new key gets the first key's value."""
        return repr(value) + (first.removeprefix(key_of(first)) if site.kind == "dict" else "")

    if _are(values, int | float):
        yield from ([*items, item_of(each)] for each in (max(values), min(values), 0))
        yield [item_of(each) for each in sorted(values)]
        if min(values) < 0 or not around.hints.says("positive (int|number)|non.?negative"):
            yield [item_of(-abs(each)) for each in values if each]
    elif _are(values, str):
        twin = values[0].capitalize() if values[0].islower() else values[0].lower()
        yield [*items, item_of(twin)]


def _may_stand_in(other: Site, site: Site) -> bool:
    """Two arguments may be equal if they hold the same sort of thing."""
    are_arguments = other.place.is_an_argument and site.place.is_an_argument
    return are_arguments and other.kind == site.kind and _sorts_in(other) == _sorts_in(site)


def _sorts_in(site: Site) -> set[str]:
    def sort_of(node: ast.expr) -> str:
        match node:
            case ast.Call(func=maker):
                return ast.unparse(maker)
            case ast.Constant(value=value) | ast.UnaryOp(operand=ast.Constant(value=value)):
                return type(value).__name__
        return type(node).__name__

    node = site.node
    return set(
        map(sort_of, node.values if isinstance(node, ast.Dict) else getattr(node, "elts", []))
    )


def edges(site: Site, around: Around) -> Iterator[Edge]:
    items = site.items
    if not items:
        yield Edge(f"an empty {_NOUNS.get(site.kind, site.kind)}", FIRST, "no items")
        return
    yield from edges_of_length(len(items), "items", site, around)
    values = _values_in(site)
    if _are(values, int | float) and max(values) < 0:
        weight = around.weight(FAIR, FIRST, if_it_says=ABOUT_EXTREMES)
        yield Edge("only negative numbers", weight, "a negative number")
    if len(items) == 1:
        yield Edge("a single item", FAIR)
        return
    parity = "an odd number of items" if len(items) % 2 else "an even number of items"
    yield Edge(parity, around.weight(FAINT, GOOD, if_it_says="median|middle|half|pair"), "parity")
    yield from _of_repeats(items, values, around)
    if site.kind in ("list", "tuple") and (_are(values, int | float) or _are(values, str)):
        yield from _of_order(values, around)


def _of_repeats(items: list[str], values: list[Any], around: Around) -> Iterator[Edge]:
    if len(set(items)) < len(items):
        weight = around.weight(WEAK, GOOD, if_it_says=ABOUT_REPEATS)
        yield Edge("a repeated item", weight, "repeat")
    if len(set(items)) == 1:
        yield Edge("only equal items", WEAK, "repeat")
    if _are(values, str) and len({each.lower() for each in values}) < len(set(values)):
        weight = around.weight(WEAK, FIRST + 1, if_it_says=ABOUT_CASE)
        yield Edge("two items that differ only in case", weight, "case")
    if _are(values, int | float):
        weight = around.weight(FAINT, FAIR, if_it_says=ABOUT_EXTREMES)
        if values.count(max(values)) > 1:
            yield Edge("a tie for the greatest item", weight, "repeat")
        if values.count(min(values)) > 1:
            yield Edge("a tie for the least item", weight, "repeat")
    counts = sorted(map(items.count, set(items)))
    if len(counts) > 1 and counts[-1] == counts[-2] and around.hints.says(r"frequen|common|mode\b"):
        yield Edge("a tie for the commonest item", GOOD, "tie")


def _of_order(values: list[Any], around: Around) -> Iterator[Edge]:
    if values != sorted(values):
        weight = around.weight(WEAK, GOOD, if_it_says="order|sort|median|first|last")
        yield Edge("items out of order", weight, "order")
    if values == sorted(set(values), reverse=True):
        yield Edge("falling items", FAINT, "order")


def simpler(site: Site, around: Around) -> Iterator[str]:
    if not _is_a_row(site, around):
        yield from (group_of(site.kind, items) for items in without_a_part(site.items))


def _is_a_row(site: Site, around: Around) -> bool:
    """Such as one of a matrix: all that the tests have in its place are of one length."""
    tested = around.tested_like(site)
    return (
        site.place.is_an_item and len(tested) > 1 and len({len(each.items) for each in tested}) == 1
    )


def _values_in(site: Site) -> list[Any]:
    """Of a dictionary, the keys. There are none unless all are literals."""
    try:
        return [
            ast.literal_eval(key_of(item) if site.kind == "dict" else item) for item in site.items
        ]
    except (ValueError, TypeError, SyntaxError):
        return []


def _are(values: list[Any], kind: Any) -> bool:
    return bool(values) and all(
        isinstance(each, kind) and not isinstance(each, bool) for each in values
    )
