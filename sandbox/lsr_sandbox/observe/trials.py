"""Making given calls of the function, with one body after another."""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import sys
import types
from typing import Any

from lsr_sandbox.confine.refusals import refusal_behind
from lsr_sandbox.inject import candidate
from lsr_sandbox.inject.watch import Flag, watch
from lsr_sandbox.messages import FunctionPlace, Gave, Swap, Trial
from lsr_sandbox.observe import arrays
from lsr_sandbox.observe.literals import Literals
from lsr_sandbox.observe.states import NoLiteralError, has_address
from lsr_sandbox.observe.user_code import ignoring_its_errors
from lsr_sandbox.runners.cases import Case, CaseEnding
from lsr_sandbox.runners.schedule import clock

# A call is given up after so many lines of the function's file, and a body after so many such.
_MOST_STEPS = 20_000
_MOST_ENDLESS = 3
_LONGEST_TEXT = 300


class _TooLong(BaseException):
    pass


class TrialRun:
    def __init__(
        self, trial: Trial, target: FunctionPlace, functions: list[types.FunctionType]
    ) -> None:
        self.literals = Literals()
        self.gave: list[Gave] = []  # With the latest body.
        self.has_printed = False
        self._trial = trial
        self._target = target
        self._functions = functions
        self._steps = 0
        self._ends = 0.0
        self._lines: set[int] = set()

    def cases(self) -> list[Case]:
        """One for each body, so that the worker's deadlines and restarts hold for these too."""
        cases = []
        for number, swap in enumerate(self._trial["bodies"]):
            run = functools.partial(self._try_body, swap, is_exact=number < self._trial["exact"])
            cases.append(Case(str(number), str(number), path="", line=0, run=run))
        return cases

    def _try_body(self, swap: Swap, _following: Case | None, *, is_exact: bool) -> CaseEnding:
        self.gave = []
        line = self._target["saved_line"]
        if not (self._functions and candidate.swap(self._functions, swap, line)):
            return CaseEnding("skipped")
        names = self._functions[0].__globals__
        with ignoring_its_errors():  # Or this body would give the last one's answers.
            eval(self._target["qualname"], names).cache_clear()
        self._ends = clock() + self._trial["seconds"]
        endless = 0
        for setup, call in self._trial["calls"]:
            self.has_printed = False
            gave = self._try_call(setup, call, dict(names), is_exact=is_exact)
            if gave and self.has_printed:
                gave["prints"] = True
            self.gave.append(gave)
            if self._steps > _MOST_STEPS:
                endless += 1
            if clock() > self._ends or (endless >= _MOST_ENDLESS and not is_exact):
                break
        return CaseEnding("passed")

    def _try_call(self, setup: str, call: str, names: dict[str, Any], *, is_exact: bool) -> Gave:
        """Empty if it says nothing about the body."""
        self._steps = 0
        is_set_up = False
        value = None
        error = None
        try:
            sys.settrace(self._trace if self._trial["is_hurried"] else None)
            eval(_compiled(setup), names)
            watch.begin_test()
            is_set_up = True
            self._lines = set()
            value = eval(_compiled(call), names)
        except BaseException as raised:  # noqa: BLE001 - whatever the body raises is its outcome
            error = raised
        finally:
            sys.settrace(None)
        is_limited = isinstance(error, (_TooLong, MemoryError)) or refusal_behind(error)
        if is_limited or not is_set_up or (is_exact and watch.stubs()):
            return {}
        if error is not None and not watch.has(Flag.CALLED):  # Its arguments could not be made.
            return {}
        with ignoring_its_errors():
            return self._outcome(value, error, is_exact=is_exact)
        return {}

    def _outcome(self, value: Any, error: BaseException | None, *, is_exact: bool) -> Gave:
        if error is None:
            gave = self._returned(value, is_exact=is_exact)
        else:
            gave = self._raised(type(error))
        if is_exact:
            gave["lines"] = sorted(line - watch.first_line for line in self._lines)
        return gave

    def _raised(self, kind: type) -> Gave:
        for base in kind.__mro__:
            with contextlib.suppress(NoLiteralError):
                return {"text": f"raises {kind.__name__}", "error": self.literals.name(base)}
        return {}

    def _returned(self, value: Any, *, is_exact: bool) -> Gave:
        is_array = bool(arrays.library_of(value)) or arrays.is_scalar(value)
        literal = self.literals.of(value) if is_array else ""
        text = repr(value.item()) if arrays.is_scalar(value) else literal or repr(value)
        if len(text) > _LONGEST_TEXT or "\n" in text:
            digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
            return {"text": digest, "is_unreadable": True}
        if is_array:
            return {"text": text, "literal": literal}
        gave: Gave = {"text": text}
        shows_address = has_address(text)
        if is_exact or shows_address:
            with ignoring_its_errors():
                literal = self.literals.of(value)
                if shows_address:
                    gave["text"] = literal
                if (self.literals.evaluate(literal) == value) is True:
                    gave["literal"] = literal
        if has_address(gave["text"]) or (shows_address and "literal" not in gave):
            gave["is_unreadable"] = True
        return gave

    def _trace(self, frame: types.FrameType, event: str, _: object) -> Any:
        if event == "line":
            self._steps += 1
            self._lines.add(frame.f_lineno)
        if self._steps > _MOST_STEPS or (event == "call" and clock() > self._ends):
            raise _TooLong
        is_own = frame.f_code.co_filename == self._functions[0].__code__.co_filename
        return self._trace if is_own else None


@functools.cache
def _compiled(expression: str) -> types.CodeType:
    return compile(ast.parse(expression or "None", mode="eval"), "<example>", "eval")
