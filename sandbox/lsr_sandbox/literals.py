"""A live value as an expression that makes it again."""

from __future__ import annotations

import collections
import dataclasses
import enum
import inspect
import itertools
import math
import pathlib
import re
import sys
import types
from collections.abc import Iterable
from typing import Any

_MOST_ITEMS = 200
_DEEPEST = 8
_LONGEST = 1000
_PLAIN = (type(None), bool, int, str, bytes, complex, range, bytearray)
_NAMED = (type, types.FunctionType, types.BuiltinFunctionType)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class NoLiteralError(Exception):
    """Its argument is the name of the type that has no literal form."""


class Literals:
    def __init__(self) -> None:
        # For each name that an expression uses: its module, its value, and an enum's members.
        self.origins: dict[str, str] = {}
        self.names: dict[str, Any] = {}
        self.members: dict[str, list[str]] = {}

    def of(self, value: Any, depth: int = 0) -> str:
        try:
            text = self._of(value, depth + 1) if depth < _DEEPEST else ""
        except NoLiteralError:
            raise
        except Exception:  # The value's own code has failed.
            text = ""
        if not 0 < len(text) <= _LONGEST:
            raise NoLiteralError(type(value).__name__)
        return text

    def name(self, thing: Any) -> str:
        """Of a class or a function that can be imported."""
        module = thing.__module__
        outer = thing.__qualname__.partition(".")[0]
        while module.rpartition(".")[2].startswith("_") and "." in module:
            if not hasattr(sys.modules.get(module.rpartition(".")[0]), outer):
                break
            module = module.rpartition(".")[0]
        if "<" in thing.__qualname__ or not hasattr(sys.modules.get(module), outer):
            raise NoLiteralError(thing.__name__)
        if module != "builtins":
            if self.origins.setdefault(outer, module) != module:
                raise NoLiteralError(thing.__name__)
            self.names[outer] = getattr(sys.modules[module], outer)
        return str(thing.__qualname__)

    def evaluate(self, expression: str) -> Any:
        return eval(expression, dict(self.names))

    def _of(self, value: Any, depth: int) -> str:
        def listed(items: Iterable[Any]) -> list[str]:
            return [self.of(item, depth) for item in _few(items)]

        kind = type(value)
        if kind in _PLAIN or kind is float:
            return (
                f"float('{value}')" if kind is float and not math.isfinite(value) else repr(value)
            )
        if isinstance(value, _NAMED):
            return self.name(value)
        if isinstance(value, enum.Enum):
            members = self.members[self.name(kind)] = list(kind.__members__)
            own = f".{value.name}" if value.name in members else f"({self.of(value.value, depth)})"
            return self.name(kind) + own
        if kind is list:
            return f"[{', '.join(listed(value))}]"
        if kind is tuple:
            return f"({', '.join(listed(value))}{',' * (len(value) == 1)})"
        if kind in (set, frozenset):
            items = f"{{{', '.join(sorted(listed(value)))}}}" if value else ""
            return items if kind is set and items else f"{kind.__name__}({items})"
        if kind is dict:
            pairs = zip(listed(value), listed(value.values()))
            return f"{{{', '.join(f'{key}: {item}' for key, item in pairs)}}}"
        for text in self._constructions(value, depth):
            try:
                if state_of(self.evaluate(text)) == state_of(value):
                    return text
            except Exception:
                continue
        return ""

    def _constructions(self, value: Any, depth: int) -> Iterable[str]:
        """Guesses, each of which is checked."""
        name = self.name(type(value))
        if isinstance(value, pathlib.PurePath):
            if not value.is_absolute():  # Any other is of this machine, or of this one run.
                yield f"{self.name(pathlib.Path)}({value.as_posix()!r})"
            return
        if type(value) is collections.defaultdict:
            yield f"{name}({self.of(value.default_factory, depth)}, {self.of(dict(value), depth)})"
        if type(value).__module__ == "datetime":
            module = sys.modules["datetime"]
            text = repr(value)
            yield re.sub(r"datetime\.(\w+)", lambda at: self.name(getattr(module, at[1])), text)
        if isinstance(value, dict):
            yield f"{name}({self.of(dict(value), depth)})"
        is_standard = type(value).__module__ in ("decimal", "fractions", "uuid", "ipaddress")
        if not is_standard and (attributes_of(value) or hasattr(value, "__dict__")):
            yield self.constructor(value, depth)
        if isinstance(value, (list, collections.deque)):
            yield f"{name}({self.of(list(value), depth)})"
        if re.match(rf"{type(value).__name__}\(", repr(value)):
            yield name + repr(value)[len(type(value).__name__) :]

    def constructor(self, value: Any, depth: int = 0) -> str:
        """A call with the attributes that are named like its parameters. It may not be faithful."""
        attributes = attributes_of(value)
        arguments = []
        try:
            parameters = list(inspect.signature(type(value)).parameters.values())
        except (TypeError, ValueError):
            parameters = []
        for each in parameters:
            found = [attributes[n] for n in (each.name, f"_{each.name}") if n in attributes]
            if found and not is_default(found[0], each.default):
                keyword = f"{each.name}=" * (each.kind is not each.POSITIONAL_ONLY)
                arguments.append(keyword + self.of(found[0], depth))
        return f"{self.name(type(value))}({', '.join(arguments)})"


def is_default(value: Any, default: Any) -> bool:
    return value is default or (
        type(value) is type(default) in (*_PLAIN, float) and value == default
    )


def attributes_of(value: Any) -> dict[str, Any]:
    slots = (getattr(each, "__slots__", ()) for each in type(value).__mro__)
    names = [name for each in slots for name in ([each] if isinstance(each, str) else each)]
    names += getattr(value, "_fields", ()) if isinstance(value, tuple) else ()
    if dataclasses.is_dataclass(value):
        names += [field.name for field in dataclasses.fields(value)]
    own = {n: getattr(value, n) for n in names if not n.startswith("__") and hasattr(value, n)}
    return {**own, **getattr(value, "__dict__", {})}


def state_of(value: Any, depth: int = 0) -> Any:
    """A copy to compare, which needs no `__eq__` of the value."""
    kind = type(value)
    if depth > _DEEPEST:
        raise NoLiteralError(kind.__name__)
    if kind in _PLAIN or isinstance(value, (*_NAMED, enum.Enum, types.ModuleType)):
        return kind, bytes(value) if kind is bytearray else value
    if kind.__module__ in ("logging", "fractions", "uuid", "ipaddress") or hasattr(
        kind, "__fspath__"
    ):
        return kind, repr(value)
    parts = {name: state_of(each, depth + 1) for name, each in _few(attributes_of(value).items())}
    if isinstance(value, (set, frozenset)):
        return kind, parts, sorted(repr(state_of(each, depth + 1)) for each in _few(value))
    if isinstance(value, (dict, list, tuple, collections.deque)):
        items = value.items() if isinstance(value, dict) else value
        return kind, parts, [state_of(each, depth + (kind is not tuple)) for each in _few(items)]
    is_scalar = isinstance(value, (str, bytes, int, float)) or not parts
    return kind, parts, is_scalar and _ADDRESS.sub("", repr(value))


def has_address(text: str) -> bool:
    return bool(_ADDRESS.search(text))


def _few(items: Iterable[Any]) -> list[Any]:
    first = list(itertools.islice(items, _MOST_ITEMS + 1))
    if len(first) > _MOST_ITEMS:
        raise NoLiteralError(f"{type(items).__name__} of over {_MOST_ITEMS} items")
    return first
