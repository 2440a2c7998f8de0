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

from lsr_sandbox.calls import Recorder
from lsr_sandbox.cases import Case
from lsr_sandbox.messages import CaseRecord, Observe, Report
from lsr_sandbox.spelling import spelled
from lsr_sandbox.trials import Trials
from lsr_sandbox.watch import watch

_LONGEST_OUTPUT = 2000
# Of the tests that call the function, so many show their values, and so many the names in reach.
_MOST_VALUES = 400
_MOST_NAMES = 30


class Observer:
    def __init__(self, wanted: Observe, root: str) -> None:
        self._wanted = wanted
        self._root = root
        self.recorder: Recorder | None = None
        self.trials: Trials | None = None
        self._callers = 0
        self._found: CaseRecord = {}
        self._more: Report = {}
        self._output = ""
        self._lines: set[int] = set()
        self._codes: set[types.CodeType] = set()
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(AttributeError):
                vars(stream)["write"] = functools.partial(self._write, stream.write)

    def begin(self, case: Case) -> None:
        self._found = {}
        self._more = {}
        self._output = ""
        self._lines = set()
        self._codes = set()
        if self._wanted == "values":
            watch.on_call = functools.partial(self._note_values, case)
        elif self._wanted == "lines":
            watch.on_call = self._follow_lines
        elif self._wanted == "functions":
            sys.settrace(lambda frame, *_: self._codes.add(frame.f_code))
        elif self.recorder:
            self.recorder.begin()

    def end(self, result: CaseRecord) -> Report:
        """What to tell of the test that has just ended."""
        if self._wanted in ("lines", "functions", "calls"):
            sys.settrace(None)
        if self._wanted == "lines":
            threading.settrace(None)  # type: ignore[arg-type, unused-ignore]
        if self.recorder:
            self._found["seeds"] = self.recorder.end()
        if self.trials:
            self._found["gave"] = self.trials.gave
        if speller := self.recorder or self.trials:
            self._more = {"origins": speller.literals.origins, "members": speller.literals.members}
        if self._lines:
            self._found["lines"] = sorted(self._lines)
        if self._codes:
            own = (c for c in self._codes if c.co_filename.startswith(os.path.join(self._root, "")))
            self._found["functions"] = [(c.co_filename, c.co_firstlineno, c.co_name) for c in own]
        if self._output and result["outcome"] == "failed":
            self._found["output"] = self._output
        return {**self._more, "results": [{**result, **self._found}]}

    def _write(self, write: Callable[[str], int], text: str) -> int:
        written = write(text)
        if self.trials:
            self.trials.has_printed = True
        self._output = (self._output + text[-_LONGEST_OUTPUT:])[-_LONGEST_OUTPUT:]
        return written

    def _follow_lines(self, call: types.FrameType) -> None:
        def on_event(frame: types.FrameType, event: str, _: object) -> Any:
            if frame.f_code.co_filename != path:
                return None
            if event == "line":
                self._lines.add(frame.f_lineno - watch.first_line)
            return on_event

        path = call.f_code.co_filename
        call.f_trace = on_event
        sys.settrace(on_event)
        threading.settrace(on_event)

    def _note_values(self, case: Case, call: types.FrameType) -> None:
        watch.on_call = None
        self._callers += 1
        with watch.looking_away(), contextlib.suppress(Exception):
            if self._callers <= _MOST_NAMES:
                visible = {*call.f_globals, *call.f_builtins}
                self._more["global_names"] = [name for name in visible if type(name) is str]
            if self._callers <= _MOST_VALUES:
                texts = {name: spelled(each, self._root) for name, each in _used_by(case).items()}
                self._found["values"] = {name: text for name, text in texts.items() if text}


def _used_by(case: Case) -> dict[str, Any]:
    """The parameters, fixtures, constants and attributes that a test names."""
    item = case.item
    method = getattr(item, getattr(item, "_testMethodName", ""), None)
    function = getattr(item, "function", method)
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__  # type: ignore[union-attr]
    if function is None:
        return {}
    code = function.__code__
    instance = getattr(item, "instance", item)
    fixtures = getattr(item, "funcargs", {})
    own = vars(instance) if instance else {}
    given = {**getattr(getattr(item, "callspec", None), "params", {}), **fixtures}
    named = {name: function.__globals__.get(name) for name in code.co_names}
    return {
        **{name: value for name, value in named.items() if not (value is None or callable(value))},
        **{name: given[name] for name in code.co_varnames[: code.co_argcount] if name in given},
        **{f"self.{name}": own[name] for name in code.co_names if name in own},
    }
