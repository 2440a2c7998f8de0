"""Tests that need no pytest: unittest cases, plain test functions and doctests."""

from __future__ import annotations

import functools
import importlib
import inspect
import os
import sys
import unittest
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

from lsr_sandbox.messages import Collect, FunctionPlace
from lsr_sandbox.runners.cases import Case, CollectionListener
from lsr_sandbox.runners.examples import OwnExamples, run_examples
from lsr_sandbox.runners.unittest_cases import OneByOne, case_of, flatten, named


class Loaded(NamedTuple):
    suite: unittest.TestSuite
    cases: list[Case]  # One for each test in it.


def run(listener: CollectionListener, collect: Collect) -> None:
    cases: list[Case] = []
    for path in collect["files"]:
        if path in collect["unloadable"]:
            continue
        listener.importing(path)
        try:
            cases += tests_in(path, listener.relative(path)).cases
        except unittest.SkipTest as reason:
            listener.file_skipped(path, str(reason))
        except BaseException as error:  # noqa: BLE001 - an import may raise anything
            listener.import_failed(path, error)
    one_by_one = OneByOne()
    listener.serve([one_by_one.runnable(case) for case in cases])


def tests_in(path: str, relative: str) -> Loaded:
    """The file's suite, as `load_tests` has made it."""
    if not path.endswith(".py"):
        name = f"{relative}::{os.path.basename(path)}"
        with open(path, encoding="utf-8") as file:
            case = _case(functools.partial(run_examples, file.read(), {}, name), name, path)
        return Loaded(unittest.TestSuite([case.item]), [case])
    module = _import_file(path)
    suite = unittest.defaultTestLoader.loadTestsFromModule(module, pattern="test*.py")
    cases = [case_of(test, path, relative) for test in flatten(suite)]
    functions: list[Case] = []
    if "load_tests" not in vars(module):
        functions += _functions(module, path, relative)
    whole = unittest.TestSuite([suite, *(case.item for case in functions)])
    return Loaded(whole, cases + functions)


def docstring_tests(target: FunctionPlace, relative: str) -> Loaded:
    """The examples in the function's own docstring, named as pytest would name them."""
    examples = OwnExamples(target)
    case = _case(examples.run, f"{relative}::{examples.name}", target["path"])
    case.line = target["line"]
    case.examples = examples
    return Loaded(unittest.TestSuite([case.item]), [case])


def _functions(module: ModuleType, path: str, relative: str) -> Iterator[Case]:
    for name, value in vars(module).items():
        if name.startswith("test") and inspect.isfunction(value):
            needs_more = inspect.signature(value).parameters or inspect.iscoroutinefunction(value)
            yield _case(_needs_pytest if needs_more else value, f"{relative}::{name}", path)
        elif name.startswith("Test") and _is_a_plain_class(value):
            for method in (each for each in dir(value) if each.startswith("test")):
                yield _case(_needs_pytest, f"{relative}::{name}::{method}", path)


def _is_a_plain_class(value: object) -> bool:
    return inspect.isclass(value) and not issubclass(value, unittest.TestCase)


def _import_file(path: str) -> ModuleType:
    folder = os.path.dirname(path)
    parts = [os.path.basename(path).removesuffix(".py")]
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    sys.path.insert(0, folder)  # As `unittest discover` does.
    name = ".".join(parts).removesuffix(".__init__")
    if len(parts) == 1:
        sys.modules.pop(name, None)  # Two folders may each hold a test_util.py.
    return importlib.import_module(name)


def _needs_pytest() -> None:
    raise ModuleNotFoundError("This test needs pytest, which is not installed.")


def _case(function: Callable[[], Any], name: str, path: str) -> Case:
    test = unittest.FunctionTestCase(function)
    vars(test)["id"] = lambda: name
    return named(test, function, name, path)
