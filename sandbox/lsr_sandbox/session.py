"""One import of the workspace: collect the tests, then run them or fork once per candidate."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import sys
import threading
from types import FunctionType
from typing import NoReturn

from lsr_sandbox import (
    candidate,
    children,
    confine,
    examples,
    guard,
    instrumenting,
    processes,
    selection,
    stubs,
    throwaway,
    unittest_runner,
    variables,
)
from lsr_sandbox.calls import Recorder
from lsr_sandbox.cases import Case, Ending, cause_of, describe, error_text, listed
from lsr_sandbox.channel import Inbox, send
from lsr_sandbox.messages import (
    CaseRecord,
    Config,
    End,
    Failure,
    Limits,
    Report,
    SessionRequest,
    SwapRequest,
)
from lsr_sandbox.observing import Observer
from lsr_sandbox.overlay import Overlay
from lsr_sandbox.schedule import Schedule, clock
from lsr_sandbox.trials import Trials
from lsr_sandbox.unittest_cases import OneByOne
from lsr_sandbox.watch import Flag, watch

_exit = os._exit


class Session:
    def __init__(
        self,
        config: Config,
        request: SessionRequest,
        events: int,
        requests: Inbox[SwapRequest] | None,
    ) -> None:
        self.config = config
        self.request = request
        self._collect = request["collect"]
        self._events = events
        self._requests = requests
        self._target = self._collect["target"]
        is_swappable = request["kind"] == "warm" or bool(request["limits"]["trial"])
        self._overlay = Overlay(self._collect, swappable=is_swappable, scratch=config["scratch"])
        self._functions: list[FunctionType] = []
        self._skipped_files: list[Case] = []
        self._deadline = 0.0
        self._is_covered = "throw-away" in config["layers"]

    def run(self) -> NoReturn:
        sys.path.insert(0, self.config["root"])  # As under `python -m pytest`.
        sys.argv[:] = ["pytest"]
        for path, text in self._collect["texts"].items():
            if self._is_covered:  # For programs that read the files themselves.
                throwaway.write(path, text, self.config["root"])
        confine.install_guard(self.config, self._collect["secrets"])
        children.hand_down(self.config["scratch"], "instrumenting", [self.config, self._collect])
        variables.begin(self.config)
        instrumenting.install(self.config, self._overlay)
        complaints = io.StringIO()
        startup_error = None
        try:
            with contextlib.redirect_stderr(complaints):
                self._start_runner()
        except BaseException as error:
            startup_error = error
        said = [line for line in complaints.getvalue().splitlines() if line.strip()]
        usage = next(
            (line for line in said if "error:" in line), said[0] if said else "pytest stopped"
        )
        self.import_failed(
            "", startup_error or RuntimeError(usage.partition("error: ")[2] or usage)
        )
        self._finish("unstarted")

    def _start_runner(self) -> None:
        collect = self._collect
        if not (collect["files"] or collect["whole"]) and not collect["manage"]:
            self.serve([])
        elif collect["manage"]:
            from lsr_sandbox import django_runner

            django_runner.run(self, collect)
        elif "pytest" in sys.modules:
            from lsr_sandbox import pytest_runner

            pytest_runner.run(self, self.config, collect)
        else:
            unittest_runner.run(
                self, [f for f in collect["files"] if f not in collect["unloadable"]]
            )

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.config["root"]).replace(os.sep, "/")

    def importing(self, path: str) -> None:
        self._tell({"importing": path})

    def import_failed(self, path: str, error: BaseException) -> None:
        failure: Failure = {"path": path, "message": error_text(error), **cause_of(error)}
        if "stopped_by" in (reached := stubs.reached(error)):
            failure["stopped_by"] = reached["stopped_by"]
        self._tell({"errors": [failure], **self._import_facts()})

    def file_skipped(self, path: str, reason: str) -> None:
        name = self.relative(path)
        self._skipped_files.append(
            Case(name, name, path, 1, lambda _: Ending("skipped", message=reason))
        )

    def setting_up(self, *, has_begun: bool) -> None:
        """What many tests share, such as a database, may take longer than any one of them."""
        if not watch.importing:
            self._tell({"deadline": self._deadline, "is_setting_up": has_begun})

    def serve(self, collected: list[Case], can_fork: bool = True) -> NoReturn:
        """Called by a runner once it has collected. Never returns, so pytest writes no reports."""
        sys.stderr = sys.__stderr__
        cases = self._selected(collected + self._skipped_files)
        listing = listed(cases)
        self._tell({"cases": listing, "importing": "", **self._import_facts()})
        watch.importing = False
        guard.end_imports()
        if self.request["kind"] != "warm":
            self._run_cases(
                cases if self.request["kind"] == "fresh" else [], self.request["limits"]
            )
        target = self._target
        self._functions = candidate.live_functions(target["path"], target["name"], target["lines"])
        # Threads that an import has started would be missing in a forked child.
        has_threads = sum(not _is_a_plugins(each) for each in threading.enumerate()) > 1
        is_unfit = watch.has(Flag.CALLED) or has_threads or not (self._functions and can_fork)
        if is_unfit or self._requests is None:
            self._finish("unswappable")
        gc.collect()
        gc.freeze()  # Or each child's first collection would copy every page.
        self._tell({"end": "ready"})
        while request := self._requests.receive():
            self._fork_for(request, cases)
        _exit(0)

    def _selected(self, cases: list[Case]) -> list[Case]:
        target = self._target
        file = self.relative(target["path"])
        own = f"{file}::{target['qualname'].replace('.', '::')}"
        cases = [case for case in cases if case.key != own]
        chosen = selection.choose(cases, self._collect)
        if self._collect["docstring"]:
            self.importing(target["path"])
            try:
                (own_examples,) = unittest_runner.docstring_tests(target, file)[1]
                if all(case.key != own_examples.key for case in chosen):
                    chosen.append(OneByOne().runnable(own_examples))
            except BaseException as error:
                self.import_failed(target["path"], error)
        return selection.without(chosen, self._collect["exclude"])

    def _import_facts(self) -> Report:
        loaded = getattr(sys.modules.get(self._target["module"]), "__file__", None)
        is_other = loaded and os.path.realpath(loaded) != self._target["path"]
        return {
            "import_callers": sorted(watch.import_callers),
            "other_copy": str(loaded) if is_other else "",
        }

    def _fork_for(self, request: SwapRequest, cases: list[Case]) -> None:
        def swap_and_run() -> None:
            self._tell({"pid": os.getpid()})
            if not candidate.swap(self._functions, request["swap"], self._target["lines"][1]):
                self._finish("mismatch")
            self._overlay.show_in_tracebacks(request["swap"]["source"])
            self._run_cases(cases, request["limits"])

        assert self._requests
        written = throwaway.contents(self.config) if self._is_covered else None
        pid = processes.fork(swap_and_run, [self._requests.fd])
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with contextlib.suppress(OSError):
            os.killpg(pid, 9)
        is_dirty = self._is_covered and throwaway.contents(self.config) != written
        self._tell({"reaped": True, "exit": status, "is_dirty": is_dirty})

    def _run_cases(self, cases: list[Case], limits: Limits) -> NoReturn:
        confine.limit_candidate()
        watch.set(Flag.TRIPWIRE, limits["tripwire"])
        watch.set(Flag.STAND_INS, limits["observe"] == "stand-ins")
        observer = Observer(limits["observe"], self.config["root"])
        if limits["observe"] == "calls" and self._live():
            observer.recorder = Recorder(self._live()[0], self._target["qualname"])
        if limits["trial"]:
            observer.trials = Trials(limits["trial"], self._target, self._live())
            cases = observer.trials.cases()
            self._tell({"cases": listed(cases)})
        schedule = Schedule(cases, limits)
        pid = os.getpid()
        for number, following in schedule:
            case = cases[number]
            self._deadline = limits["deadlines"].get(case.key, limits["deadline"])
            watch.begin_test()
            guard.begin_test()
            self._tell({"deadline": self._deadline, "running": number})
            started = clock()
            observer.begin(case)
            try:
                ending = case.run(following)
            except BaseException as error:  # KeyboardInterrupt and pytest.exit pass through pytest.
                ending = Ending("failed", error)
            if os.getpid() != pid:  # The candidate forked, and this is its copy.
                _exit(0)
            is_missed = watch.has(Flag.CALLED_ANEW) or watch.has(Flag.ESCAPED)
            if is_missed and self.request["kind"] == "warm":  # That Python had the old body.
                self._finish("mismatch")
            result: CaseRecord = {
                **stubs.reached(ending.error),
                **describe(case, ending),
                "number": number,
                "seconds": clock() - started,
                "unwritten": watch.has(Flag.UNWRITTEN),
                "escaped": watch.has(Flag.ESCAPED) and not self._is_covered,
            }
            if watch.has(Flag.ESCAPED) and self._is_covered and result["outcome"] == "failed":
                result["called"] = True  # That Python read the body from the layer, unseen.
            self._tell(observer.end(result))
            if schedule.record(case, result):
                self._tell({"seconds_left": limits["linger"]})
        opened = guard.data_read_in(self.config["root"])
        self._tell({"variables": variables.missed(), "opened": opened})
        self._finish("done")

    def _live(self) -> list[FunctionType]:
        """The function objects, even if only a test would import their module."""
        target = self._target
        for may_import in (False, True):
            with contextlib.suppress(Exception):
                if may_import and not self._functions:
                    examples.import_target(target)
            where = target["path"], target["name"], sorted([target["lines"][0], target["line"]])
            self._functions = self._functions or candidate.live_functions(*where)
        return self._functions

    def _tell(self, part: Report) -> None:
        send(self._events, part)

    def _finish(self, end: End) -> NoReturn:
        self._tell({"end": end})
        _exit(0)


def _is_a_plugins(thread: threading.Thread) -> bool:
    """Such as one that waits for xdist's workers. The project's code does not depend on it."""
    target = getattr(thread, "_target", None)
    return str(getattr(target, "__module__", "")).startswith("pytest_")
