"""Tests that need no pytest: unittest cases, plain test functions and doctests."""

from __future__ import annotations

import doctest
import importlib
import inspect
import os
import sys
import unittest
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from lsr_sandbox.cases import Case, Ending, Listener, error_text
from lsr_sandbox.messages import Target
from lsr_sandbox.unittest_cases import UnittestCases, flatten
from lsr_sandbox.watch import watch


def run(listener: Listener, files: list[str]) -> None:
    cases: list[Case] = []
    maker = UnittestCases()
    for path in files:
        listener.importing(path)
        try:
            cases += _cases_in(path, listener.relative(path), maker)
        except unittest.SkipTest as reason:
            listener.file_skipped(path, str(reason))
        except BaseException as error:
            listener.import_failed(path, error)
    listener.serve(cases)


def docstring_case(target: Target, relative: str) -> Case:
    """The examples in the function's own docstring, named as pytest would name them."""
    module = importlib.import_module(target["module"])
    name = f"{target['module']}.{target['qualname']}"
    run_examples = _doctest(target["docstring"], vars(module), name)

    def run_if_runnable(following: Case | None) -> Ending:
        ending = run_examples(following)
        fault = _fault_of_the_example(ending.error)
        return Ending("skipped", message=f"It cannot run as written: {fault}") if fault else ending

    key = f"{relative}::{name}"
    return Case(key, key, target["path"], target["line"], run_if_runnable)


def _fault_of_the_example(error: BaseException | None) -> str:
    """Examples that a project never runs often lack an import, or leave the answer out."""
    if isinstance(error, doctest.DocTestFailure):
        source = error.example.source.strip()
        return "" if error.example.want or not error.got else f"`{source}` shows no answer."
    if not isinstance(error, doctest.UnexpectedException):
        return error_text(error) if isinstance(error, ValueError) else ""  # It does not parse.
    raised = error.exc_info[1]
    is_own = isinstance(raised, (NameError, ImportError, SyntaxError))
    return error_text(raised) if is_own and raised is not watch.raised else ""


def _doctest(text: str, names: dict[str, Any], name: str) -> Callable[[Case | None], Ending]:
    def run_examples(_: Case | None) -> Ending:
        try:
            test = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
            ran = doctest.DebugRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(test)
        except Exception as error:
            return Ending("failed", error)
        return Ending("passed") if ran.attempted else Ending("skipped", message="Skipped.")

    return run_examples


def _cases_in(path: str, relative: str, maker: UnittestCases) -> Iterator[Case]:
    if not path.endswith(".py"):
        name = f"{relative}::{os.path.basename(path)}"
        with open(path, encoding="utf-8") as file:
            yield Case(name, name, path, 1, _doctest(file.read(), {}, name))
        return
    module = _import_file(path)
    for test in flatten(unittest.defaultTestLoader.loadTestsFromModule(module)):
        yield maker.case(test, path, relative)
    for name, value in vars(module).items():
        if name.startswith("test") and inspect.isfunction(value):
            yield _function_case(value, f"{relative}::{name}", path, maker)
        elif (
            name.startswith("Test")
            and inspect.isclass(value)
            and not issubclass(value, unittest.TestCase)
        ):
            for method in (each for each in dir(value) if each.startswith("test")):
                yield _needs_pytest(f"{relative}::{name}::{method}", path, 1)


def _import_file(path: str) -> ModuleType:
    folder, parts = os.path.dirname(path), [os.path.basename(path)[:-3]]
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    sys.path.insert(0, folder)
    sys.modules.pop(".".join(parts), None)  # Two folders may each hold a test_util.py.
    return importlib.import_module(".".join(parts))


def _needs_pytest(name: str, path: str, line: int) -> Case:
    message = "This test needs pytest, which is not installed."
    return Case(name, name, path, line, lambda _: Ending("failed", message=message))


def _function_case(function: Any, name: str, path: str, maker: UnittestCases) -> Case:
    line = function.__code__.co_firstlineno
    if inspect.signature(function).parameters or inspect.iscoroutinefunction(function):
        return _needs_pytest(name, path, line)
    return maker.named(unittest.FunctionTestCase(function), function, name, path)
