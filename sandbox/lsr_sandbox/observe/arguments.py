"""The arguments of a running call, as a caller would write them."""

from __future__ import annotations

import inspect
import types
from typing import Any

from lsr_sandbox.messages import Argument
from lsr_sandbox.observe.literals import Literals
from lsr_sandbox.observe.states import NoLiteralError, is_default


def arguments_of(
    function: Any, frame: types.FrameType, literals: Literals, *, has_receiver: bool
) -> list[Argument]:
    """Without the receiver, and without those that have their default."""
    parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())
    values = frame.f_locals
    # All that comes before `*args` must then be given, and by position.
    has_rest = any(each.kind is each.VAR_POSITIONAL and values[each.name] for each in parameters)
    if has_receiver:
        parameters = parameters[1:]
    found: list[Argument] = []
    by_name = False  # Once one is left out or named, all later ones are named.

    def add(name: str, value: Any, prefix: str) -> None:
        found.append(Argument(name=name, prefix=prefix, literal=literals.of(value)))

    for parameter in parameters:
        name = parameter.name
        value = values[name]
        is_keyword_only = parameter.kind is parameter.KEYWORD_ONLY
        may_be_named = is_keyword_only or not (
            has_rest or parameter.kind is parameter.POSITIONAL_ONLY
        )
        if parameter.kind is parameter.VAR_POSITIONAL:
            for item in value:
                add(name, item, prefix="")
        elif parameter.kind is parameter.VAR_KEYWORD:
            if not all(key.isidentifier() for key in value):
                raise NoLiteralError("keyword")
            for key, item in value.items():
                add(name, item, prefix=f"{key}=")
        elif may_be_named and is_default(value, parameter.default):
            by_name = True
            literals.note_default(_callee_of(function), parameter)
        else:
            if is_keyword_only or (may_be_named and parameter.default is not parameter.empty):
                by_name = True
            add(name, value, prefix=f"{name}=" if by_name else "")
    return found


def _callee_of(function: Any) -> str:
    """The name by which a caller knows it."""
    *owners, name = function.__qualname__.split(".")
    return str(owners[-1] if name == "__init__" and owners else name)
