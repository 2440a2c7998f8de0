"""A live value as an expression that makes it again."""

from __future__ import annotations

import collections
import contextlib
import enum
import inspect
import math
import pathlib
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from lsr_sandbox.observe import arrays, states
from lsr_sandbox.observe.states import NoLiteralError, attributes_of, is_default, state_of
from lsr_sandbox.observe.user_code import ignoring_its_errors

_LONGEST = 1000
_MADE_BY_REPR = ("decimal", "fractions", "uuid", "ipaddress")  # The modules of such types.


class Literals:
    def __init__(self) -> None:
        # For each name that an expression uses: its module, its value, and an enum's members.
        self.origins: dict[str, str] = {}
        self.names: dict[str, Any] = {}
        self.members: dict[str, list[str]] = {}
        # For each class or function, the parameters that were left out for having their default.
        self.defaults: dict[str, dict[str, str]] = {}

    def of(self, value: Any, depth: int = 0) -> str:
        try:
            text = self._of(value, depth + 1) if depth < states.DEEPEST else ""
        except NoLiteralError:
            raise
        except Exception:  # noqa: BLE001 - the value's own code has failed
            text = ""
        if not 0 < len(text) <= _LONGEST:
            raise NoLiteralError(type(value).__name__)
        return text

    def name(self, thing: Any) -> str:
        """Of a class or a function that can be imported."""
        outer, _, _ = thing.__qualname__.partition(".")
        module = _public_home(thing.__module__, outer)
        if "<" in thing.__qualname__ or not hasattr(sys.modules.get(module), outer):
            raise NoLiteralError(thing.__name__)
        if module != "builtins":
            if self.origins.setdefault(outer, module) != module:
                raise NoLiteralError(thing.__name__)
            self.names[outer] = getattr(sys.modules[module], outer)
        return str(thing.__qualname__)

    def note_default(self, callee: str, parameter: inspect.Parameter) -> None:
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            with contextlib.suppress(NoLiteralError):
                self.defaults.setdefault(callee, {})[parameter.name] = self.of(parameter.default)

    def evaluate(self, expression: str) -> Any:
        return eval(expression, dict(self.names))

    def constructor(self, value: Any, depth: int = 0) -> str:
        """A call with the attributes that are named like its parameters. It may not be faithful."""
        attributes = attributes_of(value)
        arguments = []
        for parameter in _parameters_of(type(value)):
            name = parameter.name if parameter.name in attributes else f"_{parameter.name}"
            if name not in attributes:
                continue
            if is_default(attributes[name], parameter.default):
                self.note_default(type(value).__name__, parameter)
            else:
                is_positional = parameter.kind is parameter.POSITIONAL_ONLY
                keyword = "" if is_positional else f"{parameter.name}="
                arguments.append(keyword + self.of(attributes[name], depth))
        return f"{self.name(type(value))}({', '.join(arguments)})"

    def _of(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f"float('{value}')"
        if kind in states.PLAIN or kind is float:
            return repr(value)
        if isinstance(value, states.NAMED):
            return self.name(value)
        if isinstance(value, enum.Enum):
            return self._member(value, depth)
        if kind in (list, tuple, set, frozenset, dict):
            return self._container(value, depth)
        if arrays.is_scalar(value):
            return self._scalar(value.item(), depth)
        wanted = state_of(value)
        for text in self._constructions(value, depth):
            with ignoring_its_errors():
                if state_of(self.evaluate(text)) == wanted:
                    return text
        return ""

    def _member(self, value: enum.Enum, depth: int) -> str:
        name = self.name(type(value))
        self.members[name] = list(type(value).__members__)
        if value.name in self.members[name]:
            return f"{name}.{value.name}"
        return f"{name}({self.of(value.value, depth)})"  # Flags that are joined have no name.

    def _scalar(self, plain: Any, depth: int) -> str:
        """A test of numpy's truth value cannot say `is True`, so that keeps its own name."""
        if isinstance(plain, bool):
            self._note_library("numpy")
            return f"numpy.{plain}_"
        return self.of(plain, depth)

    def _note_library(self, name: str) -> None:
        self.origins[name] = ""
        self.names[name] = sys.modules[name]

    def _container(self, value: Any, depth: int) -> str:
        kind = type(value)
        items = self._each(value, depth)
        if kind is list:
            return f"[{', '.join(items)}]"
        if kind is tuple:
            return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
        if kind is dict:
            pairs = zip(items, self._each(value.values(), depth))
            return "{" + ", ".join(f"{key}: {item}" for key, item in pairs) + "}"
        if not items:
            return f"{kind.__name__}()"
        braced = "{" + ", ".join(sorted(items)) + "}"
        return braced if kind is set else f"frozenset({braced})"

    def _each(self, items: Iterable[Any], depth: int) -> list[str]:
        return [self.of(item, depth) for item in states.few(items)]

    def _constructions(self, value: Any, depth: int) -> Iterator[str]:
        """Guesses, each of which is checked."""
        if library := arrays.library_of(value):
            self._note_library(library)
            yield from arrays.constructions_of(value, lambda part: self.of(part, depth))
            return
        kind = type(value)
        name = self.name(kind)
        if isinstance(value, pathlib.PurePath):
            if not value.is_absolute():  # Any other is of this machine, or of this one run.
                yield f"{self.name(pathlib.Path)}({value.as_posix()!r})"
            return
        if kind is collections.defaultdict:
            yield f"{name}({self.of(value.default_factory, depth)}, {self.of(dict(value), depth)})"
        if kind.__module__ == "datetime":
            yield re.sub(r"datetime\.(?P<name>\w+)", self._name_in_datetime, repr(value))
        if isinstance(value, dict):
            yield f"{name}({self.of(dict(value), depth)})"
        is_made_by_repr = kind.__module__ in _MADE_BY_REPR
        if not is_made_by_repr and (attributes_of(value) or hasattr(value, "__dict__")):
            yield self.constructor(value, depth)
        if isinstance(value, (list, collections.deque)):
            yield f"{name}({self.of(list(value), depth)})"
        if repr(value).startswith(f"{kind.__name__}("):
            yield name + repr(value).removeprefix(kind.__name__)

    def _name_in_datetime(self, found: re.Match[str]) -> str:
        return self.name(getattr(sys.modules["datetime"], found["name"]))


def _public_home(module: str, name: str) -> str:
    """A name from `package._private` is taken from the package, if that has it too."""
    package, _, last = module.rpartition(".")
    if package and last.startswith("_") and hasattr(sys.modules.get(package), name):
        return _public_home(package, name)
    return module


def _parameters_of(kind: type) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(kind).parameters.values())
    except (TypeError, ValueError):
        return []
