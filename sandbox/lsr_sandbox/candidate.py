"""Swapping a candidate's code into the live function."""

from __future__ import annotations

import ast
import gc
import inspect
import os
import types
import warnings
from collections.abc import Iterator

from lsr_sandbox.messages import Swap
from lsr_sandbox.watch import instrument

_KIND = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def live_functions(path: str, name: str, lines: list[int]) -> list[types.FunctionType]:
    """Every function object made from the definition, however it is wrapped or aliased."""
    return [
        each
        for each in gc.get_objects()
        if type(each) is types.FunctionType
        and each.__code__.co_name == name
        and lines[0] <= each.__code__.co_firstlineno <= lines[1]
        and os.path.realpath(each.__code__.co_filename) == path
    ]


def swap(functions: list[types.FunctionType], wanted: Swap, line: int) -> bool:
    """Give the functions that code. False if only a new import would be faithful."""
    old = functions[0].__code__
    source = wanted["source"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(source)
        instrument(tree, line, swappable="locals" not in source)  # It would show the extra cell.
        compiled = compile(tree, old.co_filename, "exec", dont_inherit=True)
        new = next(
            code
            for code in _codes(compiled)
            if code.co_name == old.co_name and code.co_firstlineno == line
        )
        if new.co_freevars != old.co_freevars:
            return False
        if (new.co_flags ^ old.co_flags) & _KIND and not wanted["any_kind"]:
            return False
        for function in functions:
            exec("\n".join(wanted["imports"]), function.__globals__)
            function.__code__ = new
    return True


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from _codes(constant)
