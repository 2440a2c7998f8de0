"""What the instrumented function reports, from any process."""

from __future__ import annotations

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

_NOT_ZERO = re.compile(rb"[^\0]")
# The functions with which pytest and unittest show the values of a failed assertion.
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

    def set(self, flag: int, *, to: bool = True) -> None:
        self._flags[flag] = to

    def reset(self) -> None:
        self._flags[:] = bytes(Flag.COUNT)

    def begin_test(self) -> None:
        self._flags[Flag.CALLED :] = bytes(Flag.COUNT - Flag.CALLED)
        self.raised = None

    def note_stub(self, number: int, bit: int) -> None:
        self._flags[Flag.STUBS + number] |= bit

    def stubs(self) -> dict[int, int]:
        """The bits of those that this test has reached."""
        bits = bytes(self._flags[Flag.STUBS :])
        numbers = (found.start() for found in _NOT_ZERO.finditer(bits))
        return {number: bits[number] for number in numbers}

    @contextlib.contextmanager
    def looking_away(self) -> Iterator[None]:
        """Calls in here are LSR's own, and do not count."""
        flags = bytes(self._flags[:])
        raised = self.raised
        try:
            yield
        finally:
            self._flags[:] = flags
            self.raised = raised

    def _on_call(self, first_line: int) -> None:
        self.first_line = first_line
        if not self._flags[Flag.CALLED] and _is_wording_a_failure():
            return
        self._flags[Flag.CALLED] = 1
        if self.is_child:
            self._flags[Flag.CALLED_ANEW] = 1
        elif self.importing:
            self._note_the_importer()
        if self.on_call:
            self.on_call(sys._getframe(1))
        if self._flags[Flag.TRIPWIRE]:
            raise Tripwire

    def _note_the_importer(self) -> None:
        for frame in frames_from(sys._getframe(1)):
            if frame.f_code.co_name == "<module>":
                self.import_callers.add((frame.f_code.co_filename, frame.f_lineno))
                return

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
    first = target["line"] - (target["saved_line"] - target["saved_first_line"])
    is_there = code.co_name == target["name"] and first <= code.co_firstlineno <= target["line"]
    return is_there and os.path.realpath(code.co_filename) == target["path"]


def came_from_the_function(error: BaseException) -> bool:
    return any(is_the_function(frame) for frame, _ in traceback.walk_tb(error.__traceback__))


def frames_from(frame: types.FrameType | None) -> Iterator[types.FrameType]:
    """That frame, then its caller, and so on."""
    while frame:
        yield frame
        frame = frame.f_back


def _is_wording_a_failure() -> bool:
    """A test that has already failed does not reach a `__repr__` by having its values shown."""
    for frame in frames_from(sys._getframe(1)):
        if frame.f_code.co_name in _WORDING:
            return frame.f_globals.get("__name__") in _WORDING_MODULES
    return False
