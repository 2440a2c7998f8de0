"""Marks the workspace's other stubs, so that a test shows which of them it reaches."""

from __future__ import annotations

import ast
import builtins
import dis
import os
import sys
import traceback
import types
from collections.abc import Generator, Iterator
from typing import Any

from lsr_sandbox.messages import CaseRecord
from lsr_sandbox.watch import Flag, is_the_function, watch

_BY_A_TEST = 1
_BY_THE_BODY = 2
_STEERED = 4
_LIBRARY = os.path.dirname(ast.__file__)
_MARK = "__lsr_stub__"
# A loop that waits for a stand-in to change would never end.
_MOST_STAND_INS = 2000
_TYPED = {"__len__": 1, "__bool__": True, "__hash__": 1, "__int__": 1, "__index__": 1}
_TYPED_TOO = {"__str__": "", "__repr__": "", "__format__": "", "__float__": 1.0, "__init__": None}


class StandIn:
    """Agrees with everything, so that a test goes on to the next stub that it needs."""

    def _itself(self, *_: Any, **__: Any) -> Any:
        return self

    def _yes(self, *_: Any) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Libraries probe for such names.
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Any]:
        return iter([self])

    def __await__(self) -> Generator[None, None, Any]:
        yield from ()
        return self

    def __len__(self) -> int:
        return 1

    __hash__ = __int__ = __index__ = __len__
    __call__ = __getitem__ = __enter__ = __neg__ = __abs__ = __round__ = _itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _itself
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = __exit__ = _yes


class _Marks:
    def __init__(self) -> None:
        self.stand_ins = 0

    def reach(self, number: int) -> tuple[int, int]:
        frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
        by = _BY_THE_BODY if any(map(is_the_function, frames)) else _BY_A_TEST
        if by == _BY_A_TEST and watch.has(Flag.CALLED) and _was_chosen(frames):
            by |= _STEERED
        watch.note_stub(number, by)
        return number, by

    def stands_in(self) -> bool:
        self.stand_ins += 1
        return watch.has(Flag.STAND_INS) and self.stand_ins < _MOST_STAND_INS


_marks = _Marks()


def _was_chosen(frames: list[types.FrameType]) -> bool:
    """Whether the project's code came to the innermost by a branch, or through a table."""
    for callee, caller in zip(frames, frames[1:]):
        code = caller.f_code
        name = callee.f_code.co_name
        file = os.path.basename(code.co_filename)
        if file.startswith(("test", "conftest")) or file.endswith("_test.py"):
            return False
        if code.co_filename.startswith((_LIBRARY, "<")) or "site-packages" in code.co_filename:
            continue
        is_named = name.startswith(("__", "<")) or name in code.co_names + code.co_freevars
        steps = (each for each in dis.get_instructions(code) if each.offset < caller.f_lasti)
        if not is_named or any("JUMP" in each.opname and "_IF_" in each.opname for each in steps):
            return True
    return False


def _stand_in(name: str) -> object:
    if name == "__iter__":
        return iter(StandIn())
    return {**_TYPED, **_TYPED_TOO}.get(name, StandIn())


def install() -> None:
    vars(builtins).update(
        __lsr_reached__=_marks.reach, __lsr_stands_in__=_marks.stands_in, __lsr_stand_in__=_stand_in
    )


def mark(tree: ast.AST, numbers: dict[int, int]) -> None:
    """`numbers` has each stub's number, by the line of its `def`. Its own body still runs."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno in numbers:
            report = ast.parse(
                f"{_MARK} = __lsr_reached__({numbers[node.lineno]})\n"
                f"if __lsr_stands_in__(): return __lsr_stand_in__({node.name!r})"
            )
            for part in ast.walk(report):
                ast.copy_location(part, node)
            kept = 0 if ast.get_docstring(node) is None else 1
            node.body[kept:kept] = report.body


def reached(error: BaseException | None) -> CaseRecord:
    """By the test that has just ended, perhaps with this error."""
    _marks.stand_ins = 0
    found = watch.stubs()
    result: CaseRecord = {}
    # A shared fixture's error fails later tests too, without another call.
    for number, by in _in_traceback(error):
        found[number] = found.get(number, 0) | by
        result["stopped_by"] = number
    if found:
        result["stubs"] = [number for number, by in found.items() if by & _BY_A_TEST]
        result["helpers"] = [number for number, by in found.items() if by & _BY_THE_BODY]
        result["steered_to"] = [number for number, by in found.items() if by & _STEERED]
    return result


def _in_traceback(error: BaseException | None) -> Iterator[tuple[int, int]]:
    for frame, _ in traceback.walk_tb(error.__traceback__ if error else None):
        if _MARK in frame.f_code.co_varnames and _MARK in frame.f_locals:
            yield frame.f_locals[_MARK]
