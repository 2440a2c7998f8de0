"""The names that exist where the function runs, from the objects themselves."""

from __future__ import annotations

import contextlib
import inspect
import sys
import types
from typing import Any

from lsr_sandbox.messages import LiveNames

_MOST_OWNERS = 400


def note(names: LiveNames, frame: types.FrameType) -> None:
    """Add what one call of the function can see."""
    arguments = dict(frame.f_locals)
    if not names["globals"]:
        names["globals"] = [n for n in {*frame.f_globals, *frame.f_builtins} if type(n) is str]
        for name, value in list(frame.f_globals.items()):
            if name not in arguments and type(name) is str and not name.startswith("__"):
                _note(names, name, value)
    for name, value in arguments.items():
        _note(names, name, value)
        for field, part in list(_fields(value).items())[:40]:
            _note(names, f"{name}.{field}", part)
        for method, function in list(vars(type(value)).items()):
            if type(function) is types.FunctionType:
                _note_keywords(names, f"{name}.{method}", function)


def _note(names: LiveNames, owner: str, value: Any) -> None:
    """By types alone where it can, since a lazy object does its work when it is looked at."""
    kind = type(value)
    if value is None or len(names["members"]) > _MOST_OWNERS:
        return
    if kind is types.FunctionType or kind is type:
        _note_keywords(names, owner, value)
    is_module = kind is types.ModuleType
    members = {*dir(kind), *_fields(value), *(dir(value) if issubclass(kind, type) else ())}
    if "__getattr__" in members:
        members = {"*"}
    known = {*names["members"].get(owner, ()), *members}
    names["members"][owner] = [name for name in known if type(name) is str]
    # Nothing adds to a plain module of the standard library.
    standard = getattr(sys, "stdlib_module_names", ())
    if is_module and vars(value).get("__name__") in standard and "__path__" not in members:
        names["complete"] = list({*names["complete"], owner})


def _note_keywords(names: LiveNames, owner: str, function: Any) -> None:
    if owner in names["keywords"]:
        return
    with contextlib.suppress(Exception):
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        if all(each.kind is not each.VAR_KEYWORD for each in parameters):
            names["keywords"][owner] = [each.name for each in parameters]


def _fields(value: Any) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except Exception:
        return {}
