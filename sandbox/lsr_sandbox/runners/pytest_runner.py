"""Collects with the user's pytest and configuration, then hands the tests to the session."""

from __future__ import annotations

import functools
import os
import tempfile
from collections.abc import Generator
from typing import Any

import pytest

from lsr_sandbox.inject.watch import Flag, watch
from lsr_sandbox.messages import Collect, Config
from lsr_sandbox.places import is_in_workspace
from lsr_sandbox.runners.cases import (
    NO_RESULT,
    Case,
    CaseEnding,
    CollectionListener,
    Comparison,
    state_used_by,
)
from lsr_sandbox.runners.pytest_files import FileChooser
from lsr_sandbox.runners.pytest_items import comparison, line_of, path_of, real_ending, unwrapped
from lsr_sandbox.runners.selection import pytest_arguments

# Options of pytest and its plugins that would fork, prompt, shuffle or write in the workspace.
_NEUTRAL: dict[str, object] = {
    **dict.fromkeys("xmlpath htmlpath report_log log_file debug cov_fail_under".split(), None),
    **dict.fromkeys("usepdb trace looponfail forked collectonly testmon".split(), False),
    **dict.fromkeys("lf failedfirst stepwise".split(), False),
    "randomly_reorganize": False,
    "random_order_enabled": False,
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "reruns": 0,
    "cov_source": [],
}
_PROGRESS_HOOKS = (
    "pytest_runtest_logstart",
    "pytest_runtest_logreport",
    "pytest_runtest_logfinish",
)


def run(listener: CollectionListener, config: Config, collect: Collect) -> None:
    """Returns, or raises, only if pytest stops before it has collected."""
    options = [
        *config["pytest_options"],
        "--capture=no",
        "--tb=no",
        "--maxfail=0",
        "--continue-on-collection-errors",
        f"--basetemp={config['scratch']}/tmp/pytest",
    ]
    tempfile.gettempdir()  # Capturing output would set `tempfile.tempdir`, and tests rely on it.
    # Any other BaseException leaves a fixture broken for the tests that follow.
    watch.runner_bases = pytest.fail.Exception.__bases__
    plugin = _Plugin(listener, config)
    arguments = pytest_arguments(collect, config["root"])
    pytest.main([*options, *arguments], plugins=[plugin, FileChooser(collect, config["root"])])
    if plugin.startup_error:
        raise plugin.startup_error


class _Plugin:
    def __init__(self, listener: CollectionListener, config: Config) -> None:
        self._listener = listener
        self._config = config
        self.startup_error: BaseException | None = None
        self._ending: CaseEnding | None = None
        self._compared: Comparison | None = None
        self._rootdir = config["root"]  # pytest's own, once it is known.
        # Shared fixtures whose set-up has called the function.
        self._calling: set[Any] = set()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: Any, args: list[str]
    ) -> Generator[None, Any, None]:
        options = early_config.known_args_namespace
        _neutralise(options)
        if hasattr(options, "no_cov"):
            args.append("--no-cov")
        if hasattr(options, "cacheclear"):
            args += ["-o", f"cache_dir={self._config['scratch']}/tmp/cache"]
        outcome = yield
        if outcome.excinfo:
            _, error, _ = outcome.excinfo
            self.startup_error = unwrapped(error)

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        self._rootdir = str(config.rootdir)
        _neutralise(config.option)
        if hasattr(config.option, "log_file"):
            config.option.log_file = os.devnull

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.startup_error = excinfo.value

    def pytest_collectstart(self, collector: Any) -> None:
        self._listener.importing(path_of(collector))

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            self._listener.import_failed(path_of(node), unwrapped(call.excinfo.value))

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            path = os.path.join(self._rootdir, report.nodeid)
            *_, reason = report.longrepr
            self._listener.file_skipped(os.path.normpath(path), str(reason))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        _silence_progress(session.config)
        self._listener.serve([self._case(item) for item in session.items])

    def _case(self, item: Any) -> Case:
        path = path_of(item)
        fixtures = _fixtures_of(item)
        shares = state_used_by(getattr(item, "function", None), getattr(item, "cls", None))
        shares |= {name for name in fixtures if _is_shared(fixtures[name], self._config["root"])}
        # pytest's ids count from its own root, which may lie above the workspace.
        _, _, inside = item.nodeid.partition("::")
        node_id = f"{self._listener.relative(path)}::{inside}" if inside else item.nodeid
        key = node_id.removesuffix(item.name) + (getattr(item, "originalname", None) or item.name)
        run_item = functools.partial(self._run_item, item, list(fixtures.values()))
        return Case(node_id, key, path, line_of(item), run_item, item, shares)

    def _run_item(self, item: Any, fixtures: list[Any], following: Case | None) -> CaseEnding:
        self._ending = None
        self._compared = None
        item.repr_failure = _no_traceback
        item._repr_failure_py = _no_traceback
        next_item = following.item if following else None
        if not isinstance(next_item, pytest.Item):
            next_item = None
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
        if not self._calling.isdisjoint(fixtures):
            watch.set(Flag.CALLED)
        return self._ending or NO_RESULT

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        was_called = watch.has(Flag.CALLED)
        watch.set(Flag.CALLED, to=False)
        self._listener.setting_up(has_begun=True)
        yield
        self._listener.setting_up(has_begun=False)
        if watch.has(Flag.CALLED):
            self._calling.add(fixturedef)
        elif was_called:
            watch.set(Flag.CALLED)

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        self._compared = comparison(op, left, right)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        raised = call.excinfo
        report = (yield).get_result()
        # Any phase or subtest fails it.
        if not (self._ending and self._ending.outcome == "failed"):
            self._ending = real_ending(item, call, raised, report, self._compared) or self._ending


def _silence_progress(config: Any) -> None:
    """Progress output and tracebacks are most of a small test's cost, and nobody reads them."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    for name in _PROGRESS_HOOKS:
        for implementation in getattr(config.hook, name).get_hookimpls():
            if implementation.plugin is reporter:
                implementation.function = lambda *_: None


def _no_traceback(*_: object, **__: object) -> str:
    return "failed"


def _fixtures_of(item: Any) -> dict[str, Any]:
    """Of each name's definitions, the last overrides the others."""
    by_name = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    return {name: definitions[-1] for name, definitions in by_name.items() if definitions}


def _is_shared(fixture: Any, root: str) -> bool:
    """Automatic fixtures and those of plugins serve every test alike, and tie no two together."""
    if fixture.scope == "function" or getattr(fixture, "_autouse", False):
        return False
    path = getattr(getattr(fixture.func, "__code__", None), "co_filename", "")
    return is_in_workspace(path, root)


def _neutralise(options: Any) -> None:
    for name, value in _NEUTRAL.items():
        if hasattr(options, name):
            setattr(options, name, value)
