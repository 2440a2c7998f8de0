"""Collects with the user's pytest and configuration, then hands the tests to the session."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest

from lsr_sandbox.candidate import watch
from lsr_sandbox.cases import Case, Ending, Listener
from lsr_sandbox.messages import Config

# Options of pytest and its plugins that would fork, prompt, shuffle or write in the workspace.
_NEUTRAL: dict[str, object] = {
    **dict.fromkeys(["xmlpath", "htmlpath", "report_log", "log_file", "debug", "cov_fail_under"]),
    **dict.fromkeys(["usepdb", "trace", "looponfail", "forked", "collectonly"], False),
    **dict.fromkeys(["randomly_reorganize", "random_order_enabled", "testmon"], False),
    **{"numprocesses": 0, "dist": "no", "tx": [], "reruns": 0, "cov_source": []},
}


def run(listener: Listener, config: Config, ini: str, files: list[str]) -> None:
    """Returns, or raises, only if pytest stops before it has collected."""
    root, scratch = config["root"], config["scratch"]
    if not ini:  # Without one, pytest would search the folders above the workspace.
        ini = os.path.join(scratch, "pytest.ini")
        with open(ini, "w") as file:
            file.write("[pytest]\n")
    options = [
        *("-c", ini, f"--rootdir={root}", f"--confcutdir={root}", "--capture=no", "--tb=no"),
        *("--maxfail=0", "--continue-on-collection-errors", f"--basetemp={scratch}/tmp/pytest"),
    ]
    # Any other BaseException leaves a fixture broken for the tests that follow.
    watch.runner_bases = pytest.fail.Exception.__bases__
    plugin = _Plugin(listener, config)
    pytest.main([*options, *files], plugins=[plugin])
    if plugin.startup_error:
        raise plugin.startup_error


class _Plugin:
    def __init__(self, listener: Listener, config: Config) -> None:
        self._listener, self._config = listener, config
        self.startup_error: BaseException | None = None
        self._ending: Ending | None = None
        self._compared: tuple[Any, Any] | None = None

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
            self.startup_error = _cause(outcome.excinfo[1])

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        _neutralise(config.option)
        if hasattr(config.option, "log_file"):
            config.option.log_file = os.devnull

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.startup_error = excinfo.value

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.File):
            self._listener.importing(_path(collector))

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            self._listener.import_failed(_path(node), _cause(call.excinfo.value))

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            path = os.path.join(self._config["root"], report.nodeid)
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
            self._ending, self._compared = None, None
            item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"
            item.config.hook.pytest_runtest_protocol(
                item=item, nextitem=following and following.item
            )
            return self._ending or Ending("failed", message="The test reported no result.")

        name = getattr(item, "originalname", None) or item.name
        key = item.nodeid[: len(item.nodeid) - len(item.name)] + name
        return Case(item.nodeid, key, _path(item), (item.location[1] or 0) + 1, run_item, item)

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        self._compared = (left, right) if op in ("==", "is") else None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        error = call.excinfo.value if call.excinfo else None
        if self._ending and self._ending.outcome == "failed":
            return  # One failed phase or subtest fails the test.
        if (
            hasattr(report, "wasxfail")
            or str(report.longrepr).startswith("[XPASS(strict)]")
            or (report.failed and "Unexpected success" in str(error))
        ):
            self._ending = Ending("skipped", error, "Marked as expected to fail.")
        elif report.failed:
            missing = getattr(error, "argname", "") if isinstance(error, LookupError) else ""
            message = f"fixture {missing!r} not found" if missing else ""
            self._ending = Ending("failed", error, message, self._compared)
        elif report.skipped:
            self._ending = Ending("skipped", error, str(error or "Skipped."))
        elif call.when == "call":
            self._ending = Ending("passed")


def _neutralise(options: Any) -> None:
    for name, value in _NEUTRAL.items():
        if hasattr(options, name):
            setattr(options, name, value)


def _path(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def _cause(error: BaseException) -> BaseException:
    wraps = type(error).__name__ in ("CollectError", "ConftestImportFailure")
    return error.__cause__ if wraps and error.__cause__ else error
