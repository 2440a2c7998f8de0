"""Keeps a function's tests found and warm for as long as their basis stays the same."""

import time
from dataclasses import dataclass

from lsr.core import log
from lsr.core.protocols import Notify, ShouldStop
from lsr.judge.basis import Basis
from lsr.judge.discovery import discover
from lsr.judge.findings import Memory
from lsr.judge.runner import Runner
from lsr.judge.suite import Suite
from lsr.judge.worker import Worker, gaps_in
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
    should_stop: ShouldStop,
) -> Runner:
    """Without a function, the runner tests the files as they stand."""
    worker.start(should_stop)
    index = Index(workspace)
    command = command_for(index, basis.path, basis.tests, bool(worker.hello["pytest"]))
    runner = Runner(index, command, basis.path, function, worker)
    runner.should_stop = should_stop
    return runner


class SuiteCache:
    def __init__(self, notify: Notify, memory: Memory) -> None:
        self._notify, self._memory = notify, memory
        self._workspace: Workspace | None = None
        self._prepared: PreparedSuite | None = None

    def prepare(self, basis: Basis, function: Function, should_stop: ShouldStop) -> PreparedSuite:
        known = self._prepared
        is_same = known and (known.basis, known.suite.function.span) == (basis, function.span)
        # A blocker's remedy, such as installing a package, may lie outside the workspace.
        if known and is_same and not known.suite.relevant.blockers:
            known.suite.runner.should_stop = should_stop
            return known
        if self._workspace is None or self._workspace.root != basis.root:
            self._workspace = Workspace(basis.root)
        workspace, began = self._workspace, time.monotonic()
        workspace.buffers = dict(basis.version.unsaved)
        workspace.rescan()
        relevant = self._memory.recall(basis, function)
        # The worker has run no workspace code, and holds the compiled tests.
        if known and relevant and known.basis.changes_beside_target(basis) == set():
            worker, self._prepared = known.suite.runner.worker, None
        else:
            self.close()
            worker = worker_for(basis)
        try:
            runner = runner_for(basis, function, workspace, worker, should_stop)
            if gaps := gaps_in(worker.hello["layers"]):
                self._notify(gaps)
            relevant = relevant or discover(runner, basis.tests, basis.exclude)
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

    def drop_if_spoilt(self) -> None:
        """A run that ended in mid-test leaves a worker that must warm up again."""
        suite = self._prepared and self._prepared.suite
        if suite and not (suite.is_fast and suite.runner.worker.is_running):
            self.close()

    def close(self) -> None:
        prepared, self._prepared = self._prepared, None
        if prepared:
            prepared.suite.runner.worker.close()
