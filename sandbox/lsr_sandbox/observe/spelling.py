"""A live value as short code, for a model to read."""

from __future__ import annotations

import dataclasses
import enum
import itertools
import os
import re
import types
from collections.abc import Iterable
from typing import Any

from lsr_sandbox.observe.user_code import ignoring_its_errors

# A collection may have one item for so many characters of the whole.
_CHARACTERS_PER_ITEM = 16
_FIRST_OF_MANY = 4
_DEEPEST = 3
_LONGEST = 200
_START_OF_A_LONG_TEXT = 40
# An address, a mock's id or a scratch folder.
_DIFFERS_BETWEEN_RUNS = re.compile(r" at 0x|\bid='?\d{6}|lsr-\w{8}")
_BRACKETS: dict[type, str] = {
    list: "[{}]",
    tuple: "({})",
    set: "{{{}}}",
    frozenset: "frozenset({{{}}})",
}


def spelled(value: Any, root: str, longest: int = _LONGEST) -> str:
    """Or "", if it would tell nothing, or differ from run to run."""
    text = ""
    with ignoring_its_errors():
        text = _spelled(value, root, longest, depth=0)
    return "" if text == "..." or len(text) > longest else text


def _spelled(value: Any, root: str, longest: int, depth: int) -> str:
    def inner(part: Any) -> str:
        return _spelled(part, root, longest, depth + 1)

    def listed(items: Iterable[str]) -> str:
        return _listed(items, longest // _CHARACTERS_PER_ITEM)

    kind = type(value)
    if kind in (str, bytes):
        is_short = len(value) <= longest // 2
        return repr(value) if is_short else f"{value[:_START_OF_A_LONG_TEXT]!r} + ..."
    if depth > _DEEPEST or isinstance(value, types.ModuleType):
        return "..."
    if isinstance(value, (type, types.FunctionType, types.BuiltinFunctionType)):
        return "..." if "<" in value.__qualname__ else value.__qualname__
    if isinstance(value, enum.Enum):
        return f"{kind.__name__}.{value.name}"
    if kind is dict:
        return "{" + listed(f"{inner(k)}: {inner(v)}" for k, v in value.items()) + "}"
    if kind is tuple and len(value) == 1:
        return f"({inner(value[0])},)"
    if kind in _BRACKETS and value:
        items = sorted(map(inner, value)) if kind in (set, frozenset) else map(inner, value)
        return _BRACKETS[kind].format(listed(items))
    if isinstance(value, os.PathLike):
        path = os.fsdecode(value)
        is_own = path.startswith(os.path.join(root, ""))
        return f"Path({os.path.relpath(path, root)!r})" if is_own else "..."
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value) if field.repr)
        fields = listed(f"{name}={inner(getattr(value, name))}" for name in names)
        return f"{kind.__name__}({fields})"
    text = re.sub(r"\bdatetime\.(?=\w+\()", "", repr(value))
    return "..." if "\n" in text or _DIFFERS_BETWEEN_RUNS.search(text) else text


def _listed(items: Iterable[str], most: int) -> str:
    first = list(itertools.islice(items, most + 1))
    return ", ".join(first if len(first) <= most else [*first[:_FIRST_OF_MANY], "..."])
