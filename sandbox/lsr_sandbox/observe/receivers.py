"""Statements after which `self` is like the object whose method a test has called."""

from __future__ import annotations

import contextlib
from typing import Any

from lsr_sandbox.observe.literals import Literals
from lsr_sandbox.observe.states import NoLiteralError, attributes_of, state_of, states_of
from lsr_sandbox.observe.user_code import ignoring_its_errors


def making_of(receiver: Any, history: list[str], literals: Literals) -> list[str]:
    """`history` has the calls of its methods so far, which are preferred to setting attributes."""
    with contextlib.suppress(NoLiteralError):
        return [f"self = {literals.of(receiver)}"]
    if not (history and history[0].startswith("self = ")):
        history = [f"self = {literals.constructor(receiver)}"]
    if statements := _by_replaying(receiver, history, literals):
        return statements
    with ignoring_its_errors():
        if statements := _by_setting_attributes(receiver, history[0], literals):
            return statements
    raise NoLiteralError(type(receiver).__name__)


def _by_replaying(receiver: Any, history: list[str], literals: Literals) -> list[str]:
    """Only the steps that change something. Empty if they never lead to its state."""
    names = dict(literals.names)
    wanted = state_of(receiver)
    state = None
    kept = []
    for step in history:
        with ignoring_its_errors():
            exec(step, names)
            after = state_of(names["self"])
            if after != state:
                kept.append(step)
            state = after
        if state == wanted:
            return kept
    return []


def _by_setting_attributes(receiver: Any, construction: str, literals: Literals) -> list[str]:
    """Empty if that does not lead to its state."""
    names = dict(literals.names)
    exec(construction, names)
    constructed = states_of(attributes_of(names["self"]))
    statements = [construction]
    for name, value in attributes_of(receiver).items():
        if state_of(value) != constructed.get(name):
            statements.append(f"self.{name} = {literals.of(value)}")
    names.update(literals.names)
    exec("\n".join(statements), names)
    return statements if state_of(names["self"]) == state_of(receiver) else []
