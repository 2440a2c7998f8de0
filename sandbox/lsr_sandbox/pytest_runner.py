"""Collects with the user's pytest and configuration, then hands the tests to the session."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Generator
from typing import Any

import pytest

from lsr_sandbox.cases import Case, Ending, Listener, state_used_by
from lsr_sandbox.messages import Collect, Config
from lsr_sandbox.pytest_files import FileChooser
from lsr_sandbox.pytest_items import cause, path_of, real_ending
from lsr_sandbox.selection import spelled
from lsr_sandbox.watch import Flag, watch

# Options of pytest and its plugins that would fork, prompt, shuffle or write in the workspace.
_NEUTRAL: dict[str, object] = {
    **dict.fromkeys(["xmlpath", "htmlpath", "report_log", "log_file", "debug", "cov_fail_under"]),
    **dict.fromkeys(["usepdb", "trace", "looponfail", "forked", "collectonly"], False),
    **dict.fromkeys(
        ["lf", "failedfirst", "stepwise", "randomly_reorganize", "random_order_enabled", "testmon"],
        False,
    ),
    **{"numprocesses": 0, "dist": "no", "tx": [], "reruns": 0, "cov_source": []},
}


def run(listener: Listener, config: Config, collect: Collect) -> None:
    """Returns, or raises, only if pytest stops before it has collected."""
    options = [
        *(*config["pytest_options"], "--capture=no", "--tb=no", "--maxfail=0"),
        *("--continue-on-collection-errors", f"--basetemp={config['scratch']}/tmp/pytest"),
    ]
    tempfile.gettempdir()  # Capturing output would set `tempfile.tempdir`, and tests rely on it.
    # Any other BaseException leaves a fixture broken for the tests that follow.
    watch.runner_bases = pytest.fail.Exception.__bases__
    plugin = _Plugin(listener, config)
    arguments = dict.fromkeys(spelled(each, config["root"]) for each in collect["arguments"])
    pytest.main([*options, *arguments], plugins=[plugin, FileChooser(collect, config["root"])])
    if plugin.startup_error:
        raise plugin.startup_error


class _Plugin:
    def __init__(self, listener: Listener, config: Config) -> None:
        self._listener = listener
        self._config = config
        self.startup_error: BaseException | None = None
        self._ending: Ending | None = None
        self._compared: tuple[Any, Any] | None = None
        self._root = config["root"]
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
            self.startup_error = cause(outcome.excinfo[1])

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        self._root = str(config.rootdir)
        _neutralise(config.option)
        if hasattr(config.option, "log_file"):
            config.option.log_file = os.devnull

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.startup_error = excinfo.value

    def pytest_collectstart(self, collector: Any) -> None:
        self._listener.importing(path_of(collector))

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            self._listener.import_failed(path_of(node), cause(call.excinfo.value))

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            path = os.path.join(self._root, report.nodeid)
            self._listener.file_skipped(os.path.normpath(path), str(report.longrepr[-1]))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        # Progress output and tracebacks are most of a small test's cost, and nobody reads them.
        reporter = session.config.pluginmanager.get_plugin("terminalreporter")
        for name in (
            "pytest_runtest_logstart",
            "pytest_runtest_logreport",
            "pytest_runtest_logfinish",
        ):
            for implementation in getattr(session.config.hook, name).get_hookimpls():
                if implementation.plugin is reporter:
                    implementation.function = lambda *_: None
        self._listener.serve([self._case(item) for item in session.items])

    def _case(self, item: Any) -> Case:
        def run_item(following: Case | None) -> Ending:
            self._ending = None
            self._compared = None
            item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"
            is_pytests = following is not None and isinstance(following.item, pytest.Item)
            next_item = following.item if following and is_pytests else None
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            if any(definition in self._calling for definition in fixtures.values()):
                watch.set(Flag.CALLED)
            return self._ending or Ending("failed", message="The test reported no result.")

        path = path_of(item)
        definitions = getattr(item, "_fixtureinfo", None)
        fixtures = {n: d[-1] for n, d in getattr(definitions, "name2fixturedefs", {}).items() if d}
        # Automatic fixtures and those of plugins serve every test alike, and tie no two together.
        shares = state_used_by(getattr(item, "function", None), getattr(item, "cls", None)) | {
            name
            for name, each in fixtures.items()
            if each.scope != "function" and _is_asked_for(each, self._config["root"])
        }
        # pytest's ids count from its own root, which may lie above the workspace.
        inside = item.nodeid.partition("::")[2]
        node_id = f"{self._listener.relative(path)}::{inside}" if inside else item.nodeid
        key = node_id.removesuffix(item.name) + (getattr(item, "originalname", None) or item.name)
        return Case(node_id, key, path, (item.location[1] or 0) + 1, run_item, item, shares)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        was_called = watch.has(Flag.CALLED)
        watch.set(Flag.CALLED, False)
        self._listener.setting_up(has_begun=True)
        yield
        self._listener.setting_up(has_begun=False)
        if watch.has(Flag.CALLED):
            self._calling.add(fixturedef)
        elif was_called:
            watch.set(Flag.CALLED)

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        self._compared = (left, right) if op in ("==", "is") else None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        raised = call.excinfo
        report = (yield).get_result()
        # Any phase or subtest fails it.
        if not (self._ending and self._ending.outcome == "failed"):
            self._ending = real_ending(item, call, raised, report, self._compared) or self._ending


def _is_asked_for(fixture: Any, root: str) -> bool:
    path = getattr(getattr(fixture.func, "__code__", None), "co_filename", "")
    is_own = path.startswith(root) and "site-packages" not in path
    return is_own and not getattr(fixture, "_autouse", False)


def _neutralise(options: Any) -> None:
    for name, value in _NEUTRAL.items():
        if hasattr(options, name):
            setattr(options, name, value)
