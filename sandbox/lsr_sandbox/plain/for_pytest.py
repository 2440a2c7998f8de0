"""A pytest plugin that listens, and narrows the run where it is asked to. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from lsr_sandbox.confine import throwaway
from lsr_sandbox.inject.watch import Flag, watch
from lsr_sandbox.messages import CaseRecord, Failure
from lsr_sandbox.observe.endings import load_failure
from lsr_sandbox.plain import notes, start
from lsr_sandbox.runners import selection
from lsr_sandbox.runners.cases import Case, Comparison
from lsr_sandbox.runners.pytest_files import FileChooser
from lsr_sandbox.runners.pytest_items import comparison, line_of, path_of, real_ending, unwrapped
from lsr_sandbox.unpatched import os

_COLLECT = start.request["collect"]
_SCRATCH = os.path.join(start.config["scratch"], "tmp")
_IS_NARROWED = bool(_COLLECT["exclude"]) or _COLLECT["keys"] is not None or not _COLLECT["whole"]
_REPORT_FILES = ("xmlpath", "htmlpath", "report_log", "log_file")
_LONGEST_OUTPUT = 2000


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Generator[None, Any, None]:
    options = early_config.known_args_namespace
    if hasattr(options, "cacheclear"):  # What failed last time must not choose the tests.
        args += ["-o", f"cache_dir={_SCRATCH}/cache"]
    if hasattr(options, "cov_source") and _IS_NARROWED:  # A floor is for the whole suite.
        options.cov_source = []
        args.append("--no-cov")
    _keep_reports_out_of_the_workspace(options)
    outcome = yield
    if outcome.excinfo:
        _, error, _ = outcome.excinfo
        notes.import_failed(load_failure("", unwrapped(error)))


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: Any) -> None:
    _keep_reports_out_of_the_workspace(config.option)


def pytest_configure(config: Any) -> None:
    config.pluginmanager.register(FileChooser(_COLLECT, start.config["root"]))
    config.pluginmanager.register(_PytestListener(str(config.rootdir)))


def _keep_reports_out_of_the_workspace(options: Any) -> None:
    """Without a throw-away layer, writing them would be refused."""
    if throwaway.is_active(start.config):
        return
    for name in _REPORT_FILES:
        if getattr(options, name, None) or name == "log_file":
            setattr(options, name, os.path.join(_SCRATCH, name))
    if isinstance(getattr(options, "cov_report", None), dict):
        options.cov_report = {"term": None}


class _PytestListener:
    """It keeps what it learns on pytest's reports, as `lsr`, which reach xdist's main process."""

    def __init__(self, rootdir: str) -> None:
        self._rootdir = rootdir
        self._cases: dict[str, Case] = {}
        self._compared: Comparison | None = None

    def _case_of(self, item: Any) -> Case:
        self._cases[item.nodeid] = _new_case(item.nodeid, path_of(item), line_of(item))
        return self._cases[item.nodeid]

    def _case_with(self, node_id: str) -> Case:
        """Under xdist only the workers have items, and the id has to do."""
        if node_id not in self._cases:
            file, _, _ = node_id.partition("::")
            path = os.path.normpath(os.path.join(self._rootdir, file))
            self._cases[node_id] = _new_case(node_id, path, line=0)
        return self._cases[node_id]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        notes.importing(path_of(collector))
        report = (yield).get_result()
        excinfo = getattr(getattr(report, "call", None), "excinfo", None)
        if excinfo:
            report.lsr = load_failure(path_of(collector), unwrapped(excinfo.value))

    def pytest_collectreport(self, report: Any) -> None:
        if report.passed:
            return
        case = self._case_with(report.nodeid)
        unexplained = Failure(path=case.path, message="It does not load.")
        failure: Failure = vars(report).get("lsr", unexplained)
        if report.failed:
            notes.import_failed(failure)
        else:
            skipped = CaseRecord(outcome="skipped")
            notes.case_ended(case, {**skipped, **failure})

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        cases = [self._case_of(item) for item in items]
        kept = {case.id for case in selection.wanted(cases, _COLLECT)}
        items[:] = [item for item in items if self._case_with(item.nodeid).id in kept]

    def pytest_collection_finish(self, session: Any) -> None:
        notes.collected([self._case_with(item.nodeid) for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        notes.collected([self._case_with(node_id) for node_id in ids])

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._compared = None
        notes.case_began(self._case_with(nodeid))

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        self._compared = comparison(op, left, right)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        raised = call.excinfo
        report = (yield).get_result()
        if ending := real_ending(item, call, raised, report, self._compared):
            report.lsr = notes.described(self._case_of(item), ending)

    def pytest_runtest_logreport(self, report: Any) -> None:
        case = self._case_with(report.nodeid)
        if report.passed and report.when == "setup":
            notes.case_is_set_up(case)
        # A try that a plugin repeats has an outcome of the plugin's own, and does not count.
        if report.failed or report.skipped or (report.passed and report.when == "call"):
            notes.case_ended(case, _result_of(report))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> Generator[None, Any, None]:
        """Failing tests would hide that another hook fails the run too."""
        status = session.exitstatus
        if status == pytest.ExitCode.TESTS_FAILED:
            session.exitstatus = pytest.ExitCode.OK
        before = session.exitstatus
        outcome = yield
        is_changed = session.exitstatus != before
        notes.hooks_finished(is_vetoed=bool(outcome.excinfo or (is_changed and session.exitstatus)))
        notes.inputs_read()
        if not is_changed:
            session.exitstatus = status


def _new_case(node_id: str, path: str, line: int) -> Case:
    """pytest's ids count from its own root, which may lie above the workspace."""
    _, separator, inside = node_id.partition("::")
    without_parameters, _, _ = inside.partition("[")
    file = notes.relative(path) + separator
    return Case(file + inside, file + without_parameters, path, line)


def _result_of(report: Any) -> CaseRecord:
    result: CaseRecord = {"outcome": report.outcome, "seconds": report.duration}
    details: CaseRecord = vars(report).get("lsr", CaseRecord())
    is_skipped_by_the_body = report.skipped and details.get("outcome") == "failed"
    if "xfail" in details or is_skipped_by_the_body or details.get("outcome") == report.outcome:
        result.update(details)
    else:  # A plugin has made the report, or has changed it.
        result["called"] = watch.has(Flag.CALLED)
        result["message"] = _last_line_of(report)
    if report.failed:
        result["is_red"] = True
        result["output"] = (report.capstdout + report.capstderr)[-_LONGEST_OUTPUT:]
    return result


def _last_line_of(report: Any) -> str:
    if isinstance(report.longrepr, tuple):  # A skip's file, line and reason.
        *_, text = report.longrepr
    else:
        text = report.longreprtext
    _, _, line = str(text).strip().rpartition("\n")
    return line.lstrip("E ")
