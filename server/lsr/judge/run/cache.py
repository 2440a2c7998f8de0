"""Keeps a function's tests found and warm for as long as their basis stays the same."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from lsr.core import log
from lsr.core.cancel import Cancel
from lsr.core.protocols import Notify
from lsr.judge.basis import Basis
from lsr.judge.run.runner import Runner
from lsr.judge.run.suite import Suite
from lsr.judge.run.worker import Worker, gaps_in
from lsr.judge.select.discovery import discover
from lsr.judge.select.findings import Memory
from lsr.source.function import Function
from lsr.workspace.command import command_for
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index
from lsr.workspace.interpreter import find_interpreter


@dataclass(frozen=True)
class PreparedSuite:
    basis: Basis
    suite: Suite


def worker_for(basis: Basis) -> Worker:
    return Worker(find_interpreter(basis.settings.python, basis.root), basis.root, basis.settings)


def runner_for(
    basis: Basis,
    function: Function | None,
    workspace: Workspace,
    worker: Worker,
    cancel: Cancel,
) -> Runner:
    """Without a function, the runner tests the files as they stand."""
    worker.start(cancel)
    index = Index(workspace)
    command = command_for(index, basis.path, basis.tests, has_pytest=bool(worker.hello["pytest"]))
    runner = Runner(index, command, basis.path, function, worker)
    runner.cancel = cancel
    return runner


class SuiteCache:
    def __init__(self, notify: Notify, memory: Memory) -> None:
        self._notify = notify
        self._memory = memory
        self._workspace: Workspace | None = None
        self._prepared: PreparedSuite | None = None

    def prepare(
        self, basis: Basis, function: Function, cancel: Cancel, callers: Sequence[str] = ()
    ) -> PreparedSuite:
        """`callers` are the keys of all tests that call the function, if they are known."""
        known = self._prepared
        if known and _still_holds(known, basis, function):
            known.suite.runner.cancel = cancel
            return known
        began = time.monotonic()
        workspace = self._rescanned(basis)
        relevant = self._memory.recall(basis, function)
        # The worker has run no workspace code, and holds the compiled tests.
        if known and relevant and known.basis.changes_beside_target(basis) == set():
            worker = known.suite.runner.worker
            self._prepared = None
        else:
            self.close()
            worker = worker_for(basis)
        try:
            runner = runner_for(basis, function, workspace, worker, cancel)
            if gaps := gaps_in(worker.hello["layers"]):
                self._notify(gaps)
            relevant = relevant or discover(runner, basis.tests, basis.exclude, callers)
        except BaseException:
            worker.close()
            raise
        self._memory.keep(basis, function, relevant)
        for name in relevant.idle_exclusions:
            self._notify(f"No test is named {name}, so leaving it out changes nothing.")
        seconds = round(time.monotonic() - began, 2)
        log.event(
            "tests found",
            relevant.filter.keys,
            count=len(relevant.cases),
            seconds=seconds,
            **worker.hello,
        )
        self._prepared = PreparedSuite(basis, Suite(runner, relevant))
        return self._prepared

    def _rescanned(self, basis: Basis) -> Workspace:
        if self._workspace is None or self._workspace.root != basis.root:
            self._workspace = Workspace(basis.root)
        self._workspace.buffers = dict(basis.version.unsaved)
        self._workspace.rescan()
        return self._workspace

    def drop_if_spoilt(self) -> None:
        """A run that ended in mid-test leaves a worker that must warm up again."""
        if self._prepared is None:
            return
        suite = self._prepared.suite
        if not (suite.is_fast and suite.runner.worker.is_running):
            self.close()

    def close(self) -> None:
        prepared = self._prepared
        self._prepared = None
        if prepared:
            prepared.suite.runner.worker.close()


def _still_holds(known: PreparedSuite, basis: Basis, function: Function) -> bool:
    is_same = known.basis == basis and known.suite.function.span == function.span
    # A blocker's remedy, such as installing a package, may lie outside the workspace.
    return is_same and not known.suite.relevant.blockers
