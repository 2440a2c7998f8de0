"""Instrumenting the function under test, and what it then reports, from any process."""

from __future__ import annotations

import ast
import builtins
import contextlib
import mmap
import os
import re
import sys
import traceback
import types
from collections.abc import Callable, Iterator

from lsr_sandbox.messages import MOST_STUBS, FunctionPlace

_WORDING = {"_call_reprcompare", "_saferepr", "safe_repr"}
_WORDING_MODULES = {"_pytest.assertion.rewrite", "unittest.util"}


class Tripwire(Exception):  # noqa: N818 - a signal, not a fault
    """Raised in place of the body, so that no cache hides a caller.

    It is an ordinary exception, as a stub's is: any other kind ends a shared test client.
    """

    def __init__(self, *details: object) -> None:
        super().__init__(*details)
        watch.set(Flag.CALLED)  # Whoever catches it.


class Unwritten(BaseException):
    """A prefix ran up to where its next line would go."""


class Flag:
    """Places in the memory that the worker, a session and the tests' own processes share."""

    TRIPWIRE = 0
    STAND_INS = 1
    CALLED = 2
    UNWRITTEN = 3
    CALLED_ANEW = 4  # In a Python that a test started.
    ESCAPED = 5  # A test started a Python that ignores PYTHONPATH.
    STUBS = 6  # From here on, one for each stub.
    COUNT = STUBS + MOST_STUBS


class Watch:
    """What the function did. The instrumented body reports here, through builtins."""

    def __init__(self) -> None:
        self.importing = True
        self.is_child = False
        self.raised: BaseException | None = None
        self.first_line = 0  # Of the body's first statement.
        self.target: FunctionPlace | None = None  # Only where the function is not instrumented.
        self.on_call: Callable[[types.FrameType], None] | None = None
        self.import_callers: set[tuple[str, int]] = set()
        # What `Unwritten` must also derive from, for the test runner to clean up after it.
        self.runner_bases: tuple[type, ...] = ()
        self._flags: mmap.mmap | bytearray = bytearray(Flag.COUNT)

    def share(self, scratch: str) -> None:
        with open(os.path.join(scratch, "flags"), "a+b") as file:
            if not file.tell():
                file.write(bytes(Flag.COUNT))
                file.flush()
            self._flags = mmap.mmap(file.fileno(), Flag.COUNT)

    def recognise(self, target: FunctionPlace) -> None:
        """For a plain run, in which only a traceback shows the function."""
        self.target = target
        self.first_line = target["first_statement"]

    def install(self) -> None:
        vars(builtins).update(
            __lsr_called__=self._on_call,
            __lsr_raised__=self._on_raise,
            __lsr_unwritten__=self._on_gap,
        )

    def has(self, flag: int) -> bool:
        return bool(self._flags[flag])

    def set(self, flag: int, value: bool = True) -> None:
        self._flags[flag] = value

    def reset(self) -> None:
        self._flags[:] = bytes(Flag.COUNT)

    def begin_test(self) -> None:
        self._flags[Flag.CALLED :] = bytes(Flag.COUNT - Flag.CALLED)
        self.raised = None

    def note_stub(self, number: int, bit: int) -> None:
        self._flags[Flag.STUBS + number] |= bit

    def stubs(self) -> dict[int, int]:
        """The bits of those that this test has reached."""
        found = re.finditer(rb"[^\0]", bytes(self._flags[Flag.STUBS :]))
        return {each.start(): each[0][0] for each in found}

    @contextlib.contextmanager
    def looking_away(self) -> Iterator[None]:
        """Calls in here are LSR's own, and do not count."""
        before = bytes(self._flags[:]), self.raised
        try:
            yield
        finally:
            self._flags[:], self.raised = before

    def _on_call(self, first_line: int) -> None:
        self.first_line = first_line
        if not self._flags[Flag.CALLED] and _is_wording_a_failure():
            return
        self._flags[Flag.CALLED] = 1
        if self.is_child:
            self._flags[Flag.CALLED_ANEW] = 1
        elif self.importing:
            frame: types.FrameType | None = sys._getframe(1)
            while frame and frame.f_code.co_name != "<module>":
                frame = frame.f_back
            if frame:
                self.import_callers.add((frame.f_code.co_filename, frame.f_lineno))
        if self.on_call:
            self.on_call(sys._getframe(1))
        if self._flags[Flag.TRIPWIRE]:
            raise Tripwire

    def _on_raise(self) -> None:
        self.raised = sys.exc_info()[1]

    def _on_gap(self) -> None:
        self.set(Flag.UNWRITTEN)  # Recorded, because the candidate can catch the exception.
        raise type("Unwritten", (Unwritten, *self.runner_bases), {})()


watch = Watch()


def is_the_function(frame: types.FrameType) -> bool:
    code = frame.f_code
    target = watch.target
    if target is None:
        return "__lsr_called__" in code.co_names
    # Its first line is that of its first decorator.
    first = target["line"] - (target["lines"][1] - target["lines"][0])
    is_there = code.co_name == target["name"] and first <= code.co_firstlineno <= target["line"]
    return is_there and os.path.realpath(code.co_filename) == target["path"]


def came_from_the_function(error: BaseException) -> bool:
    return any(is_the_function(frame) for frame, _ in traceback.walk_tb(error.__traceback__))


def _is_wording_a_failure() -> bool:
    """A test that has already failed does not reach a `__repr__` by having its values shown."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_name not in _WORDING:
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__") in _WORDING_MODULES


def instrument(tree: ast.AST, line: int, *, swappable: bool) -> None:
    """Make the function defined on `line` report to `watch`. Line numbers stay as they are."""
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno == line:
                # With the __class__ cell always there, a body that uses super() can be swapped in.
                cell = (
                    "if 0: __class__" if swappable and isinstance(parent, ast.ClassDef) else "pass"
                )
                kept = 0 if ast.get_docstring(node) is None else 1
                first = (node.body[kept:] or [node])[0].lineno
                wrapper = ast.parse(
                    f"__lsr_called__({first})\ntry:\n {cell}\nexcept:\n __lsr_raised__()\n raise"
                )
                for part in ast.walk(wrapper):
                    ast.copy_location(part, node)
                attempt = wrapper.body[1]
                assert isinstance(attempt, ast.Try)
                attempt.body += node.body[kept:]
                node.body[kept:] = wrapper.body
                return
