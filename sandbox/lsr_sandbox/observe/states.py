"""What a live value holds, in a form that can be compared."""

from __future__ import annotations

import collections
import dataclasses
import enum
import itertools
import re
import types
from collections.abc import Iterable
from typing import Any

from lsr_sandbox.observe import arrays
from lsr_sandbox.observe.user_code import ignoring_its_errors

DEEPEST = 8
# Types whose repr is a literal, and types whose values are known by a name.
PLAIN = (type(None), bool, int, str, bytes, complex, range, bytearray)
NAMED = (type, types.FunctionType, types.BuiltinFunctionType)
_MOST_ITEMS = 200
_COMPARED_BY_REPR = ("logging", "fractions", "uuid", "ipaddress")  # The modules of such types.
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class NoLiteralError(Exception):
    """Its argument is the name of the type that has no literal form."""


def is_default(value: Any, default: Any) -> bool:
    if value is default:
        return True
    kind = type(value)
    return kind is type(default) and kind in (*PLAIN, float) and value == default


def attributes_of(value: Any) -> dict[str, Any]:
    names: list[str] = []
    for base in type(value).__mro__:
        slots = getattr(base, "__slots__", ())
        names += [slots] if isinstance(slots, str) else slots
    if isinstance(value, tuple):
        names += getattr(value, "_fields", ())
    if dataclasses.is_dataclass(value):
        names += [field.name for field in dataclasses.fields(value)]
    own = {n: getattr(value, n) for n in names if not n.startswith("__") and hasattr(value, n)}
    return {**own, **getattr(value, "__dict__", {})}


def state_of(value: Any, depth: int = 0) -> Any:
    """A copy to compare, which needs no `__eq__` of the value."""
    kind = type(value)
    if depth > DEEPEST:
        raise NoLiteralError(kind.__name__)
    if kind is bytearray:
        return kind, bytes(value)
    if kind in PLAIN or isinstance(value, (*NAMED, enum.Enum, types.ModuleType)):
        return kind, value
    if arrays.library_of(value):
        if not arrays.is_small(value):
            raise NoLiteralError(f"large {kind.__name__}")
        return kind, arrays.contents_of(value)
    if kind.__module__ in _COMPARED_BY_REPR or hasattr(kind, "__fspath__"):
        return kind, repr(value)
    parts = {name: state_of(each, depth + 1) for name, each in few(attributes_of(value).items())}
    if isinstance(value, (set, frozenset)):
        return kind, parts, sorted(repr(state_of(each, depth + 1)) for each in few(value))
    if isinstance(value, (dict, list, tuple, collections.deque)):
        items = value.items() if isinstance(value, dict) else value
        inner_depth = depth if kind is tuple else depth + 1  # A dict's pairs add no level.
        return kind, parts, [state_of(each, inner_depth) for each in few(items)]
    if parts and not isinstance(value, (str, bytes, int, float)):
        return kind, parts
    return kind, parts, _ADDRESS.sub("", repr(value))


def states_of(values: dict[str, Any]) -> dict[str, Any]:
    """Of those that have one."""
    found = {}
    for name, value in values.items():
        with ignoring_its_errors():
            found[name] = state_of(value)
    return found


def has_address(text: str) -> bool:
    return bool(_ADDRESS.search(text))


def few(items: Iterable[Any]) -> list[Any]:
    """All of them, or an error if they are too many to write down."""
    first = list(itertools.islice(items, _MOST_ITEMS + 1))
    if len(first) > _MOST_ITEMS:
        raise NoLiteralError(f"{type(items).__name__} of over {_MOST_ITEMS} items")
    return first
