"""Each assertion that a test makes of the function, with the values that it really had.

The test goes on after a failure, so that a loop over a table shows every row. Its own outcome
then means nothing.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import re
import sys
import types
import unittest
from collections.abc import Iterator
from typing import Any

from lsr_sandbox.inject.watch import came_from_the_function, frames_from, is_the_function, watch
from lsr_sandbox.messages import Check
from lsr_sandbox.observe import assertions, likeness, stepping
from lsr_sandbox.observe.retelling import Reteller, Retold
from lsr_sandbox.observe.spelling import spelled
from lsr_sandbox.observe.user_code import ignoring_its_errors
from lsr_sandbox.runners.cases import error_text

# After so many only failures are noted, and after so many more the test is ended.
_MOST_CHECKS = 30
_MOST_LATER_FAILURES = 10
_LONGEST_SHOWN = 160
_LONGEST_COMPARED = 4000
_NO_ERROR = "raised nothing"


class CheckRecorder:
    def __init__(self, name: str, root: str, *, goes_on: bool) -> None:
        """`name` is the function's. Unless it `goes_on`, a failure ends a test as usual."""
        self._name = name
        self._root = root
        self._goes_on = goes_on
        self._statements: dict[types.CodeType, list[ast.stmt]] = {}
        self._reset()
        vars(builtins)[stepping.STEP] = lambda number: self._step(number, sys._getframe(1))
        vars(builtins)[stepping.OPERAND] = self._note_operand

    def _reset(self) -> None:
        self.checks: list[Check] = []
        self._examples: Any = None
        self._reteller = Reteller(self._name, self._root)
        self._operands: list[Any] = []
        self._has_gone_on = False  # After a failure.
        self._has_called = False  # In the present step.
        self._call = ""  # The latest one, as text.
        self._error: BaseException | None = None  # Of a statement since the last check.
        self._caught_as = ""  # The variable that holds the error which the last check expected.

    def begin(self, test: Any, examples: Any) -> None:
        """`test` is its function, without decorators; `examples` are the docstring's, or None."""
        self._reset()
        self._examples = examples
        watch.on_call = self._note_call
        if not isinstance(test, types.FunctionType) or test.__code__ in self._statements:
            return
        with ignoring_its_errors():
            if stepped := stepping.in_steps(test.__code__):
                code, statements = stepped
                self._statements[code] = statements
                test.__code__ = code

    def end(self) -> tuple[list[Check], str]:
        """The checks, and the last call."""
        if self._examples:
            outcomes = self._examples.outcomes
            return [_of_an_example(*each) for each in outcomes if each[0].want or each[1]], ""
        return self.checks, self._call

    def _note_call(self, frame: types.FrameType) -> None:
        if any(map(is_the_function, frames_from(frame.f_back))):
            return
        self._has_called = True
        with watch.looking_away():
            watch.on_call = None  # The function may be a `__repr__`.
            names = frame.f_code.co_varnames
            given = [frame.f_locals[name] for name in names if name in frame.f_locals]
            self._call = f"{self._name}({', '.join(map(self._shown, given))})"
            watch.on_call = self._note_call

    def _note_operand(self, value: Any) -> Any:
        self._operands.append(value)
        return value

    @contextlib.contextmanager
    def _step(self, number: int, frame: types.FrameType) -> Iterator[None]:
        if len(self.checks) >= _MOST_CHECKS + _MOST_LATER_FAILURES:
            raise unittest.SkipTest("LSR has seen enough of this test.")
        statement = self._statements[frame.f_code][number]
        if isinstance(statement, ast.While) and self._has_gone_on:
            raise unittest.SkipTest("It may wait for what the failure has kept from happening.")
        before = self._reteller.retold(assertions.without_message(statement), frame)
        self._operands = []
        self._has_called = False
        watch.raised = None
        error = None
        try:
            yield
        except BaseException as raised:  # noqa: BLE001 - pytest's failures are no Exception
            error = raised
        has_called = self._has_called
        self._reteller.note(statement, before, has_called=has_called)
        if not assertions.is_check(statement):
            self._error = self._error or error
        elif self._call:
            with ignoring_its_errors():
                self._note_check(statement, before, self._error or error, has_called=has_called)
            self._error = None
        is_failure = isinstance(error, Exception) or type(error).__name__ == "Failed"
        if error and not (is_failure and self._call and self._goes_on):
            raise error
        self._has_gone_on = self._has_gone_on or error is not None

    def _note_check(
        self, statement: ast.stmt, told: Retold, error: BaseException | None, *, has_called: bool
    ) -> None:
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        is_error = assertions.expecting_an_error(statement) is not None
        is_of_the_error = self._caught_as in names and not is_error
        text = assertions.required_text(assertions.as_text(told.node)) if is_of_the_error else None
        if text is not None:
            self._add_to_the_error(text, error)
            return
        self._caught_as = ""
        if error is None and len(self.checks) >= _MOST_CHECKS:
            return
        check = Check(
            statement=assertions.as_text(told.node),
            stands_alone=told.stands_alone and (has_called or told.has_a_result),
            expects_an_error=is_error,
            call=self._call,
            passed=error is None,
            outcome="",
            closeness=0.0,
        )
        if is_error:
            self._caught_as = _caught_as(statement)
            check["outcome"] = f"raised {error_text(watch.raised)}" if watch.raised else _NO_ERROR
        elif error:
            check["outcome"], check["closeness"] = self._outcome(told.node, error)
        self.checks.append(check)

    def _add_to_the_error(self, text: str, error: BaseException | None) -> None:
        """What a test asks of a caught error, such as its text, belongs to the same case."""
        check = self.checks[-1]
        if text and not check["statement"].endswith(")"):
            check["statement"] += f"({text})"
        if error and check["passed"]:
            check["passed"] = False
            check["closeness"] = 1.0

    def _outcome(self, told: ast.stmt, error: BaseException) -> tuple[str, float]:
        """What the body did, in words; and how close that came."""
        if came_from_the_function(error):
            return f"raised {error_text(error)}", 0.0
        texts = [ast.unparse(each) for each in stepping.operands_of(told)]
        if not (isinstance(error, AssertionError) and texts and len(self._operands) >= len(texts)):
            return f"led to {error_text(error)}", 0.0
        actual, *others = self._operands[: len(texts)]
        if others and _is_the_result(texts[1], texts[0], self._name):
            actual, others = others[0], [actual]
            texts.reverse()
        gave = f"gave {self._shown(actual)}"
        if not re.match(rf"[\w.]*\b{self._name}\(.*\)$|\w+$", texts[0]):
            gave += f" for {texts[0][:_LONGEST_SHOWN]}"
        shown = self._shown(actual, _LONGEST_COMPARED)
        if not others or " == " not in assertions.as_text(told):
            return gave, 0.0
        near = likeness.closeness(shown, self._shown(others[0], _LONGEST_COMPARED))
        if len(shown) > _LONGEST_SHOWN and (place := likeness.first_difference(actual, others[0])):
            return f"gave something else: {place}", near
        return gave, near

    def _shown(self, value: Any, longest: int = _LONGEST_SHOWN * 2) -> str:
        text = spelled(value, self._root, longest)
        if not text and (whole := spelled(value, self._root, _LONGEST_COMPARED)):
            text = f"{whole[:longest]} ..."
        return text or f"<{type(value).__name__}>"


def _of_an_example(example: Any, outcome: str) -> Check:
    wanted = example.want.strip()
    gave = outcome.partition("gave ")[2] if outcome.startswith("gave ") else ""
    return Check(
        statement=f">>> {example.source.strip()}\n{wanted}",
        stands_alone=True,
        expects_an_error=False,
        call="",
        passed=not outcome,
        outcome=outcome,
        closeness=likeness.closeness(gave, wanted) if gave else 0.0,
    )


def _caught_as(statement: ast.stmt) -> str:
    items = statement.items if isinstance(statement, ast.With) else []
    return next((each.optional_vars.id for each in items if hasattr(each.optional_vars, "id")), "")  # type: ignore[union-attr]


def _is_the_result(second: str, first: str, name: str) -> bool:
    """Some write the expected value first."""
    if name in first or name in second:
        return name not in first
    return "(" in second and "(" not in first
