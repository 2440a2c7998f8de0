"""unittest's tests: their names, their endings, and running them one at a time."""

from __future__ import annotations

import doctest
import os
import sys
import unittest
from collections.abc import Callable, Iterator
from typing import Any

from lsr_sandbox.inject.watch import Flag, watch
from lsr_sandbox.runners.cases import NO_RESULT, Case, CaseEnding, state_used_by


def _failed(exc_info: Any, xfail: str | None = None) -> CaseEnding:
    _, error, _ = exc_info
    return CaseEnding("failed", error, xfail=xfail)


def _skipped(reason: str) -> CaseEnding:
    _, error, _ = sys.exc_info()
    return CaseEnding("skipped", error, reason)


# For each method of a result, the ending that its arguments tell of.
ENDINGS: dict[str, Callable[..., CaseEnding | None]] = {
    "addSuccess": lambda: CaseEnding("passed"),
    "addError": _failed,
    "addFailure": _failed,
    "addSubTest": lambda _, exc_info: _failed(exc_info) if exc_info else None,
    "addSkip": _skipped,
    "addExpectedFailure": lambda exc_info: _failed(exc_info, xfail=""),
    "addUnexpectedSuccess": lambda: CaseEnding("passed", xfail=""),
}


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in getattr(suite, "subsuites", suite):  # Django's parallel suite has those.
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def is_load_failure(test: object) -> bool:
    """Whether unittest has put it in place of a file that did not load."""
    return type(test).__module__ == "unittest.loader"


def module_of(test: unittest.TestCase) -> str:
    if is_load_failure(test):
        return test._testMethodName
    names = getattr(getattr(test, "_dt_test", None), "globs", {})
    return str(names.get("__name__", type(test).__module__))


def file_of(test: unittest.TestCase) -> str:
    module = module_of(test)
    if loaded := getattr(sys.modules.get(module), "__file__", None):
        return str(loaded)
    path = os.path.abspath(module.replace(".", os.sep))
    return path if os.path.isdir(path) else f"{path}.py"


def case_of(test: unittest.TestCase, path: str, relative: str) -> Case:
    """Named as pytest would name it."""
    if isinstance(test, doctest.DocTestCase):
        return named(test, None, f"{relative}::{test.id()}", path)
    name = f"{relative}::{type(test).__name__}::{test._testMethodName}"
    return named(test, getattr(test, test._testMethodName, None), name, path)


def named(test: unittest.TestCase, function: Any, name: str, path: str) -> Case:
    line = getattr(getattr(function, "__code__", None), "co_firstlineno", 1)
    return Case(name, name, path, line, item=test, shares=state_used_by(function, type(test)))


class OneByOne:
    """Classes and modules are set up once, as unittest's runner does it."""

    def __init__(self) -> None:
        self._result = _ModuleResult()

    def runnable(self, case: Case) -> Case:
        def run_test(following: Case | None) -> CaseEnding:
            module = type(case.item).__module__
            stays_up = following is not None and type(following.item).__module__ == module
            ending = self._result.run(case.item, stays_up=stays_up)
            if not stays_up:
                self._result = _ModuleResult()
            return ending

        case.run = run_test
        return case


class _ModuleResult(unittest.TestResult):
    """Lasts for one module. unittest notes on it which class is set up."""

    def __init__(self) -> None:
        super().__init__()
        self._ending = NO_RESULT
        self._before = NO_RESULT
        self._has_started = False
        self._calling: set[type] = set()  # Classes whose set-up has called the function.
        for name, ending_of in ENDINGS.items():
            setattr(self, name, self._recording(ending_of))

    def run(self, test: unittest.TestCase, *, stays_up: bool) -> CaseEnding:
        self._ending = NO_RESULT
        self._has_started = False
        self._testRunEntered = stays_up  # A suite tears down only if it is the outermost.
        unittest.TestSuite([test]).run(self)
        if not self._has_started:
            self.startTest(test)
            # A failed set-up is reported once, and its other tests are passed over in silence.
            if self._ending is NO_RESULT:
                self._ending = self._before
        if type(test) in self._calling:
            watch.set(Flag.CALLED)
        self._before = self._ending
        return self._ending

    def startTest(self, test: Any) -> None:
        self._has_started = True
        if watch.has(Flag.CALLED):
            self._calling.add(type(test))

    def stopTest(self, test: Any) -> None:
        pass

    def _recording(self, ending_of: Callable[..., CaseEnding | None]) -> Callable[..., None]:
        def record(_test: Any, *details: Any) -> None:
            has_failed = self._ending.outcome == "failed" and self._ending.error
            if not has_failed:
                self._ending = ending_of(*details) or self._ending

        return record
