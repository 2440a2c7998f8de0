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
from lsr_sandbox.channel import Inbox, Message, send
from lsr_sandbox.overlay import Overlay

# Held in a tuple, since libraries that freeze time replace them in every module's globals.
_CLOCKS = time.perf_counter, time.time
_exit = os._exit


def run_session(config: Message, request: Message, events: int, requests: Inbox | None) -> None:
    confine.confine_session(config)
    Session(config, request, events, requests).run()


class Session:
    def __init__(
        self, config: Message, request: Message, events: int, requests: Inbox | None
    ) -> None:
        self.config, self.request = config, request
        self.startup_error: BaseException | None = None
        self._events, self._requests = events, requests
        self._target = request["target"]
        self._overlay = Overlay(request["texts"], self._target, request["kind"] == "warm")
        self._skipped_files: list[Case] = []

    def run(self) -> NoReturn:
        # As under `python -m pytest`; the module's own root comes last, to hide no other copy.
        sys.path.insert(0, self.config["root"])
        sys.path.append(self._target["import_root"])
        sys.argv[:] = ["pytest"]
        self._overlay.install()
        watch.install()
        complaints = io.StringIO()
        try:
            if "pytest" in sys.modules and self.request["files"]:
                from lsr_sandbox import pytest_runner

                with contextlib.redirect_stderr(complaints):
                    pytest_runner.run(self, self.request["files"])
            else:
                plain_runner.run(self, self.request["files"])
        except BaseException as error:
            self.startup_error = error
        said = [line for line in complaints.getvalue().splitlines() if line.strip()]
        usage = next(
            (line for line in said if "error:" in line), said[0] if said else "pytest stopped"
        )
        self.import_failed(
            "", self.startup_error or RuntimeError(usage.partition("error: ")[2] or usage)
        )
        self._finish("unstarted")

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.config["root"]).replace(os.sep, "/")

    def importing(self, path: str) -> None:
        self._stop_if_late()
        guard.refused.clear()
        send(self._events, {"importing": path})

    def import_failed(self, path: str, error: BaseException) -> None:
        failure = {
            "path": path,
            "message": error_text(error),
            "refusal": guard.refusal_behind(error),
        }
        send(self._events, {"errors": [failure], **self._import_facts()})

    def file_skipped(self, path: str, reason: str) -> None:
        name = self.relative(path)
        self._skipped_files.append(
            Case(name, name, path, 1, lambda _: Ending("skipped", message=reason))
        )

    def serve(self, collected: list[Case]) -> NoReturn:
        """Called by a runner once it has collected. Never returns, so pytest writes no reports."""
        sys.stderr = sys.__stderr__
        cases = self._selected(collected + self._skipped_files)
        listing = [{"id": c.id, "key": c.key, "path": c.path, "line": c.line} for c in cases]
        send(self._events, {"cases": listing, "importing": "", **self._import_facts()})
        watch.importing = False
        if self.request["kind"] == "fresh":
            self._run_cases(cases, self.request)
        functions = candidate.live_functions(
            self._target["path"], self._target["name"], self._target["lines"]
        )
        # Threads that an import has started would be missing in a forked child.
        has_threads = threading.active_count() > 1
        if watch.called or has_threads or not functions or self._requests is None:
            self._finish("unswappable")
        gc.collect()
        gc.freeze()  # Or each child's first collection would copy every page.
        send(self._events, {"end": "ready"})
        while request := self._requests.receive():
            self._fork_for(request, cases, functions)
        _exit(0)

    def _selected(self, cases: list[Case]) -> list[Case]:
        keys, target = self.request["keys"], self._target
        wanted = None if keys is None else set(keys)
        own = f"{self.relative(target['path'])}::{target['qualname'].replace('.', '::')}"
        chosen = [
            case
            for case in cases
            if (wanted is None or not wanted.isdisjoint(_prefixes(case))) and case.key != own
        ]
        if self.request["docstring"]:
            self.importing(target["path"])
            try:
                examples = plain_runner.docstring_case(target, self.relative(target["path"]))
                chosen += [examples] if all(case.key != examples.key for case in chosen) else []
            except BaseException as error:
                self.import_failed(target["path"], error)
        excluded = set(self.request["exclude"])
        return [case for case in chosen if excluded.isdisjoint(_prefixes(case))]

    def _import_facts(self) -> Message:
        loaded = getattr(sys.modules.get(self._target["module"]), "__file__", None)
        is_other = loaded and os.path.realpath(loaded) != self._target["path"]
        return {
            "import_callers": sorted(watch.import_callers),
            "other_copy": loaded if is_other else "",
        }

    def _fork_for(self, request: Message, cases: list[Case], functions: list[FunctionType]) -> None:
        def swap_and_run() -> None:
            send(self._events, {"pid": os.getpid()})
            source, line = request["source"], self._target["lines"][1]
            if not candidate.swap(functions, source, line, request["imports"], request["any_kind"]):
                self._finish("mismatch")
            self._overlay.show_in_tracebacks(source)
            self._run_cases(cases, request)

        assert self._requests
        pid = processes.fork(swap_and_run, [self._requests.fd])
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with contextlib.suppress(OSError):
            os.killpg(pid, 9)
        send(self._events, {"reaped": True, "exit": status})

    def _run_cases(self, cases: list[Case], request: Message) -> NoReturn:
        confine.limit_candidate()
        watch.tripwire = request["tripwire"]
        pid = os.getpid()
        for number in range(request["first"], len(cases)):
            case = cases[number]
            self._stop_if_late()
            send(
                self._events, {"deadline": request["deadlines"].get(case.key, request["deadline"])}
            )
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
            result = {
                **describe(case, ending),
                "seconds": _CLOCKS[0]() - started,
                "unwritten": watch.unwritten,
            }
            send(self._events, {"results": [result]})
            if watch.unwritten and request["until"] == "unwritten":
                break
            if result["outcome"] == "failed" and not watch.unwritten and request["until"]:
                break
        self._finish("done")

    def _stop_if_late(self) -> None:
        if self.request.get("ends") and _CLOCKS[1]() > self.request["ends"]:
            self._finish("out-of-time")

    def _finish(self, end: str) -> NoReturn:
        send(self._events, {"end": end})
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
