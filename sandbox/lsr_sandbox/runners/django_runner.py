"""Runs the project's `manage.py test` up to its tests: settings, discovery and test databases."""

from __future__ import annotations

import importlib
import os
import runpy
import sys
import unittest
from typing import Any

from lsr_sandbox.messages import Collect
from lsr_sandbox.runners.cases import Case, CollectionListener
from lsr_sandbox.runners.unittest_cases import (
    OneByOne,
    case_of,
    file_of,
    flatten,
    is_load_failure,
    module_of,
)


def run(listener: CollectionListener, collect: Collect) -> None:
    """Returns, or raises, only if Django stops before it has tests to run."""

    def run_suite(_runner: Any, suite: unittest.TestSuite, **_: Any) -> None:
        cases = _cases(listener, list(flatten(suite)), collect)
        # A forked candidate gets its own copy of a database only if that is in memory.
        databases = importlib.import_module("django.db").connections.all()
        in_use = [each for each in databases if each.connection is not None]
        can_fork = all(each.vendor == "sqlite" and each.is_in_memory_db() for each in in_use)
        listener.serve(cases, can_fork=can_fork)

    script = collect["manage"]
    os.chdir(os.path.dirname(script))
    sys.path.insert(0, os.path.dirname(script))
    sys.argv[:] = [script, "test", "--noinput"]
    listener.importing(script)
    # Once the settings are known, since the runner's module reads them as it is imported.
    management: Any = importlib.import_module("django.core.management")
    fetch_command = management.ManagementUtility.fetch_command

    def fetch_with_hook(utility: Any, name: str) -> Any:
        module: Any = importlib.import_module("django.test.runner")
        module.DiscoverRunner.run_suite = run_suite
        # For a project's runner that does not call Django's.
        unittest.TextTestRunner.run = run_suite  # type: ignore[method-assign, assignment]
        return fetch_command(utility, name)

    management.ManagementUtility.fetch_command = fetch_with_hook
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit:
        return


def _cases(
    listener: CollectionListener, tests: list[unittest.TestCase], collect: Collect
) -> list[Case]:
    one_by_one = OneByOne()
    cases = []
    wanted = {os.path.realpath(path) for path in collect["files"]}
    for test in tests:
        path = file_of(test)
        if not (collect["whole"] or os.path.realpath(path) in wanted):
            continue
        if is_load_failure(test):
            _load_again(listener, module_of(test), path)
        else:
            cases.append(one_by_one.runnable(case_of(test, path, listener.relative(path))))
    return cases


def _load_again(listener: CollectionListener, module: str, path: str) -> None:
    """unittest keeps only the text of an import's error."""
    try:
        importlib.import_module(module)
        raise ImportError("unittest could not load its tests")
    except unittest.SkipTest as reason:
        listener.file_skipped(path, str(reason))
    except BaseException as error:  # noqa: BLE001 - an import may raise anything
        listener.import_failed(path, error)
