"""The calls that the tests make of the function, written down so that they can be made again."""

from __future__ import annotations

import contextlib
import inspect
import sys
import types
from collections.abc import Iterator
from typing import Any

from lsr_sandbox.literals import Literals, NoLiteralError, attributes_of, is_default, state_of
from lsr_sandbox.messages import Argument, Seed
from lsr_sandbox.watch import is_the_function, watch

_MOST_OF_A_TEST = 12
_MOST_STEPS = 12
_PAUSES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Recorder:
    def __init__(self, function: types.FunctionType, qualname: str) -> None:
        self.literals = Literals()
        self._function = function
        self._seeds: list[Seed] = []
        self._is_busy = False
        self.literals.origins[qualname.partition(".")[0]] = function.__globals__["__name__"]
        owner: Any = types.SimpleNamespace(**function.__globals__)
        for name in qualname.split(".")[:-1]:
            owner = getattr(owner, name, None)
        bases = owner.__mro__ if isinstance(owner, type) else ()
        members = [each for base in bases for each in vars(base).items()]
        own = next((each for name, each in members if name == function.__name__), None)
        self._takes_receiver = bool(bases) and not isinstance(own, staticmethod)
        self._methods = {
            each.__code__: (name, each)
            for name, each in members
            if inspect.isfunction(each) and (name == "__init__" or not name.startswith("_"))
        }
        # By an object's id: the object, and the calls of its methods so far.
        self._histories: dict[int, tuple[Any, list[str]]] = {}

    def begin(self) -> None:
        self._seeds, watch.on_call = [], self._on_call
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
        if not frame.f_code.co_argcount or any(f.f_code in self._methods for f in _above(frame)):
            return
        (name, method), receiver = self._methods[frame.f_code], _first_argument(frame)
        steps = self._histories.setdefault(id(receiver), (receiver, []))[1]
        with self._unobserved(), contextlib.suppress(NoLiteralError):
            if len(steps) <= _MOST_STEPS:
                given = self._arguments(method, frame, skip=1)
                text = ", ".join(each["prefix"] + each["literal"] for each in given)
                start = f"self = {self.literals.name(type(receiver))}"
                steps.append(f"{start if name == '__init__' else f'self.{name}'}({text})")

    def _on_call(self, frame: types.FrameType) -> None:
        is_inner = any(map(is_the_function, _above(frame)))
        if self._is_busy or is_inner or len(self._seeds) >= _MOST_OF_A_TEST:
            return
        seed = Seed(setup=[], arguments=[])
        self._seeds.append(seed)
        with self._unobserved():
            try:
                seed["arguments"] = self._arguments(self._function, frame, self._takes_receiver)
                if self._takes_receiver and self._function.__name__ != "__init__":
                    seed["setup"] = self._making_of(_first_argument(frame))
            except NoLiteralError as error:
                seed["opaque"] = str(error)
                return
            places = self._places(frame)
            before = _states(places)
        if not frame.f_code.co_flags & _PAUSES:
            self._await_return(frame, seed, before)

    def _await_return(self, frame: types.FrameType, seed: Seed, before: dict[str, Any]) -> None:
        def on_event(_frame: types.FrameType, event: str, value: Any) -> Any:
            if event == "return":
                with self._unobserved():
                    seed["raised"] = watch.raised is not None and value is None
                    after = _states(self._places(frame, given))
                    seed["changed"] = [name for name in after if after[name] != before.get(name)]
                    seed["is_lazy"] = isinstance(value, Iterator)
                    with contextlib.suppress(NoLiteralError):
                        seed["gave"] = self.literals.of(value)
            return on_event

        given = dict(frame.f_locals)
        watch.raised = None
        frame.f_trace = on_event
        frame.f_trace_lines = False
        sys.settrace(lambda *_: None)

    def _places(self, frame: types.FrameType, given: Any = None) -> dict[str, Any]:
        """What the call could change: its arguments, and its receiver's attributes."""
        code = frame.f_code
        given = given or frame.f_locals
        names = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        receiver = given[names.pop(0)] if self._takes_receiver and names else None
        attributes = {} if isinstance(receiver, type) else attributes_of(receiver)
        places = {f"self.{name}": value for name, value in attributes.items()}
        return {**places, **{name: given[name] for name in names}}

    def _arguments(self, function: Any, frame: types.FrameType, skip: int) -> list[Argument]:
        """Without those that have their default."""
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        values = frame.f_locals
        found = list[Argument]()
        by_name = False
        is_rigid = any(
            each.kind is each.VAR_POSITIONAL and values[each.name] for each in parameters
        )
        for each in list(parameters)[skip:]:
            value = values[each.name]
            may_go = not (each.kind is each.POSITIONAL_ONLY or is_rigid)
            if each.kind is each.VAR_POSITIONAL:
                given = [("", item) for item in value]
            elif each.kind is each.VAR_KEYWORD:
                if not all(key.isidentifier() for key in value):
                    raise NoLiteralError("keyword")
                given = [(f"{key}=", item) for key, item in value.items()]
            elif is_default(value, each.default) and (may_go or each.kind is each.KEYWORD_ONLY):
                given = []
                by_name = True
            else:
                by_name |= each.kind is each.KEYWORD_ONLY or (
                    each.default is not each.empty and may_go
                )
                given = [(f"{each.name}=" * by_name, value)]
            found += [
                Argument(name=each.name, prefix=prefix, literal=self.literals.of(item))
                for prefix, item in given
            ]
        return found

    def _making_of(self, receiver: Any) -> list[str]:
        """Statements after which `self` is like the receiver. Its own methods are preferred."""
        with contextlib.suppress(NoLiteralError):
            return [f"self = {self.literals.of(receiver)}"]
        steps = self._histories.get(id(receiver), (None, []))[1]
        if not (steps and steps[0].startswith("self = ")):
            steps = [f"self = {self.literals.constructor(receiver)}"]
        names = dict(self.literals.names)
        kept = list[str]()
        wanted = state_of(receiver)
        state = None
        for step in steps:
            with contextlib.suppress(Exception):
                exec(step, names)
                kept += [step] * (state_of(names["self"]) != state)
                state = state_of(names["self"])
            if state == wanted:
                return kept
        with contextlib.suppress(Exception):
            exec(steps[0], names)
            made = _states(attributes_of(names["self"]))
            kept = steps[:1] + [
                f"self.{name} = {self.literals.of(value)}"
                for name, value in attributes_of(receiver).items()
                if state_of(value) != made.get(name)
            ]
            names.update(self.literals.names)
            exec("\n".join(kept), names)
            if state_of(names["self"]) == wanted:
                return kept
        raise NoLiteralError(type(receiver).__name__)


def _states(places: dict[str, Any]) -> dict[str, Any]:
    found = {}
    for name, value in places.items():
        with contextlib.suppress(Exception):
            found[name] = state_of(value)
    return found


def _first_argument(frame: types.FrameType) -> Any:
    return frame.f_locals[frame.f_code.co_varnames[0]] if frame.f_code.co_argcount else None


def _above(frame: types.FrameType) -> Iterator[types.FrameType]:
    while frame.f_back:
        frame = frame.f_back
        yield frame
