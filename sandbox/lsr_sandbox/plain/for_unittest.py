"""Listens to unittest's runner, which Django's `manage.py test` uses too."""

from __future__ import annotations

import atexit
import functools
import re
import sys
import unittest
from collections.abc import Callable
from typing import Any

from lsr_sandbox.observe.endings import cause_of, load_failure
from lsr_sandbox.plain import notes, start
from lsr_sandbox.runners import selection, unittest_runner
from lsr_sandbox.runners.cases import Case, CaseEnding
from lsr_sandbox.runners.unittest_cases import ENDINGS, case_of, file_of, flatten, is_load_failure
from lsr_sandbox.runners.unittest_runner import Loaded
from lsr_sandbox.unpatched import os

_COLLECT = start.request["collect"]
# By the id of each test object: those that unittest would not name as pytest does.
_named: dict[int, Case] = {}


def main() -> None:
    """For a project without pytest, and for `load_tests`, which pytest passes over."""
    sys.path[0] = start.config["root"]  # As under `python -m unittest`.
    suite = unittest.TestSuite()
    for path in _COLLECT["files"]:
        notes.importing(path)
        _add_to(suite, path, functools.partial(unittest_runner.tests_in, path))
    if _COLLECT["docstring"]:
        target = _COLLECT["target"]
        _add_to(suite, target["path"], functools.partial(unittest_runner.docstring_tests, target))
    result = unittest.TextTestRunner().run(suite)
    sys.exit(0 if result.wasSuccessful() else 1)


def _add_to(suite: unittest.TestSuite, path: str, load: Callable[[str], Loaded]) -> None:
    """`load` takes the path as it is spelled in an id."""
    name = notes.relative(path)
    try:
        loaded = load(name)
    except unittest.SkipTest as reason:
        _tell_ending(Case(name, name, path, line=1), CaseEnding("skipped", reason, str(reason)))
    except BaseException as error:  # noqa: BLE001 - an import may raise anything
        notes.import_failed(load_failure(path, error))
    else:
        _named.update({id(case.item): case for case in loaded.cases})
        suite.addTest(loaded.suite)


def listen() -> None:
    listener = _UnittestListener()
    run = unittest.TextTestRunner.run

    def run_and_listen(runner: Any, suite: Any) -> Any:
        if not listener.has_begun:
            runner.failfast = False  # An unrelated failure must not hide the tests after it.
        return run(runner, listener.narrowed(suite))

    unittest.TextTestRunner.run = run_and_listen  # type: ignore[method-assign, assignment]
    for name in ("startTest", *ENDINGS):
        setattr(unittest.TestResult, name, _heard(name, listener))
    atexit.register(notes.inputs_read)


def _heard(name: str, listener: _UnittestListener) -> Callable[..., None]:
    method = getattr(unittest.TestResult, name)

    def call_and_listen(result: unittest.TestResult, test: Any, *details: Any) -> None:
        listener.hear(name, result, test, details)
        method(result, test, *details)

    return call_and_listen


class _UnittestListener:
    def __init__(self) -> None:
        self._cases: dict[str, Case] | None = None
        self._result: unittest.TestResult | None = None

    @property
    def has_begun(self) -> bool:
        return self._cases is not None

    def narrowed(self, suite: Any) -> Any:
        """Only the first suite is the command's. Tests may run suites of their own."""
        if self.has_begun:
            return suite
        tests = list(flatten(suite))
        cases = [_case(test) for test in tests]
        if not _COLLECT["whole"] and start.request["runner"] == "django":
            cases = [case for case in cases if os.path.realpath(case.path) in _COLLECT["files"]]
        cases = selection.wanted(cases, _COLLECT)
        self._cases = {case.item.id(): case for case in cases}
        notes.collected([case for case in cases if not is_load_failure(case.item)])
        if len(cases) == len(tests):
            return suite
        return unittest.TestSuite(case.item for case in cases)

    def hear(self, name: str, result: unittest.TestResult, test: Any, details: Any) -> None:
        if self._result is None:
            self._result = result
        if result is not self._result:
            return
        if name == "startTest":
            case = _case(test)
            notes.case_began(case)
            notes.case_is_set_up(case)
        elif ending := ENDINGS[name](*details):
            for case in self._concerned(test):
                _tell_ending(case, ending, is_red=name == "addUnexpectedSuccess")

    def _concerned(self, test: Any) -> list[Case]:
        """A class or a module that cannot be set up is reported once, for all its tests."""
        if isinstance(test, unittest.TestCase):
            return [_case(getattr(test, "test_case", test))]
        # Its id is like "setUpClass (module.Class)".
        owner = re.sub(r".*\((.*)\)", r"\1.", test.id())
        return [case for name, case in (self._cases or {}).items() if name.startswith(owner)]


def _case(test: unittest.TestCase) -> Case:
    known = _named.get(id(test))
    if known and known.item is test:
        return known
    path = file_of(test)
    return case_of(test, path, notes.relative(path))


def _tell_ending(case: Case, ending: CaseEnding, *, is_red: bool = False) -> None:
    if is_load_failure(case.item) and ending.error:
        # unittest keeps only the text of an import's error.
        _, _, message = str(ending.error).strip().rpartition("\n")
        notes.import_failed({"path": case.path, "message": message, **cause_of(None)})
        return
    result = notes.described(case, ending)
    result["is_red"] = is_red or (ending.outcome == "failed" and ending.xfail is None)
    notes.case_ended(case, result)
