"""Kinds of input, such as an empty list or a repeated letter. Tests often leave one out."""

import ast
import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from lsr.review.examples.calls import Call, arguments_of, name_called
from lsr.source.text import parse

_LARGEST_SMALL_NUMBER = 9
# Sizes are told apart as none, one, and this many or more.
_SEVERAL = 2


def traits_of(call: Call, marks: Sequence[str]) -> set[tuple[object, ...]]:
    """Traits are only compared. `marks` are characters that the function seems to care about."""
    found: set[tuple[object, ...]] = set()
    for node in ast.walk(parse(call.shown)):
        if isinstance(node, ast.Call):
            found.update((name_called(node), *trait) for trait in _of_arguments(node, marks))
    return found


def _of_arguments(call: ast.Call, marks: Sequence[str]) -> Iterator[tuple[object, ...]]:
    values = {}
    for key, argument in arguments_of(call):
        with contextlib.suppress(ValueError, TypeError):
            values[key] = ast.literal_eval(argument)
        if isinstance(argument, ast.Attribute):  # An enum's member.
            yield key, argument.attr
    for key, value in values.items():
        for trait in _of_value(value, marks):
            yield key, trait
    for first, second in itertools.combinations(values, 2):
        for trait in _of_pair(values[first], values[second]):
            yield first, second, trait


def _of_value(value: Any, marks: Sequence[str]) -> Iterator[object]:
    if isinstance(value, bool) or value is None:
        yield repr(value)
    elif isinstance(value, int | float):
        yield _magnitude(value)
        yield _parity(value)
    elif isinstance(value, dict | set):
        yield min(len(value), _SEVERAL)
    elif isinstance(value, str):
        yield from _of_sequence(value)
        yield from _of_text(value, marks)
    elif isinstance(value, list | tuple):
        yield from _of_sequence(value)
        yield from _of_items(value, marks)


def _magnitude(number: float) -> object:
    if number < 0:
        return "negative"
    if number in (0, 1):
        return number
    return "large" if number > _LARGEST_SMALL_NUMBER else "small"


def _parity(number: float) -> str:
    if number % 2 == 1:
        return "odd"
    return "fraction" if number % 1 else "even"


def _of_sequence(sequence: Sequence[Any]) -> Iterator[object]:
    yield min(len(sequence), _SEVERAL)
    yield "odd length" if len(sequence) % 2 else "even length"
    items = [repr(each) for each in sequence]
    for distance in (1, 2):
        if any(item == later for item, later in zip(items, items[distance:], strict=False)):
            yield "repeat", distance
    if len(set(items)) < len(items):
        yield "repeat"


def _of_text(text: str, marks: Sequence[str]) -> Iterator[object]:
    def kind(each: str) -> str:
        if each in marks or not each.isalnum():
            return each
        if each.isdigit():
            return "digit"
        return "upper" if each.isupper() else "lower"

    kinds = [kind(each) for each in text]
    yield from (("has", each) for each in kinds)
    if kinds:
        yield "starts", kinds[0]
        yield "ends", kinds[-1]
    for character, following in itertools.pairwise(text):
        if character == following and not character.isalnum():
            yield "twice", character


def _of_items(items: Sequence[Any], marks: Sequence[str]) -> Iterator[object]:
    yield from (("item", trait) for each in items for trait in _of_value(each, marks))
    if len(items) < _SEVERAL:
        return
    with contextlib.suppress(TypeError):  # They may have no order.
        yield "least at", min(items) == items[0], min(items) == items[-1]
        yield "most at", max(items) == items[0], max(items) == items[-1]
    if all(isinstance(each, str | list | tuple) for each in items):
        sizes = [len(each) for each in items]
        yield "shortest", sizes.index(min(sizes)) == 0, sizes.count(min(sizes)) > 1


def _of_pair(first: Any, second: Any) -> Iterator[object]:
    with contextlib.suppress(TypeError):  # One may be neither a number nor a collection.
        if isinstance(first, int | float) and isinstance(second, int | float):
            yield _comparison(first, second)
        elif isinstance(first, int | float):
            yield from _of_number_and_items(first, second)
        elif isinstance(second, int | float):
            yield from _of_number_and_items(second, first)
        else:
            yield "length", _comparison(len(first), len(second))
            yield "within", all(a in second for a in first), all(b in first for b in second)


def _of_number_and_items(number: float, items: Any) -> Iterator[object]:
    yield "length", _comparison(number, len(items))
    yield "among", number in items, all(number > each for each in items)


def _comparison(first: float, second: float) -> str:
    if first > second:
        return "greater"
    return "less" if first < second else "equal"
