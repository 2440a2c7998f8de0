"""Swapping a candidate's code into the live function."""

from __future__ import annotations

import ast
import gc
import inspect
import os
import types
import warnings
from collections.abc import Iterator

from lsr_sandbox.inject.instrument import instrument
from lsr_sandbox.messages import FunctionPlace, Swap

_KIND = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def live_functions(target: FunctionPlace, line: int) -> list[types.FunctionType]:
    """Every function object made from the `def` on that line, however it is wrapped or aliased."""
    first, last = sorted([target["saved_first_line"], line])  # A code begins at its decorator.
    return [
        each
        for each in gc.get_objects()
        if type(each) is types.FunctionType
        and each.__code__.co_name == target["name"]
        and first <= each.__code__.co_firstlineno <= last
        and os.path.realpath(each.__code__.co_filename) == target["path"]
    ]


def swap(functions: list[types.FunctionType], wanted: Swap, line: int) -> bool:
    """Gives the functions that code. False if only a new import would be faithful."""
    old = functions[0].__code__
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        new = _compiled_like(old, wanted["source"], line)
        if new.co_freevars != old.co_freevars:
            return False
        is_other_kind = new.co_flags & _KIND != old.co_flags & _KIND
        if is_other_kind and not wanted["any_kind"]:
            return False
        for function in functions:
            exec("\n".join(wanted["imports"]), function.__globals__)
            function.__code__ = new
    return True


def _compiled_like(old: types.CodeType, source: str, line: int) -> types.CodeType:
    tree = ast.parse(source)
    instrument(tree, line, swappable="locals" not in source)  # It would show the extra cell.
    module = compile(tree, old.co_filename, "exec", dont_inherit=True)
    namesakes = (code for code in _codes(module) if code.co_name == old.co_name)
    return next(code for code in namesakes if code.co_firstlineno == line)


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from _codes(constant)
