"""A program, and what the tests say about it."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from lsr.core.ids import FunctionLabel

Outcome = Literal["passed", "failed", "skipped", "timeout", "crashed"]
VerdictStatus = Literal["passed", "failed", "unconfirmed", "no-tests", "error"]
_WAITING = 0.5
# The most that a wrong value earns for being close, and that a failing test earns for its cases.
_CLOSE = 0.3
_MOST_CREDIT = 0.99
_MOST_NAMED = 10


def names_of(labels: Iterable[str]) -> str:
    """Functions that are given as `PATH::NAME`, for a sentence."""
    names = list(dict.fromkeys(FunctionLabel(label).name for label in labels))
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    return in_a_sentence(names)


def in_a_sentence(names: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = list(names) or [""]
    return f"{', '.join(others)} and {last}" if others else last


@dataclass(frozen=True)
class Program:
    """A function's statements, unindented, and the import lines that they need."""

    body: str
    imports: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    """One thing that a test asserts of the function, with the values that it had in a run."""

    # Such as `assert f(2) == 4`, or `f(-1) raises ValueError('negative')`.
    statement: str
    # Whether it can be read without the rest of its test.
    stands_alone: bool = True
    expects_an_error: bool = False
    # The function's latest call, with its real arguments.
    call: str = ""
    passed: bool = False
    # If it failed: such as "gave 3"; and how near that is to what was expected, from 0 to 1.
    outcome: str = ""
    closeness: float = 0.0

    @property
    def credit(self) -> float:
        return 1.0 if self.passed else _CLOSE * self.closeness


@dataclass(frozen=True)
class TestResult:
    __test__ = False  # Not a test class, whatever pytest makes of the name.

    id: str
    outcome: Outcome
    message: str = ""
    path: str = ""
    line: int = 0
    statement: str = ""
    expected: str = ""
    actual: str = ""
    # The exception's type, when it came out of the candidate and not out of an assertion.
    raised: str = ""
    # What the sandbox refused, if that is why the test failed.
    refusal: str = ""
    # The end of what it printed, if it failed.
    output: str = ""
    # Where in the body its exception arose, from 1; or 0.
    body_line: int = 0
    # Unwritten functions, as `PATH::NAME`. It fails if the body calls them, else it is skipped.
    waits_for: tuple[str, ...] = ()
    is_xfail: bool = False
    # Those of a failing test, if a search has looked into it.
    cases: tuple[Case, ...] = ()

    def as_a_case(self, call: str = "") -> Case:
        """From no more than how it failed."""
        outcome = f"raised {self.message}" if self.raised else f"failed: {self.message}"
        is_an_example = self.message.startswith(f"{self.statement} gave ") or not self.actual
        if self.expected and is_an_example:  # Of a docstring.
            outcome = f"gave {self.actual}" if self.actual else outcome
            return Case(f">>> {self.statement}\n{self.expected}", outcome=outcome)
        if self.actual:
            outcome = f"gave {self.actual} in place of {self.expected}"
        return Case(self.statement, stands_alone=False, call=call, outcome=outcome)

    @property
    def credit(self) -> float:
        """What a failing test adds to a reward, where a passing one adds 1."""
        if self.waits_for:
            return _WAITING
        earned = sum(case.credit for case in self.cases)
        return min(_MOST_CREDIT, earned / len(self.cases)) if self.cases else 0.0


@dataclass(frozen=True)
class NotRun:
    """A test or a test file that may bear on the function, and gave no verdict."""

    id: str
    reason: str


