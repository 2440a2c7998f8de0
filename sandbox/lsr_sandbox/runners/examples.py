"""Doctests that LSR runs by itself: a function's own examples, and text files without pytest."""

from __future__ import annotations

import ast
import doctest
import importlib.util
import os
import sys
import types
import unittest
from typing import Any

from lsr_sandbox.inject.watch import Flag, came_from_the_function, watch
from lsr_sandbox.messages import FunctionPlace
from lsr_sandbox.runners.cases import error_text


def import_target(target: FunctionPlace) -> Any:
    """The function's module, which no test need have put within reach."""
    name = os.path.basename(target["path"])
    for module in list(sys.modules.values()):  # The tests may know it by another name.
        file = vars(module).get("__file__") if type(module) is types.ModuleType else None
        if file and file.endswith(name) and os.path.realpath(file) == target["path"]:
            return module
    sys.path.append(target["import_root"])
    try:
        return importlib.import_module(target["module"])
    finally:
        sys.path.remove(target["import_root"])


def run_examples(text: str, names: dict[str, Any], name: str) -> None:
    """Raises the first failure."""
    test = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
    runner = doctest.DebugRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    if not runner.run(test).attempted:
        raise unittest.SkipTest("Skipped.")


class OwnExamples:
    """Those of the function's docstring. Each runs, whatever became of those before it."""

    def __init__(self, target: FunctionPlace) -> None:
        self._target = target
        self._module = import_target(target)
        self.name = f"{target['module']}.{target['qualname']}"
        self.held: list[int] = []  # The numbers of those that have given what they show.
        self.outcomes: list[tuple[doctest.Example, str]] = []  # What each did wrong, or "".

    def run(self) -> None:
        text = self._target["docstring"]
        names = vars(self._module)
        try:
            test = doctest.DocTestParser().get_doctest(text, names, self.name, self.name, 0)
        except ValueError as error:
            raise unittest.SkipTest(f"It cannot run as written: {error_text(error)}") from None
        runner = _ExampleRunner(self._target["doctest_options"])
        attempted = runner.run(test).attempted
        held = [example for example, failure in runner.outcomes if not failure]
        self.held = [number for number, each in enumerate(test.examples) if each in held]
        self.outcomes = runner.outcomes
        if runner.first_failure:
            # A call after the first failure must not make that one the body's.
            watch.set(Flag.CALLED, to=runner.was_called)
            if fault := _fault_of_the_example(runner.first_failure):
                raise unittest.SkipTest(f"It cannot run as written: {fault}")
            raise runner.first_failure
        if not attempted:
            raise unittest.SkipTest("Skipped.")


class _ExampleRunner(doctest.DocTestRunner):
    def __init__(self, options: list[str]) -> None:
        """`options` are the project's `doctest_optionflags`, some of which only pytest knows."""
        checker = None
        if set(options) - set(doctest.OPTIONFLAGS_BY_NAME) and importlib.util.find_spec("pytest"):
            of_pytest = importlib.import_module("_pytest.doctest")
            of_pytest._get_flag_lookup()  # It registers them.
            checker = of_pytest._get_checker()
        flags = 0
        for name in options:
            flags |= doctest.OPTIONFLAGS_BY_NAME.get(name, 0)
        super().__init__(checker, verbose=False, optionflags=flags & ~doctest.REPORTING_FLAGS)
        self.outcomes: list[tuple[doctest.Example, str]] = []
        self.first_failure: Exception | None = None
        self.was_called = False  # At the first failure.

    def _note(self, failure: Exception) -> None:
        if self.first_failure is None:
            self.first_failure = failure
            self.was_called = watch.has(Flag.CALLED)

    def report_success(self, out: Any, test: Any, example: Any, got: str) -> None:
        self.outcomes.append((example, ""))

    def report_failure(self, out: Any, test: Any, example: Any, got: str) -> None:
        if _differs_only_in_quotes(example.want, got):
            self.report_success(out, test, example, got)
            return
        self.outcomes.append((example, f"gave {got.strip() or None}"))
        self._note(doctest.DocTestFailure(test, example, got))

    def report_unexpected_exception(self, out: Any, test: Any, example: Any, exc_info: Any) -> None:
        self.outcomes.append((example, f"raised {error_text(exc_info[1])}"))
        self._note(doctest.UnexpectedException(test, example, exc_info))


def _differs_only_in_quotes(want: str, got: str) -> bool:
    """People write "a" where Python shows 'a'. A project's own run of doctests still decides."""
    try:
        return '"' in want and got == f"{ast.literal_eval(want)!r}\n"
    except (ValueError, TypeError, SyntaxError):
        return False


def _fault_of_the_example(error: BaseException) -> str:
    """Examples that a project never runs often lack an import, or leave the answer out."""
    if isinstance(error, doctest.DocTestFailure):
        lacks_answer = error.got and not error.example.want
        return f"`{error.example.source.strip()}` shows no answer." if lacks_answer else ""
    assert isinstance(error, doctest.UnexpectedException)
    _, raised, _ = error.exc_info
    is_own = isinstance(raised, (NameError, ImportError, SyntaxError))
    return error_text(raised) if is_own and not came_from_the_function(raised) else ""
