"""Marks the workspace's other stubs, so that a test shows which of them it reaches."""

from __future__ import annotations

import ast
import builtins
import dis
import os
import sys
import traceback
import types
from collections.abc import Iterator

from lsr_sandbox import places
from lsr_sandbox.inject import stand_ins
from lsr_sandbox.inject.instrument import start_of_code, statements_at
from lsr_sandbox.inject.watch import Flag, frames_from, is_the_function, watch
from lsr_sandbox.messages import CaseRecord

# Bits that say how a stub was reached.
_BY_A_TEST = 1
_BY_THE_BODY = 2
_STEERED = 4
_MARK = "__lsr_stub__"  # A local variable of the stub, for its traceback.
# A loop that waits for a stand-in to change would never end.
_MOST_STAND_INS = 2000


class _Marks:
    def __init__(self) -> None:
        self.stand_ins = 0

    def reach(self, number: int) -> tuple[int, int]:
        frames = list(frames_from(sys._getframe(1)))
        how = _BY_THE_BODY if any(map(is_the_function, frames)) else _BY_A_TEST
        if how == _BY_A_TEST and watch.has(Flag.CALLED) and _was_chosen(frames):
            how |= _STEERED
        watch.note_stub(number, how)
        return number, how

    def stands_in(self) -> bool:
        self.stand_ins += 1
        return watch.has(Flag.STAND_INS) and self.stand_ins < _MOST_STAND_INS


_marks = _Marks()


def _was_chosen(frames: list[types.FrameType]) -> bool:
    """Whether the project's code came to the innermost by a branch, or through a table."""
    for callee, caller in zip(frames, frames[1:]):
        path = caller.f_code.co_filename
        file = os.path.basename(path)
        if file.startswith(("test", "conftest")) or file.endswith("_test.py"):
            return False
        if places.is_of_a_library(path):
            continue
        if not _calls_by_name(caller.f_code, callee.f_code.co_name) or _has_branched(caller):
            return True
    return False


def _calls_by_name(code: types.CodeType, name: str) -> bool:
    return name.startswith(("__", "<")) or name in code.co_names + code.co_freevars


def _has_branched(frame: types.FrameType) -> bool:
    earlier = (each for each in dis.get_instructions(frame.f_code) if each.offset < frame.f_lasti)
    return any("JUMP" in each.opname and "_IF_" in each.opname for each in earlier)


def install() -> None:
    vars(builtins).update(
        __lsr_reached__=_marks.reach,
        __lsr_stands_in__=_marks.stands_in,
        __lsr_stand_in__=stand_ins.result_of,
    )


def mark(tree: ast.AST, numbers: dict[int, int]) -> None:
    """`numbers` has each stub's number, by the line of its `def`. Its own body still runs."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno in numbers:
            report = (
                f"{_MARK} = __lsr_reached__({numbers[node.lineno]})\n"
                f"if __lsr_stands_in__(): return __lsr_stand_in__({node.name!r})"
            )
            start = start_of_code(node)
            node.body[start:start] = statements_at(node, report)


def reached(error: BaseException | None) -> CaseRecord:
    """By the test that has just ended, perhaps with this error."""
    _marks.stand_ins = 0
    found = watch.stubs()
    result: CaseRecord = {}
    # A shared fixture's error fails later tests too, without another call.
    for number, how in _in_traceback(error):
        found[number] = found.get(number, 0) | how
        result["stopped_by"] = number
    if found:
        result["stubs"] = [number for number, how in found.items() if how & _BY_A_TEST]
        result["helpers"] = [number for number, how in found.items() if how & _BY_THE_BODY]
        result["steered_to"] = [number for number, how in found.items() if how & _STEERED]
    return result


def _in_traceback(error: BaseException | None) -> Iterator[tuple[int, int]]:
    for frame, _ in traceback.walk_tb(error.__traceback__ if error else None):
        if _MARK in frame.f_code.co_varnames and _MARK in frame.f_locals:
            yield frame.f_locals[_MARK]
