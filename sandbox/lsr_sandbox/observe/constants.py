"""The constants that a function's code or docstring names, which suggest inputs for it."""

from __future__ import annotations

import decimal
import re
import types
from collections.abc import Iterator, Mapping
from typing import Any

_MOST_MEMBERS = 40
_LONGEST_TEXT = 40


def constants_of(
    code: types.CodeType, docstring: str, names: Mapping[str, Any]
) -> dict[str, list[float | str]]:
    """For each name: its number or short text, or those in its table. Of a mapping, the keys."""
    found = {}
    for name in (*_names_in(code), *re.findall(r"\b[A-Z][A-Z_0-9]+\b", docstring)):
        if name.isupper() and (values := _values_in(names.get(name))):
            found[name] = values
    return found


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _names_in(inner)


def _values_in(value: Any) -> list[float | str]:
    kind = type(value)
    if kind in (int, float, decimal.Decimal):
        return [value if kind is int else float(value)] if abs(float(value)) < 1e18 else []
    if kind is str:
        return [value] if len(value) <= _LONGEST_TEXT else []
    if kind not in (dict, list, tuple, set, frozenset) or len(value) > _MOST_MEMBERS:
        return []
    members = sorted(value, key=repr) if kind in (set, frozenset) else value
    # Of rows such as `(90, "A")`, the first column is what an input is compared with.
    firsts = (each[0] if type(each) is tuple and each else each for each in members)
    plain = (each for each in firsts if type(each) in (int, float, decimal.Decimal, str))
    return [part for each in plain for part in _values_in(each)]
