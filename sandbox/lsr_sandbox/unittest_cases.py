"""Runs unittest's tests one at a time, with classes and modules set up once, as its runner does."""

from __future__ import annotations

import doctest
import unittest
from collections.abc import Iterator
from typing import Any

from lsr_sandbox.cases import Case, Ending, state_used_by
from lsr_sandbox.watch import Flag, watch

_NO_RESULT = Ending("failed", message="The test reported no result.")


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


class UnittestCases:
    def __init__(self) -> None:
        self._result = _Result()

    def case(self, test: unittest.TestCase, path: str, relative: str) -> Case:
        """Named as pytest would name it."""
        if isinstance(test, doctest.DocTestCase):
            return self.named(test, None, f"{relative}::{test.id()}", path)
        name = f"{relative}::{type(test).__name__}::{test._testMethodName}"
        return self.named(test, getattr(test, test._testMethodName), name, path)

    def named(self, test: unittest.TestCase, function: Any, name: str, path: str) -> Case:
        def run_test(following: Case | None) -> Ending:
            stays_up = following and type(following.item).__module__ == type(test).__module__
            ending = self._result.run(test, bool(stays_up))
            if not stays_up:
                self._result = _Result()
            return ending

        line = getattr(getattr(function, "__code__", None), "co_firstlineno", 1)
        return Case(name, name, path, line, run_test, test, state_used_by(function, type(test)))


class _Result(unittest.TestResult):
    """Lasts for one module. unittest notes on it which class is set up."""

    def __init__(self) -> None:
        super().__init__()
        self._ending = self._before = _NO_RESULT
        self._has_started = False
        self._calling: set[type] = set()  # Classes whose set-up has called the function.

    def run(self, test: unittest.TestCase, stays_up: bool) -> Ending:
        self._ending, self._has_started = _NO_RESULT, False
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

    def _record(self, ending: Ending) -> None:
        if self._ending.error is None:
            self._ending = ending

    def addSuccess(self, test: Any) -> None:
        self._record(Ending("passed"))

    def addError(self, test: Any, err: Any) -> None:
        self._record(Ending("failed", err[1]))

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addSkip(self, test: Any, reason: str) -> None:
        self._record(Ending("skipped", message=reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self._record(Ending("failed", err[1], xfail=""))

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._record(Ending("passed", xfail=""))