@dataclass(frozen=True)
class Verdict:
    tests: tuple[TestResult, ...] = ()
    # Why the program fails whatever the tests report: it was never called, for one.
    objection: str = ""
    # How many of the passed tests pass with any body.
    indifferent: int = 0
    # Set when all that went wrong is that a test missed a shortened deadline.
    provisional: bool = False
    not_run: tuple[NotRun, ...] = ()
    # Those of `not_run` that block a pass. The others are skipped, or wait for a stub.
    gaps: tuple[NotRun, ...] = ()
    # How many tests of the project fail for reasons of their own.
    unrelated: int = 0
    # Environment variables that a passing suite asked for, and the sandbox hid.
    hidden_variables: tuple[str, ...] = ()
    # No test fails because of the body, but the project's own command has not agreed: it has yet
    # to run, or has left `gaps`.
    unconfirmed: bool = False
    # It stopped at a failure that settled its rank, and the remaining tests count as failed.
    is_partial: bool = False
    # It fails, and ends before it has given a result.
    is_fragment: bool = False

    @property
    def passed(self) -> int:
        return len([test for test in self.tests if test.outcome == "passed"])

    @property
    def total(self) -> int:
        return len([test for test in self.tests if test.outcome != "skipped"])

    @property
    def failures(self) -> list[TestResult]:
        return [test for test in self.tests if test.outcome not in ("passed", "skipped")]

    @property
    def has_a_timeout(self) -> bool:
        return any(test.outcome == "timeout" for test in self.tests)

    @property
    def failing_cases(self) -> list[Case]:
        cases = (case for test in self.failures for case in test.cases or [test.as_a_case()])
        return [case for case in cases if not case.passed]

    @functools.cached_property
    def way_of_failing(self) -> int:
        """Equal for two bodies that the tests cannot tell apart."""
        return hash((self.objection, *self.failing_cases))

    @property
    def share(self) -> float:
        return 0.0 if self.objection or not self.total else self.passed / self.total

    @property
    def is_pass(self) -> bool:
        return self.share == 1 and not self.unconfirmed

    @property
    def waits_for(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label for test in self.tests for label in test.waits_for))

    @property
    def only_waits(self) -> bool:
        """No test speaks against it, and it cannot pass until other functions are written."""
        is_blameless = not self.objection and all(test.waits_for for test in self.failures)
        return is_blameless and bool(self.waits_for) and self.share < 1

    @functools.cached_property
    def reward(self) -> float:
        """The share passed, with credit for the failures, and without what any body passes."""
        if self.share == 1 or self.objection or not self.total:
            return _WAITING if self.only_waits else self.share
        credit = sum(test.credit for test in self.failures)
        return (self.passed + credit - self.indifferent) / (self.total - self.indifferent)

    @property
    def status(self) -> VerdictStatus:
        if self.is_pass:
            return "passed"
        if self.unconfirmed:
            return "unconfirmed"
        return "failed" if self.total or self.objection or self.waits_for else "no-tests"

    @property
    def confinement(self) -> str:
        """The message of a failure that the sandbox caused, or ""."""
        return next((test.message for test in self.failures if test.refusal), "")

    def summary(self) -> str:
        """Words that follow the function's name, such as "passes 5 tests"."""
        if self.objection:
            return f"fails: {self.objection.rstrip('.')}"
        if self.only_waits:
            so_far = f"passes {self.passed} of {self.total} tests and " if self.passed else ""
            return f"{so_far}waits for {names_of(self.waits_for)}"
        if not self.total and self.gaps:
            return "is not confirmed"
        if not self.total:
            return "has no tests that give a verdict"
        tests = f"{self.total} test{'' if self.total == 1 else 's'}"
        if self.share < 1:
            tests = f"{'at least ' if self.is_partial else ''}{self.passed} of {tests}"
        if self.is_fragment:
            return f"is only a fragment, and passes {tests}"
        if self.gaps:
            return f"passes {tests}, but is not confirmed"
        if self.unconfirmed:
            return f"passes {tests} so far, not confirmed"
        return f"passes {tests}" + (f", {len(self.not_run)} not run" if self.not_run else "")

    def qualifications(self) -> str:
        """Sentences, each after a space, on what the summary leaves open."""
        text = ""
        if listed := self.gaps or self.not_run:
            first = listed[0]
            more = len(listed) - 1
            others = f", and {more} more" if more else ""
            heading = "No verdict from" if self.gaps else "Not run:"
            text += f" {heading} {first.id} ({first.reason.rstrip('.')}){others}."
        if self.has_a_timeout:
            text += " A test ran out of time; if it is only slow, raise `test_timeout`."
        if self.is_pass and (marked := [t.id for t in self.tests if t.is_xfail]):
            others = f" and {len(marked) - 1} more" if len(marked) > 1 else ""
            text += f" Remove the xfail mark from {marked[0]}{others}."
        if self.unrelated:
            others = "test fails" if self.unrelated == 1 else "tests fail"
            text += f" {self.unrelated} other {others} with or without this body."
        if self.hidden_variables and not self.gaps:
            names = ", ".join(self.hidden_variables[:5])
            text += f" The tests ran without {names}, which they asked for; see `allow_env`."
        return text


@dataclass(frozen=True)
class Attempt:
    program: Program
    verdict: Verdict
