"""The long-lived worker. It runs no workspace code itself: it starts children and watches them."""

from __future__ import annotations

import contextlib
import gc
import io
import json
import os
import sys
import time

from lsr_sandbox import processes
from lsr_sandbox.channel import HungUp, Inbox, ThreadedInbox, send
from lsr_sandbox.confine import layers
from lsr_sandbox.confine.leftovers import Leftovers
from lsr_sandbox.inject.watch import Flag, watch
from lsr_sandbox.messages import (
    Config,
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
from lsr_sandbox.runners import preloading, pytest_root
from lsr_sandbox.session import InstrumentedSession
from lsr_sandbox.tally import Tally

_PROGRESS_SECONDS = 0.25


def main(argument: str) -> None:
    config: Config = json.loads(argument)
    requests, replies = _take_standard_streams()
    pytest_version = preloading.preload()
    gc.freeze()  # Or each child would scan, and so copy, all that has been imported here.
    gc.enable()
    if config["child"]:
        _serve_one_request(config, requests, replies)
        return
    if pytest_version:
        pytest_root.settle(config)
    _serve_the_server(config, requests, replies, pytest_version)
    os._exit(0)  # All is tidied, and the server need not wait for Python to unload its modules.


def _take_standard_streams() -> tuple[int, int]:
    """Keeps the pipes for ourselves; tests read nothing and print into the void."""
    requests = os.dup(0)
    replies = os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Under pytest's capture, any text can be printed.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    return requests, replies


def _serve_the_server(config: Config, requests: int, replies: int, pytest_version: str) -> None:
    watch.share(config["scratch"])
    config["layers"] = layers.confine_worker(config)
    config["fork"] = config["fork"] and hasattr(os, "fork")
    server: Inbox[Request] = Inbox(requests) if config["fork"] else ThreadedInbox(requests)
    hello = Hello(python=sys.version.split()[0], pytest=pytest_version, layers=config["layers"])
    supervisor = _Supervisor(config, server, replies)
    with contextlib.closing(supervisor), contextlib.suppress(HungUp, BrokenPipeError):
        send(replies, {"kind": "started", "hello": hello})
        while request := server.receive():
            send(replies, {"kind": "reported", "report": supervisor.handle(request)})


def _serve_one_request(config: Config, requests: int, events: int) -> None:
    """As a `SpawnedChild`."""
    watch.share(config["scratch"])
    layers.confine_session(config)
    inbox: Inbox[SessionRequest | PlainRequest] = ThreadedInbox(requests)
    if request := inbox.receive():
        _run_in_child(config, request, events, swaps=None)


def _run_in_child(
    config: Config,
    request: SessionRequest | PlainRequest,
    events: int,
    swaps: Inbox[SwapRequest] | None,
) -> None:
    if request["kind"] == "plain":
        command.run(config, request, events)
    else:
        InstrumentedSession(config, request, events, swaps).run()


class _Supervisor:
    def __init__(self, config: Config, server: Inbox[Request], replies: int) -> None:
        self._config = config
        self._server = server
        self._replies = replies
        self._leftovers = Leftovers(config)
        self._warm: ForkedChild | None = None
        self._running: Child | None = None
        self._spare = None if config["fork"] else SpawnedChild(config)

    def handle(self, request: Request) -> Report:
        self._leftovers.clear()
        watch.reset()
        report = self._swap(request) if request["kind"] == "swap" else self._run(request)
        processes.kill_orphans([child.pid for child in (self._warm, self._spare) if child])
        return report

    def _run(self, request: SessionRequest | PlainRequest) -> Report:
        if request["kind"] == "warm":
            self._drop_warm()
        child = self._start(request)
        self._running = child
        report = self._follow(child, request).report
        self._running = None
        if report["end"] == "ready" and isinstance(child, ForkedChild):
            self._warm = child
            self._leftovers.keep_present()
        else:
            report["exit"] = child.kill()
        return report

    def _start(self, request: SessionRequest | PlainRequest) -> Child:
        if self._spare is None:
            return self._fork(request)
        child = self._spare
        self._spare = SpawnedChild(self._config)
        child.send(request)
        return child

    def _fork(self, request: SessionRequest | PlainRequest) -> ForkedChild:
        def run(events: int, swaps: Inbox[SwapRequest]) -> None:
            layers.confine_session(self._config)
            _run_in_child(self._config, request, events, swaps)

        private = [self._server.fd, self._replies]
        if self._warm:
            private += self._warm.pipes
        return ForkedChild(run, private)

    def _swap(self, request: SwapRequest) -> Report:
        if self._warm is None:
            return new_report("cold")
        self._warm.send(request)
        tally = self._follow(self._warm, request)
        report = tally.report
        if tally.candidate_pid is None:
            # A warm session that died before it forked says nothing about the candidate.
            self._drop_warm()
            return new_report("cold")
        if report["end"] in ("timeout", "out-of-time"):
            processes.kill_group(tally.candidate_pid)
            request["limits"]["ends"] = 0
            tally = self._follow(self._warm, request)
            report["is_dirty"] = tally.report.get("is_dirty", False)
        if not tally.is_candidate_reaped or report["is_dirty"]:
            self._drop_warm()
        return report

    def _follow(self, child: Child, request: Request) -> Tally:
        """Gathers a child's events, and gives each import and each test its own deadline."""
        tally = Tally(request)
        next_progress = time.time() + _PROGRESS_SECONDS
        while not tally.is_complete:
            self._await_event(child, tally)
            if request["kind"] == "plain" and tally.report["cases"] and time.time() > next_progress:
                next_progress = time.time() + _PROGRESS_SECONDS
                self._tell_progress(tally.report)
        return tally

    def _await_event(self, child: Child, tally: Tally) -> None:
        began = time.time()
        try:
            event = child.events.receive(tally.patience(began), self._server)
        except TimeoutError:
            tally.time_out(began, is_called=watch.has(Flag.CALLED))
            return
        if event is None or event["kind"] == "candidate-reaped":
            tally.report["called"] = watch.has(Flag.CALLED)
        if event is None:
            tally.is_complete = True
        else:
            tally.take(event, time.time())

    def _tell_progress(self, report: Report) -> None:
        done = len(report["results"])
        total = len(report["cases"])
        send(self._replies, {"kind": "progressed", "done": done, "total": total})

    def _drop_warm(self) -> None:
        if self._warm:
            self._warm.kill()
        self._warm = None
        self._leftovers.keep_nothing()

    def close(self) -> None:
        for child in (self._running, self._warm, self._spare):
            if child:
                child.kill()
        processes.kill_orphans([])
        self._leftovers.remove_scratch()
