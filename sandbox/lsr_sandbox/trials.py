"""Making given calls of the function, with one body after another."""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import sys
import types
from typing import Any

from lsr_sandbox import candidate, guard
from lsr_sandbox.cases import Case, Ending
from lsr_sandbox.literals import Literals, NoLiteralError, has_address
from lsr_sandbox.messages import FunctionPlace, Gave, Swap, Trial
from lsr_sandbox.schedule import clock
from lsr_sandbox.watch import Flag, watch

# A call is given up after so many lines of the function's file, and a body after so many such.
_MOST_STEPS = 20_000
_MOST_ENDLESS = 3
_LONGEST_TEXT = 300


class _TooLong(BaseException):
    pass


class Trials:
    def __init__(
        self, trial: Trial, target: FunctionPlace, functions: list[types.FunctionType]
    ) -> None:
        self.literals = Literals()
        self.gave = list[Gave]()
        self.has_printed = False
        self._trial = trial
        self._target = target
        self._functions = functions
        self._compiled = functools.lru_cache(maxsize=None)(_compiled)
        self._steps = 0
        self._ends = 0.0
        self._lines = set[int]()

    def cases(self) -> list[Case]:
        """One for each body, so that the worker's deadlines and restarts hold for these too."""
        return [
            Case(str(number), str(number), "", 0, functools.partial(self._run, swap, number))
            for number, swap in enumerate(self._trial["bodies"])
        ]

    def _run(self, swap: Swap, number: int, _following: Case | None) -> Ending:
        self.gave, line, is_exact = [], self._target["lines"][1], number < self._trial["exact"]
        if not (self._functions and candidate.swap(self._functions, swap, line)):
            return Ending("skipped")
        names = self._functions[0].__globals__
        endless = 0
        with contextlib.suppress(Exception):  # Or this body would give the last one's answers.
            eval(self._target["qualname"], names).cache_clear()
        self._ends = clock() + self._trial["seconds"]
        for setup, call in self._trial["calls"]:
            self.has_printed = False
            gave = self._attempt(setup, call, dict(names), is_exact=is_exact)
            self.gave.append({**gave, "prints": True} if gave and self.has_printed else gave)
            endless += self._steps > _MOST_STEPS
            if clock() > self._ends or (endless >= _MOST_ENDLESS and not is_exact):
                break
        return Ending()

    def _attempt(self, setup: str, call: str, names: dict[str, Any], *, is_exact: bool) -> Gave:
        """Empty if it says nothing about the body."""
        self._steps = 0
        is_set_up = False
        value = None
        error = None
        try:
            sys.settrace(self._trace if self._trial["is_hurried"] else None)
            eval(self._compiled(setup), names)
            watch.begin_test()
            is_set_up = True
            self._lines = set()
            value = eval(self._compiled(call), names)
        except BaseException as raised:
            error = raised
        finally:
            sys.settrace(None)
        is_limited = isinstance(error, (_TooLong, MemoryError)) or guard.refusal_behind(error)
        if is_limited or not is_set_up or (is_exact and watch.stubs()):
            return {}
        if error is not None and not watch.has(Flag.CALLED):  # Its arguments could not be made.
            return {}
        try:
            gave = (
                self._worded(value, is_exact=is_exact)
                if error is None
                else self._raised(type(error))
            )
        except Exception:
            return {}
        return (
            {**gave, "lines": sorted(n - watch.first_line for n in self._lines)}
            if is_exact
            else gave
        )

    def _raised(self, kind: type) -> Gave:
        for each in kind.__mro__:
            with contextlib.suppress(NoLiteralError):
                name = self.literals.name(each)
                return {"text": f"raises {kind.__name__}", "error": name}
        return {}

    def _worded(self, value: Any, *, is_exact: bool) -> Gave:
        text = repr(value)
        gave = Gave()
        if len(text) > _LONGEST_TEXT or "\n" in text:
            digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
            return {"text": digest, "is_unreadable": True}
        if is_exact or has_address(text):
            with contextlib.suppress(Exception):
                literal = self.literals.of(value)
                text = literal if has_address(text) else text
                if (self.literals.evaluate(literal) == value) is True:
                    gave["literal"] = literal
        if has_address(text) or (has_address(repr(value)) and "literal" not in gave):
            gave["is_unreadable"] = True
        return {**gave, "text": text}

    def _trace(self, frame: types.FrameType, event: str, _: object) -> Any:
        if event == "line":
            self._steps += 1
            self._lines.add(frame.f_lineno)
        if self._steps > _MOST_STEPS or (event == "call" and clock() > self._ends):
            raise _TooLong
        is_own = frame.f_code.co_filename == self._functions[0].__code__.co_filename
        return self._trace if is_own else None


def _compiled(expression: str) -> types.CodeType:
    return compile(ast.parse(expression or "None", mode="eval"), "<example>", "eval")
