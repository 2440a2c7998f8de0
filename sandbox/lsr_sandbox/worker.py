"""The long-lived worker. It runs no workspace code itself: it starts children and watches them."""

from __future__ import annotations

import contextlib
import importlib
import io
import json
import os
import shutil
import sys
import time

from lsr_sandbox import confine, guard, processes, pytest_root
from lsr_sandbox.channel import HungUp, Inbox, ThreadedInbox, send
from lsr_sandbox.messages import (
    CaseRecord,
    Config,
    End,
    Hello,
    PlainRequest,
    Report,
    Request,
    SessionRequest,
    SwapRequest,
    new_report,
)
from lsr_sandbox.plain import command
from lsr_sandbox.processes import Child, ForkedChild, SpawnedChild
from lsr_sandbox.session import Session
from lsr_sandbox.watch import Flag, watch

_PROGRESS_SECONDS = 0.25


def main(argument: str) -> None:
    config: Config = json.loads(argument)
    requests, replies = _take_standard_streams()
    if config["child"]:
        _preload_pytest()
        watch.share(config["scratch"])
        confine.confine_session(config)
        inbox: Inbox[SessionRequest | PlainRequest] = ThreadedInbox(requests)
        if only := inbox.receive():
            _serve(config, only, replies, None)
        return
    pytest_version = _preload_pytest()
    if pytest_version:
        pytest_root.settle(config)
    importlib.import_module("multiprocessing.connection")  # Once, and not in each session.
    os.mkdir(guard.made_in_shared_memory(config["scratch"]))
    watch.share(config["scratch"])
    config["layers"] = confine.confine_worker(config)
    config["fork"] = config["fork"] and hasattr(os, "fork")
    server: Inbox[Request]
    server = Inbox(requests) if config["fork"] else ThreadedInbox(requests)
    hello = Hello(python=sys.version.split()[0], pytest=pytest_version, layers=config["layers"])
    worker = _Worker(config, server, [requests, replies])
    try:
        with contextlib.suppress(HungUp, BrokenPipeError):
            send(replies, {"hello": hello})
            while request := server.receive():
                send(replies, worker.handle(request))
    finally:
        worker.close()


def _serve(
    config: Config,
    request: SessionRequest | PlainRequest,
    events: int,
    requests: Inbox[SwapRequest] | None,
) -> None:
    if request["kind"] == "plain":
        command.run(config, request, events)
    else:
        Session(config, request, events, requests).run()


def _take_standard_streams() -> tuple[int, int]:
    """Keep the pipes for ourselves; tests read nothing and print into the void."""
    private = os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Under pytest's capture, any text can be printed.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    return private


def _preload_pytest() -> str:
    try:
        version = str(importlib.import_module("pytest").__version__)
    except ImportError:
        return ""
    for plugin in getattr(importlib.import_module("_pytest.config"), "default_plugins", ()):
        with contextlib.suppress(ImportError):
            importlib.import_module(f"_pytest.{plugin}")
    return version


