"""One import of the workspace: collect the tests, then run them or fork once per candidate."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import signal
import sys
import threading
from types import FunctionType
from typing import NoReturn

from lsr_sandbox import instrumenting, places, processes
from lsr_sandbox.channel import Inbox, send
from lsr_sandbox.confine import guard, layers, throwaway
from lsr_sandbox.inject import candidate, stubs
from lsr_sandbox.inject.overlay import Overlay
from lsr_sandbox.inject.watch import Flag, watch
from lsr_sandbox.messages import CaseRecord, Config, End, Event, Limits, SessionRequest, SwapRequest
from lsr_sandbox.observe.calls import CallRecorder
from lsr_sandbox.observe.checks import CheckRecorder
from lsr_sandbox.observe.endings import describe, load_failure
from lsr_sandbox.observe.observer import CaseObserver
from lsr_sandbox.observe.trials import TrialRun
from lsr_sandbox.observe.user_code import ignoring_its_errors
from lsr_sandbox.runners import choice, examples, selection, unittest_runner
from lsr_sandbox.runners.cases import Case, CaseEnding, listed
from lsr_sandbox.runners.schedule import Schedule, clock
from lsr_sandbox.runners.unittest_cases import OneByOne

# A test may patch these in `os`.
_exit = os._exit
_getpid = os.getpid


class InstrumentedSession:
    """It is the runner's `CollectionListener`. Its process ends with it."""

    def __init__(
        self,
        config: Config,
        request: SessionRequest,
        events: int,
        swaps: Inbox[SwapRequest] | None,
    ) -> None:
        """Without `swaps`, it cannot be kept warm."""
        self._config = config
        self._request = request
        self._collect = request["collect"]
        self._target = self._collect["target"]
        self._events = events
        self._swaps = swaps
        is_swappable = request["kind"] == "warm" or bool(request["limits"]["trial"])
        self._overlay = Overlay(self._collect, swappable=is_swappable, scratch=config["scratch"])
        self._is_covered = throwaway.is_active(config)
        self._functions: list[FunctionType] = []
        self._skipped_files: list[Case] = []
        self._deadline = 0.0  # Of the test that is running.

    def run(self) -> NoReturn:
        sys.path.insert(0, self._config["root"])  # As under `python -m pytest`.
        sys.argv[:] = ["pytest"]
        if self._is_covered:  # For programs that read the files themselves.
            for path, text in self._collect["texts"].items():
                throwaway.write(path, text, self._config["root"])
        instrumenting.set_up_session(self._config, self._collect, self._overlay)
        complaints = io.StringIO()
        try:
            with contextlib.redirect_stderr(complaints):
                choice.run(self, self._config, self._collect)
        except BaseException as error:  # noqa: BLE001 - the project's own configuration has run
            self.import_failed("", error)
        else:
            self.import_failed("", RuntimeError(_usage_error(complaints.getvalue())))
        self._finish("unstarted")

    def relative(self, path: str) -> str:
        return places.relative(path, self._config["root"])

    def importing(self, path: str) -> None:
        self._tell({"kind": "import-began", "path": path})

    def import_failed(self, path: str, error: BaseException) -> None:
        failure = load_failure(path, error)
        reached = stubs.reached(error)
        if "stopped_by" in reached:
            failure["stopped_by"] = reached["stopped_by"]
        self._tell({"kind": "import-failed", "failure": failure})
        self._tell_of_the_imports()

    def file_skipped(self, path: str, reason: str) -> None:
        name = self.relative(path)
        ending = CaseEnding("skipped", message=reason)
        self._skipped_files.append(Case(name, name, path, line=1, run=lambda _: ending))

    def setting_up(self, *, has_begun: bool) -> None:
        if not watch.importing:
            deadline = self._deadline
            self._tell({"kind": "deadline-set", "deadline": deadline, "is_setting_up": has_begun})

    def serve(self, collected: list[Case], *, can_fork: bool = True) -> NoReturn:
        sys.stderr = sys.__stderr__
        cases = self._selected(collected + self._skipped_files)
        self._tell({"kind": "collected", "cases": listed(cases)})
        self._tell_of_the_imports()
        watch.importing = False
        guard.end_imports()
        if self._request["kind"] == "list":
            self._finish("done")
        if self._request["kind"] == "fresh":
            self._run_cases(cases, self._request["limits"])
        if not can_fork:
            self._finish("unswappable")
        self._stay_warm(cases)

    def _selected(self, cases: list[Case]) -> list[Case]:
        target = self._target
        file = self.relative(target["path"])
        # A function whose name starts with "test" is not a test of itself.
        own_key = f"{file}::{target['qualname'].replace('.', '::')}"
        chosen = selection.choose([case for case in cases if case.key != own_key], self._collect)
        if self._collect["docstring"]:
            keys = {case.key for case in chosen}
            chosen += [case for case in self._docstring_cases(file) if case.key not in keys]
        return selection.without(chosen, self._collect["exclude"])

    def _docstring_cases(self, file: str) -> list[Case]:
        self.importing(self._target["path"])
        try:
            loaded = unittest_runner.docstring_tests(self._target, file)
        except BaseException as error:  # noqa: BLE001 - it imports the function's module
            self.import_failed(self._target["path"], error)
            return []
        return [OneByOne().runnable(case) for case in loaded.cases]

    def _tell_of_the_imports(self) -> None:
        loaded = getattr(sys.modules.get(self._target["module"]), "__file__", None)
        is_other = loaded and os.path.realpath(loaded) != self._target["path"]
        other_copy = str(loaded) if is_other else ""
        callers = sorted(watch.import_callers)
        self._tell({"kind": "imports-seen", "callers": callers, "other_copy": other_copy})

    def _stay_warm(self, cases: list[Case]) -> NoReturn:
        self._functions = candidate.live_functions(self._target, self._target["saved_line"])
        is_fit = self._functions and not watch.has(Flag.CALLED) and not _has_other_threads()
        if not is_fit or self._swaps is None:
            self._finish("unswappable")
        gc.collect()
        gc.freeze()  # Or each child's first collection would copy every page.
        self._tell({"kind": "run-ended", "end": "ready"})
        while request := self._swaps.receive():
            self._fork_for(request, cases, private=[self._swaps.fd])
        _exit(0)

    def _fork_for(self, request: SwapRequest, cases: list[Case], private: list[int]) -> None:
        def swap_and_run() -> None:
            self._tell({"kind": "candidate-forked", "pid": os.getpid()})
            if not candidate.swap(self._functions, request["swap"], self._target["saved_line"]):
                self._finish("mismatch")
            self._overlay.show_in_tracebacks(request["swap"]["source"])
            self._run_cases(cases, request["limits"])

        before = self._written_files()
        pid = processes.fork(swap_and_run, private)
        status = processes.wait_for(pid)
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        is_dirty = self._written_files() != before
        self._tell({"kind": "candidate-reaped", "exit": status, "is_dirty": is_dirty})

    def _written_files(self) -> set[tuple[str, int, int]]:
        return throwaway.contents(self._config) if self._is_covered else set()

    def _run_cases(self, cases: list[Case], limits: Limits) -> NoReturn:
        layers.limit_candidate()
        watch.set(Flag.TRIPWIRE, to=limits["tripwire"])
        watch.set(Flag.STAND_INS, to=limits["observe"] == "stand-ins")
        observer = CaseObserver(limits["observe"], self._config["root"])
        if limits["observe"] == "calls" and (functions := self._live_functions()):
            observer.recorder = CallRecorder(functions[0], self._target["qualname"])
        if limits["observe"] == "checks":
            # An assertion may be all that keeps a test from a real file or database.
            is_confined = not (self._config["write"] or self._config["network"])
            root = self._config["root"]
            observer.checker = CheckRecorder(self._target["name"], root, goes_on=is_confined)
        if limits["trial"]:
            observer.trial = TrialRun(limits["trial"], self._target, self._live_functions())
            cases = observer.trial.cases()
            self._tell({"kind": "collected", "cases": listed(cases)})
        schedule = Schedule(cases, limits)
        for number, following in schedule:
            case = cases[number]
            self._deadline = limits["deadlines"].get(case.key, limits["deadline"])
            result = self._run_case(case, number, following, observer)
            if schedule.record(case, result):
                self._tell({"kind": "lingering", "seconds_left": limits["linger"]})
        self._finish("done")

    def _run_case(
        self, case: Case, number: int, following: Case | None, observer: CaseObserver
    ) -> CaseRecord:
        pid = _getpid()
        watch.begin_test()
        guard.begin_test()
        self._tell({"kind": "case-began", "number": number, "deadline": self._deadline})
        started = clock()
        observer.begin(case)
        try:
            ending = case.run(following)
        except BaseException as error:  # noqa: BLE001 - pytest lets KeyboardInterrupt and exit out
            ending = CaseEnding("failed", error)
        if _getpid() != pid:  # The candidate forked, and this is its copy.
            _exit(0)
        has_started_python = watch.has(Flag.CALLED_ANEW) or watch.has(Flag.ESCAPED)
        if has_started_python and self._request["kind"] == "warm":  # That one had the old body.
            self._finish("mismatch")
        result = self._result_of(case, ending)
        result["number"] = number
        result["seconds"] = clock() - started
        for event in observer.end(result):
            self._tell(event)
        return result

    def _result_of(self, case: Case, ending: CaseEnding) -> CaseRecord:
        result: CaseRecord = {**stubs.reached(ending.error), **describe(case, ending)}
        result["unwritten"] = watch.has(Flag.UNWRITTEN)
        result["escaped"] = watch.has(Flag.ESCAPED) and not self._is_covered
        if watch.has(Flag.ESCAPED) and self._is_covered and result["outcome"] == "failed":
            result["called"] = True  # That Python read the body from the layer, unseen.
        return result

    def _live_functions(self) -> list[FunctionType]:
        """The function objects, even if only a test would import their module."""
        target = self._target
        if not self._functions:
            self._functions = candidate.live_functions(target, target["line"])
        if not self._functions:
            with ignoring_its_errors():
                examples.import_target(target)
            self._functions = candidate.live_functions(target, target["line"])
        return self._functions

    def _tell(self, event: Event) -> None:
        send(self._events, event)

    def _finish(self, end: End) -> NoReturn:
        self._tell({"kind": "run-ended", "end": end})
        _exit(0)


def _usage_error(complaints: str) -> str:
    """Why the runner has stopped, from what it wrote to stderr."""
    lines = [line for line in complaints.splitlines() if line.strip()]
    if not lines:
        return "pytest stopped"
    line = next((line for line in lines if "error:" in line), lines[0])
    _, _, reason = line.partition("error: ")
    return reason or line


def _has_other_threads() -> bool:
    """Threads that an import has started would be missing in a forked child."""
    return len([each for each in threading.enumerate() if not _is_a_plugins(each)]) > 1


def _is_a_plugins(thread: threading.Thread) -> bool:
    """Such as one that waits for xdist's workers. The project's code does not depend on it."""
    target = getattr(thread, "_target", None)
    return str(getattr(target, "__module__", "")).startswith("pytest_")
