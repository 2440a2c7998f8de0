"""One import of the workspace: collect the tests, then run them or fork once per candidate."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import sys
import threading
import time
from types import FunctionType
from typing import NoReturn

from lsr_sandbox import candidate, confine, guard, plain_runner, processes
from lsr_sandbox.candidate import watch
from lsr_sandbox.cases import Case, Ending, describe, error_text
from lsr_sandbox.channel import Inbox, send
from lsr_sandbox.messages import (
    Config,
    End,
    Failure,
    Limits,
    Report,
    Result,
    SessionRequest,
    SwapRequest,
)
from lsr_sandbox.overlay import Overlay

# Held in a tuple, since libraries that freeze time replace them in every module's globals.
_CLOCKS = time.perf_counter, time.time
_exit = os._exit


def run_session(
    config: Config, request: SessionRequest, events: int, requests: Inbox[SwapRequest] | None
) -> None:
    confine.confine_session(config)
    Session(config, request, events, requests).run()


class Session:
    def __init__(
        self,
        config: Config,
        request: SessionRequest,
        events: int,
        requests: Inbox[SwapRequest] | None,
    ) -> None:
        self.config, self.request = config, request
        self._collect = request["collect"]
        self._events, self._requests = events, requests
        self._target = self._collect["target"]
        self._overlay = Overlay(self._collect["texts"], self._target, request["kind"] == "warm")
        self._skipped_files: list[Case] = []

    def run(self) -> NoReturn:
        # As under `python -m pytest`; the module's own root comes last, to hide no other copy.
        sys.path.insert(0, self.config["root"])
        sys.path.append(self._target["import_root"])
        sys.argv[:] = ["pytest"]
        self._overlay.install()
        watch.install()
        complaints, startup_error = io.StringIO(), None
        try:
            if "pytest" in sys.modules and self._collect["files"]:
                from lsr_sandbox import pytest_runner

                with contextlib.redirect_stderr(complaints):
                    pytest_runner.run(
                        self, self.config, self._collect["ini"], self._collect["files"]
                    )
            else:
                plain_runner.run(self, self._collect["files"])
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

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.config["root"]).replace(os.sep, "/")

    def importing(self, path: str) -> None:
        self._stop_if_late()
        guard.refused.clear()
        self._tell({"importing": path})

    def import_failed(self, path: str, error: BaseException) -> None:
        failure: Failure = {
            "path": path,
            "message": error_text(error),
            "refusal": guard.refusal_behind(error),
        }
        self._tell({"errors": [failure], **self._import_facts()})

    def file_skipped(self, path: str, reason: str) -> None:
        name = self.relative(path)
        self._skipped_files.append(
            Case(name, name, path, 1, lambda _: Ending("skipped", message=reason))
        )

    def serve(self, collected: list[Case]) -> NoReturn:
        """Called by a runner once it has collected. Never returns, so pytest writes no reports."""
        sys.stderr = sys.__stderr__
        cases = self._selected(collected + self._skipped_files)
        listing: list[Result] = [
            {"id": c.id, "key": c.key, "path": c.path, "line": c.line} for c in cases
        ]
        self._tell({"cases": listing, "importing": "", **self._import_facts()})
        watch.importing = False
        if self.request["kind"] == "fresh":
            self._run_cases(cases, self.request["limits"])
        functions = candidate.live_functions(
            self._target["path"], self._target["name"], self._target["lines"]
        )
        # Threads that an import has started would be missing in a forked child.
        has_threads = threading.active_count() > 1
        if watch.called or has_threads or not functions or self._requests is None:
            self._finish("unswappable")
        gc.collect()
        gc.freeze()  # Or each child's first collection would copy every page.
        self._tell({"end": "ready"})
        while request := self._requests.receive():
            self._fork_for(request, cases, functions)
        _exit(0)

    def _selected(self, cases: list[Case]) -> list[Case]:
        keys, target = self._collect["keys"], self._target
        wanted = None if keys is None else set(keys)
        own = f"{self.relative(target['path'])}::{target['qualname'].replace('.', '::')}"
        chosen = [
            case
            for case in cases
            if (wanted is None or not wanted.isdisjoint(_prefixes(case))) and case.key != own
        ]
        if self._collect["docstring"]:
            self.importing(target["path"])
            try:
                examples = plain_runner.docstring_case(target, self.relative(target["path"]))
                chosen += [examples] if all(case.key != examples.key for case in chosen) else []
            except BaseException as error:
                self.import_failed(target["path"], error)
        excluded = set(self._collect["exclude"])
        return [case for case in chosen if excluded.isdisjoint(_prefixes(case))]

    def _import_facts(self) -> Report:
        loaded = getattr(sys.modules.get(self._target["module"]), "__file__", None)
        is_other = loaded and os.path.realpath(loaded) != self._target["path"]
        return {
            "import_callers": sorted(watch.import_callers),
            "other_copy": str(loaded) if is_other else "",
        }

    def _fork_for(
        self, request: SwapRequest, cases: list[Case], functions: list[FunctionType]
    ) -> None:
        def swap_and_run() -> None:
            self._tell({"pid": os.getpid()})
            swap = request["swap"]
            source, line = swap["source"], self._target["lines"][1]
            if not candidate.swap(functions, source, line, swap["imports"], swap["any_kind"]):
                self._finish("mismatch")
            self._overlay.show_in_tracebacks(source)
            self._run_cases(cases, request["limits"])

        assert self._requests
        pid = processes.fork(swap_and_run, [self._requests.fd])
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with contextlib.suppress(OSError):
            os.killpg(pid, 9)
        self._tell({"reaped": True, "exit": status})

    def _run_cases(self, cases: list[Case], limits: Limits) -> NoReturn:
        confine.limit_candidate()
        watch.tripwire = limits["tripwire"]
        pid = os.getpid()
        for number in range(limits["first"], len(cases)):
            case = cases[number]
            self._stop_if_late()
            self._tell({"deadline": limits["deadlines"].get(case.key, limits["deadline"])})
            watch.called = watch.unwritten = False
            watch.raised = None
            guard.refused.clear()
            started = _CLOCKS[0]()
            try:
                ending = case.run(cases[number + 1] if number + 1 < len(cases) else None)
            except BaseException as error:  # KeyboardInterrupt and pytest.exit pass through pytest.
                ending = Ending("failed", error)
            if os.getpid() != pid:  # The candidate forked, and this is its copy.
                _exit(0)
            result: Result = {
                **describe(case, ending),
                "seconds": _CLOCKS[0]() - started,
                "unwritten": watch.unwritten,
            }
            self._tell({"results": [result]})
            if watch.unwritten and limits["until"] == "unwritten":
                break
            if result["outcome"] == "failed" and not watch.unwritten and limits["until"]:
                break
        self._finish("done")

    def _stop_if_late(self) -> None:
        if 0 < self.request["limits"]["ends"] < _CLOCKS[1]():
            self._finish("out-of-time")

    def _tell(self, part: Report) -> None:
        send(self._events, part)

    def _finish(self, end: End) -> NoReturn:
        self._tell({"end": end})
        _exit(0)


def _prefixes(case: Case) -> list[str]:
    """Each name that selects a case: its id, its function, its classes, its file and folders."""
    parts = case.key.split("::")
    folders = parts[0].split("/")
    return [
        case.id,
        *("::".join(parts[:end]) for end in range(1, len(parts) + 1)),
        *("/".join(folders[:end]) for end in range(1, len(folders))),
    ]