class _Worker:
    def __init__(self, config: Config, server: Inbox[Request], private: list[int]) -> None:
        self._config = config
        self._server = server
        self._private = private
        self._replies = private[1]
        self._warm: ForkedChild | None = None
        self._temporary = os.path.join(config["scratch"], "tmp")
        self._made_at_import: list[str] = []
        self._shared_at_import: list[str] = []
        self._running: Child | None = None
        self._spare = None if config["fork"] else SpawnedChild(config)

    def handle(self, request: Request) -> Report:
        processes.empty_folder(self._temporary, self._made_at_import if self._warm else ())
        self._clear_shared_memory()
        watch.reset()
        if request["kind"] == "swap":
            return self._swap(request)
        if request["kind"] == "warm":
            self._drop_warm()
        child = self._running = self._start(request)
        report = self._watch(child, request)
        self._running = None
        if report["end"] == "ready" and isinstance(child, ForkedChild):
            self._warm, self._made_at_import = child, os.listdir(self._temporary)
            self._shared_at_import = self._in_shared_memory()
        else:
            report["exit"] = child.kill()
        self._sweep()
        return report

    def _start(self, request: SessionRequest | PlainRequest) -> Child:
        if self._spare is None:
            private = [*self._private, *(self._warm.pipes if self._warm else ())]

            def run(events: int, requests: Inbox[SwapRequest]) -> None:
                confine.confine_session(self._config)
                _serve(self._config, request, events, requests)

            return ForkedChild(run, private)
        child = self._spare
        self._spare = SpawnedChild(self._config)
        child.send(request)
        return child

    def _swap(self, request: SwapRequest) -> Report:
        if self._warm is None:
            return new_report("cold")
        self._warm.send(request)
        report = self._watch(self._warm, request)
        if report["end"] in ("timeout", "out-of-time") and "pid" in report:
            processes.kill_group(report["pid"])
            request["limits"]["ends"] = 0
            after = self._watch(self._warm, request)
            report["reaped"] = after.get("reaped", False)
            report["is_dirty"] = after.get("is_dirty", False)
        if not report.get("reaped") or report.get("is_dirty"):
            self._drop_warm()
        self._sweep()
        # A warm session that died before it forked says nothing about the candidate.
        return report if "pid" in report else new_report("cold")

    def _watch(self, child: Child, request: Request) -> Report:
        """Gather a child's events, giving each import and each test its own deadline."""
        report = new_report("crashed")
        next_progress = time.time() + _PROGRESS_SECONDS
        timeout = import_timeout = request["limits"]["import_timeout"]
        ends = request["limits"]["ends"] or float("inf")
        extra = 0.0
        while True:
            left = ends - time.time()
            try:
                event = child.events.receive(min(timeout, left), self._server)
            except TimeoutError:
                report["called"] = watch.has(Flag.CALLED)
                if extra and not report["called"]:
                    timeout = extra
                    extra = 0.0
                    continue
                end: End = "out-of-time" if left < timeout else "timeout"
                return {**report, "end": end, "timeout": timeout}
            if event is None or event.get("reaped"):
                report["called"] = watch.has(Flag.CALLED)
            if event is None:
                return report
            extra = import_timeout if event.pop("is_setting_up", False) else 0.0
            ends = min(ends, time.time() + event.pop("seconds_left", float("inf")))
            results = event.pop("results", [])
            report["results"] += results
            report["errors"] += event.pop("errors", [])
            timeout = event.pop("deadline", import_timeout)
            report.update(event)
            if request["kind"] == "plain" and _is_settled(request, results):
                return {**report, "end": "stopped"}
            if request["kind"] == "plain" and report["cases"] and time.time() > next_progress:
                next_progress = time.time() + _PROGRESS_SECONDS
                send(self._replies, {"progress": (len(report["results"]), len(report["cases"]))})
            swapping = request["kind"] == "swap"
            if event.get("reaped") or ("end" in event and not swapping):
                return report

    def _in_shared_memory(self) -> list[str]:
        """What runs have made there. Only under bubblewrap is all of it ours."""
        if "bubblewrap" in self._config["layers"]:
            return os.listdir(guard.SHARED_MEMORY)
        return os.listdir(guard.made_in_shared_memory(self._config["scratch"]))

    def _clear_shared_memory(self) -> None:
        kept = self._shared_at_import if self._warm else ()
        for name in set(self._in_shared_memory()).difference(kept):
            processes.remove(os.path.join(guard.SHARED_MEMORY, name))
            processes.remove(
                os.path.join(guard.made_in_shared_memory(self._config["scratch"]), name)
            )

    def _sweep(self) -> None:
        processes.kill_orphans([child.pid for child in (self._warm, self._spare) if child])

    def _drop_warm(self) -> None:
        if self._warm:
            self._warm.kill()
        self._warm = None

    def close(self) -> None:
        for child in (self._running, self._warm, self._spare):
            if child:
                child.kill()
        processes.kill_orphans([])
        self._warm = None
        self._clear_shared_memory()
        os.chdir(os.path.dirname(self._config["scratch"]))
        shutil.rmtree(self._config["scratch"], ignore_errors=True)


def _is_settled(request: PlainRequest, results: list[CaseRecord]) -> bool:
    """Whether a test has failed whose failure is all that the server wants to know of."""
    limits = request["limits"]
    failed = (each["key"] for each in results if each.get("is_red"))
    return bool(limits["until"]) and not set(limits["likely"]).isdisjoint(failed)
