"""The function under test: instrumenting it, watching it, and swapping its code."""

from __future__ import annotations

import ast
import builtins
import gc
import inspect
import os
import sys
import types
import warnings
from collections.abc import Iterator

_KIND = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Tripwire(BaseException):
    """Raised in place of the body to find who calls it. No cache keeps an exception."""


class Unwritten(BaseException):
    """A prefix ran up to where its next line would go."""


class Watch:
    """What the function did. The instrumented body reports here, through builtins."""

    def __init__(self) -> None:
        self.tripwire = False
        self.importing = True
        self.called = False
        self.unwritten = False
        self.raised: BaseException | None = None
        self.import_callers: set[tuple[str, int]] = set()
        # What our exceptions must also derive from, for the test runner to clean up after them.
        self.runner_bases: tuple[type, ...] = ()

    def install(self) -> None:
        vars(builtins).update(
            __lsr_called__=self._on_call,
            __lsr_raised__=self._on_raise,
            __lsr_unwritten__=self._on_gap,
        )

    def _on_call(self) -> None:
        self.called = True
        if self.importing:
            frame: types.FrameType | None = sys._getframe(1)
            while frame and frame.f_code.co_name != "<module>":
                frame = frame.f_back
            if frame:
                self.import_callers.add((frame.f_code.co_filename, frame.f_lineno))
        elif self.tripwire:
            raise self._signal(Tripwire)

    def _on_raise(self) -> None:
        self.raised = sys.exc_info()[1]

    def _on_gap(self) -> None:
        self.unwritten = True  # Recorded, because the candidate can catch the exception.
        raise self._signal(Unwritten)

    def _signal(self, kind: type[BaseException]) -> BaseException:
        error: BaseException = type(kind.__name__, (kind, *self.runner_bases), {})()
        return error


watch = Watch()


def instrument(tree: ast.AST, line: int, swappable: bool) -> None:
    """Make the function defined on `line` report to `watch`. Line numbers stay as they are."""
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno == line:
                # With the __class__ cell always there, a body that uses super() can be swapped in.
                cell = (
                    "if 0: __class__" if swappable and isinstance(parent, ast.ClassDef) else "pass"
                )
                wrapper = ast.parse(
                    f"__lsr_called__()\ntry:\n {cell}\nexcept:\n __lsr_raised__()\n raise"
                )
                for part in ast.walk(wrapper):
                    ast.copy_location(part, node)
                attempt = wrapper.body[1]
                assert isinstance(attempt, ast.Try)
                kept = 0 if ast.get_docstring(node) is None else 1
                attempt.body += node.body[kept:]
                node.body[kept:] = wrapper.body
                return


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


def swap(
    functions: list[types.FunctionType], source: str, line: int, imports: list[str], any_kind: bool
) -> bool:
    """Give the functions the code in `source`. False if only a new import would be faithful."""
    old = functions[0].__code__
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
        if (new.co_flags ^ old.co_flags) & _KIND and not any_kind:
            return False
        for function in functions:
            exec("\n".join(imports), function.__globals__)
            function.__code__ = new
    return True


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from _codes(constant)
