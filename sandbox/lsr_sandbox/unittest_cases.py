"""unittest's tests: their names, their endings, and running them one at a time."""

from __future__ import annotations

import doctest
import os
import sys
import unittest
from collections.abc import Callable, Iterator
from typing import Any

from lsr_sandbox.cases import Case, Ending, state_used_by
from lsr_sandbox.watch import Flag, watch

_NO_RESULT = Ending("failed", message="The test reported no result.")
# For each method of a result, the ending that its arguments tell of.
ENDINGS: dict[str, Callable[..., Ending | None]] = {
    "addSuccess": lambda: Ending("passed"),
    "addError": lambda error: Ending("failed", error[1]),
    "addFailure": lambda error: Ending("failed", error[1]),
    "addSubTest": lambda _, error: Ending("failed", error[1]) if error else None,
    "addSkip": lambda reason: Ending("skipped", sys.exc_info()[1], reason),
    "addExpectedFailure": lambda error: Ending("failed", error[1], xfail=""),
    "addUnexpectedSuccess": lambda: Ending("passed", xfail=""),
}


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in getattr(suite, "subsuites", suite):  # Django's parallel suite has those.
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def is_stand_in(test: object) -> bool:
    """For a file that did not load."""
    return type(test).__module__ == "unittest.loader"


def module_of(test: unittest.TestCase) -> str:
    if is_stand_in(test):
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
        self._result = _Result()

    def runnable(self, case: Case) -> Case:
        def run_test(following: Case | None) -> Ending:
            stays_up = following and type(following.item).__module__ == type(case.item).__module__
            ending = self._result.run(case.item, bool(stays_up))
            if not stays_up:
                self._result = _Result()
            return ending

        case.run = run_test
        return case


class _Result(unittest.TestResult):
    """Lasts for one module. unittest notes on it which class is set up."""

    def __init__(self) -> None:
        super().__init__()
        self._ending = self._before = _NO_RESULT
        self._has_started = False
        self._calling: set[type] = set()  # Classes whose set-up has called the function.
        for name, ending_of in ENDINGS.items():
            setattr(self, name, self._recording(ending_of))

    def run(self, test: unittest.TestCase, stays_up: bool) -> Ending:
        self._ending = _NO_RESULT
        self._has_started = False
        self._testRunEntered = stays_up  # A suite tears down only if it is the outermost.
        unittest.TestSuite([test]).run(self)
        if not self._has_started:
            self.startTest(test)
            # A failed set-up is reported once, and its other tests are passed over in silence.
            self._ending = self._before if self._ending is _NO_RESULT else self._ending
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

    def _recording(self, ending_of: Callable[..., Ending | None]) -> Callable[..., None]:
        def record(_test: Any, *details: Any) -> None:
            has_failed = self._ending.outcome == "failed" and self._ending.error
            if not has_failed:
                self._ending = ending_of(*details) or self._ending

        return record
