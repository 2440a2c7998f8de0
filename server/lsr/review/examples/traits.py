"""Kinds of input, such as an empty list or a repeated letter. Tests often leave one out."""

import ast
import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from lsr.review.examples.calls import Call
from lsr.source.text import parse


def traits_of(call: Call, marks: Sequence[str]) -> set[tuple[object, ...]]:
    """`marks` are characters that the function seems to care about."""
    found: set[tuple[object, ...]] = set()
    for node in (n for n in ast.walk(parse(call.shown)) if isinstance(n, ast.Call)):
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        values = {}
        for key, each in (*enumerate(node.args), *((k.arg, k.value) for k in node.keywords)):
            with contextlib.suppress(ValueError, TypeError):
                values[key] = ast.literal_eval(each)
            if isinstance(each, ast.Attribute):  # An enum's member.
                found.add((name, key, each.attr))
        for key, value in values.items():
            found |= {(name, key, trait) for trait in _of_value(value, marks)}
        for (a, first), (b, second) in itertools.combinations(values.items(), 2):
            found |= {(name, a, b, trait) for trait in _of_pair(first, second)}
    return found


def _of_value(value: Any, marks: Sequence[str]) -> Iterator[object]:
    if isinstance(value, bool) or value is None:
        yield repr(value)
    elif isinstance(value, int | float):
        yield "negative" if value < 0 else value if value in (0, 1) else "large" * (value > 9)
        yield "odd" if value % 2 == 1 else "fraction" if value % 1 else "even"
    elif isinstance(value, dict | set):
        yield min(len(value), 2)
    elif isinstance(value, str | list | tuple):
        yield min(len(value), 2)
        yield "odd length" if len(value) % 2 else "even length"
        items = [repr(each) for each in value]
        for distance in (1, 2):
            yield from [("repeat", distance)] * any(map(str.__eq__, items, items[distance:]))
        yield from ["repeat"] * (len(set(items)) < len(items))
        yield from _of_text(value, marks) if isinstance(value, str) else _of_items(value, marks)


def _of_text(text: str, marks: Sequence[str]) -> Iterator[object]:
    def kind(each: str) -> str:
        if each in marks or not each.isalnum():
            return each
        return "digit" if each.isdigit() else "upper" if each.isupper() else "lower"

    kinds = [kind(each) for each in text]
    yield from (("has", each) for each in kinds)
    yield from (("starts", each) for each in kinds[:1])
    yield from (("ends", each) for each in kinds[-1:])
    yield from (("twice", a) for a, b in itertools.pairwise(text) if a == b and not a.isalnum())


def _of_items(items: Sequence[Any], marks: Sequence[str]) -> Iterator[object]:
    yield from (("item", trait) for each in items for trait in _of_value(each, marks))
    with contextlib.suppress(TypeError):
        if len(items) > 1:
            yield "least at", min(items) == items[0], min(items) == items[-1]
            yield "most at", max(items) == items[0], max(items) == items[-1]
    if len(items) > 1 and all(isinstance(each, str | list | tuple) for each in items):
        sizes = [len(each) for each in items]
        yield "shortest", sizes.index(min(sizes)) == 0, sizes.count(min(sizes)) > 1


def _of_pair(first: Any, second: Any) -> Iterator[object]:
    with contextlib.suppress(TypeError):
        if isinstance(first, int | float) and isinstance(second, int | float):
            yield (first > second) - (first < second)
        elif isinstance(first, int | float) or isinstance(second, int | float):
            number, items = (first, second) if isinstance(first, int | float) else (second, first)
            yield "length", (number > len(items)) - (number < len(items))
            yield "among", number in items, all(number > each for each in items)
        else:
            yield "length", (len(first) > len(second)) - (len(first) < len(second))
            yield "within", all(a in second for a in first), all(b in first for b in second)
