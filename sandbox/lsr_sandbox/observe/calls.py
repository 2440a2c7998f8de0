"""The calls that the tests make of the function, written down so that they can be made again."""

from __future__ import annotations

import contextlib
import inspect
import sys
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from lsr_sandbox.inject.watch import frames_from, is_the_function, watch
from lsr_sandbox.messages import Seed
from lsr_sandbox.observe.arguments import arguments_of
from lsr_sandbox.observe.constants import constants_of
from lsr_sandbox.observe.literals import Literals
from lsr_sandbox.observe.receivers import making_of
from lsr_sandbox.observe.states import NoLiteralError, attributes_of, states_of
from lsr_sandbox.observe.user_code import ignoring_its_errors

_MOST_OF_A_TEST = 12
_MOST_STEPS = 12
_PAUSES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class _Member(NamedTuple):
    name: str
    value: Any


class _History(NamedTuple):
    receiver: Any  # Kept alive, so that no other object gets its id.
    steps: list[str]  # The calls of its methods so far.


class CallRecorder:
    def __init__(self, function: types.FunctionType, qualname: str) -> None:
        self.literals = Literals()
        outermost, _, _ = qualname.partition(".")
        self.literals.origins[outermost] = function.__globals__["__name__"]
        self._function = function
        self._seeds: list[Seed] = []
        self._is_busy = False
        members = _members_beside(function, qualname)
        own = next((each.value for each in members if each.name == function.__name__), None)
        self._has_receiver = bool(members) and not isinstance(own, staticmethod)
        self._methods = {each.value.__code__: each for each in members if _is_a_step(each)}
        self._histories: dict[int, _History] = {}  # By the receiver's id.
        self._in_reach = {**function.__globals__, **dict(reversed(members))}
        self._has_told_constants = False

    def begin(self) -> None:
        self._seeds = []
        watch.on_call = self._on_call
        if self._methods:
            sys.setprofile(self._note_step)

    def end(self) -> list[Seed]:
        sys.setprofile(None)
        return self._seeds

    @contextlib.contextmanager
    def _unobserved(self) -> Iterator[None]:
        self._is_busy = True
        try:
            with watch.looking_away():
                yield
        finally:
            self._is_busy = False

    def _note_step(self, frame: types.FrameType, event: str, _: object) -> None:
        if event != "call" or frame.f_code not in self._methods or self._is_busy:
            return
        is_inner = any(each.f_code in self._methods for each in frames_from(frame.f_back))
        if is_inner or not frame.f_code.co_argcount:
            return
        steps = self._steps_of(_first_argument(frame))
        if len(steps) <= _MOST_STEPS:
            with self._unobserved(), contextlib.suppress(NoLiteralError):
                steps.append(self._as_a_step(frame))

    def _steps_of(self, receiver: Any) -> list[str]:
        return self._histories.setdefault(id(receiver), _History(receiver, [])).steps

    def _as_a_step(self, frame: types.FrameType) -> str:
        name, method = self._methods[frame.f_code]
        given = arguments_of(method, frame, self.literals, has_receiver=True)
        text = ", ".join(each["prefix"] + each["literal"] for each in given)
        class_name = self.literals.name(type(_first_argument(frame)))
        return f"self = {class_name}({text})" if name == "__init__" else f"self.{name}({text})"

    def _on_call(self, frame: types.FrameType) -> None:
        is_inner = any(map(is_the_function, frames_from(frame.f_back)))
        if self._is_busy or is_inner or len(self._seeds) >= _MOST_OF_A_TEST:
            return
        seed = Seed(setup=[], arguments=[])
        self._seeds.append(seed)
        with self._unobserved():
            if not self._has_told_constants:
                self._has_told_constants = True
                docstring = self._function.__doc__ or ""
                with ignoring_its_errors():
                    seed["constants"] = constants_of(frame.f_code, docstring, self._in_reach)
            try:
                self._write_down(frame, seed)
            except NoLiteralError as error:
                seed["opaque"] = str(error)
                return
            before = self._changeable(frame.f_code, frame.f_locals)
        if not frame.f_code.co_flags & _PAUSES:
            self._await_return(frame, seed, before)

    def _write_down(self, frame: types.FrameType, seed: Seed) -> None:
        seed["arguments"] = arguments_of(
            self._function, frame, self.literals, has_receiver=self._has_receiver
        )
        if self._has_receiver and self._function.__name__ != "__init__":
            receiver = _first_argument(frame)
            seed["setup"] = making_of(receiver, self._steps_of(receiver), self.literals)

    def _await_return(self, frame: types.FrameType, seed: Seed, before: dict[str, Any]) -> None:
        given = dict(frame.f_locals)  # The body may give its parameters other values.

        def on_event(_frame: types.FrameType, event: str, value: Any) -> Any:
            if event == "return":
                with self._unobserved():
                    seed["raised"] = watch.raised is not None and value is None
                    after = self._changeable(frame.f_code, given)
                    seed["changed"] = [name for name in after if after[name] != before.get(name)]
                    seed["is_lazy"] = isinstance(value, Iterator)
                    with contextlib.suppress(NoLiteralError):
                        seed["gave"] = self.literals.of(value)
            return on_event

        watch.raised = None
        frame.f_trace = on_event
        frame.f_trace_lines = False
        sys.settrace(lambda *_: None)  # A frame is traced only while there is a global tracer.

    def _changeable(self, code: types.CodeType, given: dict[str, Any]) -> dict[str, Any]:
        """The state of what the call could change: its receiver's attributes, and its arguments."""
        names = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        values = {}
        if self._has_receiver and names:
            receiver = given[names.pop(0)]
            if not isinstance(receiver, type):
                values = {f"self.{name}": each for name, each in attributes_of(receiver).items()}
        values |= {name: given[name] for name in names}
        return states_of(values)


def _members_beside(function: types.FunctionType, qualname: str) -> list[_Member]:
    """Those of its class and of that one's bases; none if it is no method."""
    *class_names, _ = qualname.split(".")
    owner: Any = types.SimpleNamespace(**function.__globals__)
    for name in class_names:
        owner = getattr(owner, name, None)
    if not isinstance(owner, type):
        return []
    return [_Member(name, value) for base in owner.__mro__ for name, value in vars(base).items()]


def _is_a_step(member: _Member) -> bool:
    """Whether an example may call it to set its receiver up."""
    is_public = member.name == "__init__" or not member.name.startswith("_")
    return is_public and inspect.isfunction(member.value)


def _first_argument(frame: types.FrameType) -> Any:
    code = frame.f_code
    return frame.f_locals[code.co_varnames[0]] if code.co_argcount else None
