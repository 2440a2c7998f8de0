"""What a run notes about each test besides its outcome: its output, and what was asked for."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import threading
import types
from collections.abc import Callable
from typing import Any

from lsr_sandbox.inject.watch import watch
from lsr_sandbox.messages import CaseRecord, Event, LiteralsMade, Observe
from lsr_sandbox.observe.calls import CallRecorder
from lsr_sandbox.observe.checks import CheckRecorder
from lsr_sandbox.observe.literals import Literals
from lsr_sandbox.observe.spelling import spelled
from lsr_sandbox.observe.trials import TrialRun
from lsr_sandbox.observe.user_code import ignoring_its_errors
from lsr_sandbox.runners.cases import Case

_LONGEST_OUTPUT = 2000
# Of the tests that call the function, so many show their values, and so many the names in reach.
_MOST_VALUES = 400
_MOST_NAMES = 30


class _Noted:
    """Of one test."""

    def __init__(self) -> None:
        self.output = ""
        self.lines: set[int] = set()
        self.codes: set[types.CodeType] = set()
        self.values: dict[str, str] | None = None
        self.global_names: list[str] = []


class CaseObserver:
    def __init__(self, wanted: Observe, root: str) -> None:
        self._wanted = wanted
        self._root = root
        self.recorder: CallRecorder | None = None
        self.checker: CheckRecorder | None = None
        self.trial: TrialRun | None = None
        self._callers = 0
        self._noted = _Noted()
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(AttributeError):
                vars(stream)["write"] = functools.partial(self._write, stream.write)

    def begin(self, case: Case) -> None:
        self._noted = _Noted()
        if self._wanted == "values":
            watch.on_call = functools.partial(self._note_values, case)
        elif self._wanted == "lines":
            watch.on_call = self._follow_lines
        elif self._wanted == "functions":
            sys.settrace(self._note_function)
            threading.settrace(self._note_function)
        elif self.recorder:
            self.recorder.begin()
        elif self.checker:
            self.checker.begin(_function_of(case.item), case.examples)

    def end(self, result: CaseRecord) -> list[Event]:
        """What to tell of the test that has just ended."""
        if self._wanted in ("lines", "functions", "calls"):
            sys.settrace(None)
        if self._wanted in ("lines", "functions"):
            threading.settrace(None)  # type: ignore[arg-type, unused-ignore]
        events: list[Event] = []
        result = result.copy()
        if self.recorder:
            result["seeds"] = self.recorder.end()
            events.append(_made_by(self.recorder.literals))
        if self.checker:
            result["checks"], result["last_call"] = self.checker.end()
        if self.trial:
            result["gave"] = self.trial.gave
            events.append(_made_by(self.trial.literals))
        if self._noted.global_names:
            events.append({"kind": "names-seen", "global_names": self._noted.global_names})
        self._add_what_was_noted(result)
        events.append({"kind": "case-ended", "result": result})
        return events

    def _add_what_was_noted(self, result: CaseRecord) -> None:
        noted = self._noted
        if noted.values is not None:
            result["values"] = noted.values
        if noted.lines:
            result["lines"] = sorted(noted.lines)
        if noted.codes:
            folder = os.path.join(self._root, "")
            own = (code for code in list(noted.codes) if code.co_filename.startswith(folder))
            result["functions"] = [(c.co_filename, c.co_firstlineno, c.co_name) for c in own]
        if noted.output and result["outcome"] == "failed":
            result["output"] = noted.output

    def _write(self, write: Callable[[str], int], text: str) -> int:
        written = write(text)
        if self.trial:
            self.trial.has_printed = True
        output = self._noted.output + text[-_LONGEST_OUTPUT:]
        self._noted.output = output[-_LONGEST_OUTPUT:]
        return written

    def _note_function(self, frame: types.FrameType, _event: str, _: object) -> None:
        self._noted.codes.add(frame.f_code)

    def _follow_lines(self, call: types.FrameType) -> None:
        path = call.f_code.co_filename

        def on_event(frame: types.FrameType, event: str, _: object) -> Any:
            if frame.f_code.co_filename != path:
                return None
            if event == "line":
                self._noted.lines.add(frame.f_lineno - watch.first_line)
            return on_event

        call.f_trace = on_event
        sys.settrace(on_event)
        threading.settrace(on_event)

    def _note_values(self, case: Case, call: types.FrameType) -> None:
        watch.on_call = None
        self._callers += 1
        with watch.looking_away(), ignoring_its_errors():
            if self._callers <= _MOST_NAMES:
                visible = {*call.f_globals, *call.f_builtins}
                self._noted.global_names = [name for name in visible if type(name) is str]
            if self._callers <= _MOST_VALUES:
                texts = {name: spelled(each, self._root) for name, each in _used_by(case).items()}
                self._noted.values = {name: text for name, text in texts.items() if text}


def _made_by(literals: Literals) -> LiteralsMade:
    return {
        "kind": "literals-made",
        "origins": literals.origins,
        "members": literals.members,
        "defaults": literals.defaults,
    }


def _used_by(case: Case) -> dict[str, Any]:
    """The constants, parameters, fixtures and attributes that a test names."""
    item = case.item
    function = _function_of(item)
    if function is None:
        return {}
    code = function.__code__
    used = {}
    for name in code.co_names:
        value = function.__globals__.get(name)
        if value is not None and not callable(value):
            used[name] = value
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    given = {**parameters, **getattr(item, "funcargs", {})}
    used |= {name: given[name] for name in code.co_varnames[: code.co_argcount] if name in given}
    instance = getattr(item, "instance", item)
    attributes = vars(instance) if instance else {}
    used |= {f"self.{name}": attributes[name] for name in code.co_names if name in attributes}
    return used


def _function_of(item: Any) -> Any:
    """Of pytest's item or unittest's test, without its decorators."""
    method = getattr(item, getattr(item, "_testMethodName", ""), None)
    function: Any = getattr(item, "function", method)
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return function
