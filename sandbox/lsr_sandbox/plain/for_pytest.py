"""A pytest plugin that listens, and narrows the run where it is asked to. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from lsr_sandbox import guard, selection
from lsr_sandbox.cases import Case, cause_of, error_text
from lsr_sandbox.messages import CaseRecord, Failure, Outcome
from lsr_sandbox.plain import notes, start
from lsr_sandbox.pytest_files import FileChooser
from lsr_sandbox.pytest_items import cause, path_of, real_ending
from lsr_sandbox.unpatched import os
from lsr_sandbox.watch import Flag, watch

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
        notes.tell({"errors": [_failure("", cause(outcome.excinfo[1]))]})


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: Any) -> None:
    _keep_reports_out_of_the_workspace(config.option)


def pytest_configure(config: Any) -> None:
    config.pluginmanager.register(FileChooser(_COLLECT, start.config["root"]))
    config.pluginmanager.register(_Listener(str(config.rootdir)))


def _keep_reports_out_of_the_workspace(options: Any) -> None:
    """Without a throw-away layer, writing them would be refused."""
    if "throw-away" in start.config["layers"]:
        return
    for name in _REPORT_FILES:
        if getattr(options, name, None) or name == "log_file":
            setattr(options, name, os.path.join(_SCRATCH, name))
    if isinstance(getattr(options, "cov_report", None), dict):
        options.cov_report = {"term": None}


def _failure(path: str, error: BaseException) -> Failure:
    return {"path": path, "message": error_text(error), **cause_of(error)}


class _Listener:
    def __init__(self, rootdir: str) -> None:
        self._rootdir = rootdir
        self._cases: dict[str, Case] = {}
        self._compared: tuple[Any, Any] | None = None

    def _case(self, node_id: str, item: Any = None) -> Case:
        """Under xdist only the workers have items, and the id has to do."""
        if item or node_id not in self._cases:
            file, separator, inside = node_id.partition("::")
            path = path_of(item) if item else os.path.normpath(os.path.join(self._rootdir, file))
            name = notes.relative(path) + separator
            line = (item.location[1] or 0) + 1 if item else 0
            self._cases[node_id] = Case(name + inside, name + inside.partition("[")[0], path, line)
        return self._cases[node_id]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        notes.tell({"importing": path_of(collector)})
        report = (yield).get_result()
        excinfo = getattr(getattr(report, "call", None), "excinfo", None)
        if excinfo:  # On the report, so that it reaches xdist's main process.
            report.lsr = _failure(path_of(collector), cause(excinfo.value))

    def pytest_collectreport(self, report: Any) -> None:
        case = self._case(report.nodeid) if not report.passed else None
        if case is None:
            return
        failure = Failure(path=case.path, message="It does not load.")
        failure.update(vars(report).get("lsr", failure))
        if report.failed:
            notes.tell({"errors": [failure]})
        else:
            notes.tell({"results": [{**notes.named(case), **failure, "outcome": "skipped"}]})

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        cases = [self._case(item.nodeid, item) for item in items]
        kept = {case.id for case in selection.wanted(cases, _COLLECT)}
        items[:] = [item for item in items if self._case(item.nodeid).id in kept]

    def pytest_collection_finish(self, session: Any) -> None:
        self._tell_cases([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._tell_cases(ids)

    def _tell_cases(self, node_ids: list[str]) -> None:
        guard.end_imports()
        cases = [notes.named(self._case(node_id)) for node_id in node_ids]
        notes.tell({"cases": cases, "importing": ""})

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._compared = None
        notes.begin_test()
        notes.tell({"begun": self._case(nodeid).id})

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        self._compared = (left, right) if op in ("==", "is") else None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        raised = call.excinfo
        report = (yield).get_result()
        if ending := real_ending(item, call, raised, report, self._compared):
            report.lsr = notes.described(self._case(item.nodeid, item), ending)

    def pytest_runtest_logreport(self, report: Any) -> None:
        case = self._case(report.nodeid)
        if report.passed and report.when == "setup":
            notes.test_is_set_up(case)
        # A try that a plugin repeats has an outcome of the plugin's own, and does not count.
        if not (report.failed or report.skipped or (report.passed and report.when == "call")):
            return
        outcome: Outcome = report.outcome
        result: CaseRecord = {**notes.named(case), "outcome": outcome, "seconds": report.duration}
        details: CaseRecord = vars(report).get("lsr", CaseRecord())
        is_skipped_by_the_body = report.skipped and details.get("outcome") == "failed"
        if "xfail" in details or is_skipped_by_the_body or details.get("outcome") == outcome:
            result.update(details)
        else:  # A plugin has made the report, or has changed it.
            result["called"] = watch.has(Flag.CALLED)
            words = (
                report.longrepr[-1] if isinstance(report.longrepr, tuple) else report.longreprtext
            )
            result["message"] = words.strip().rpartition("\n")[2].lstrip("E ")
        if report.failed:
            result["is_red"] = True
            result["output"] = (report.capstdout + report.capstderr)[-_LONGEST_OUTPUT:]
        notes.tell({"results": [result]})

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> Generator[None, Any, None]:
        """Failing tests would hide that another hook fails the run too."""
        status = session.exitstatus
        if status == pytest.ExitCode.TESTS_FAILED:
            session.exitstatus = pytest.ExitCode.OK
        before = session.exitstatus
        outcome = yield
        is_changed = session.exitstatus != before
        notes.tell({"is_vetoed": bool(outcome.excinfo or (is_changed and session.exitstatus))})
        notes.tell_what_was_read()
        if not is_changed:
            session.exitstatus = status
