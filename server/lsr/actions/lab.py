"""Keeps a function's tests found and warm for as long as nothing that matters changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lsr.actions.job import Job
from lsr.testing.discovery import discover
from lsr.testing.index import Index
from lsr.testing.interpreter import find_interpreter
from lsr.testing.runner import Runner
from lsr.testing.suite import Suite
from lsr.testing.watcher import Watcher
from lsr.testing.worker import ShouldStop, Worker, gaps_in
from lsr.testing.workspace import Workspace


@dataclass(frozen=True)
class Prepared:
    job: Job
    index: Index
    suite: Suite
    stamps: list[object]

    def serves(self, job: Job, stamps: list[object]) -> bool:
        """The strategy has no bearing on the tests."""
        settings = replace(job.settings, strategy=self.job.settings.strategy)
        return (self.job, self.stamps) == (replace(job, settings=settings), stamps)


class Lab:
    def __init__(self, notify: Callable[[str], None], watch: bool = False) -> None:
        """With `watch`, work is reused between jobs; a single command has no use for that."""
        self._notify, self._watch = notify, watch
        self._workspace: Workspace | None = None
        self._watcher: Watcher | None = None
        self._prepared: Prepared | None = None
        self._changed = False

    def prepare(self, job: Job, should_stop: ShouldStop = lambda: False) -> Prepared:
        function = job.function()
        workspace = self._workspace_for(job)
        if not (self._watcher and self._watcher.is_reliable()) or self._changed:
            self._changed = False
            workspace.rescan()
            self._drop()
        # The watcher's news may still be on its way when a command follows a save at once.
        stamps = [workspace.stamp(path) for path in workspace.files] if self._watch else []
        if self._prepared and self._prepared.serves(job, stamps):
            self._prepared.suite.runner.should_stop = should_stop
            return self._prepared
        self._drop()
        worker = Worker(find_interpreter(job.settings.python, job.root), job.root, job.settings)
        try:
            worker.start(should_stop)
            if gaps := gaps_in(worker.hello["layers"]):
                self._notify(gaps)
            runner = Runner(workspace, job.path, function, worker)
            runner.should_stop = should_stop
            index = Index(workspace)
            selection = discover(runner, index, job.settings, job.tests, job.exclude)
        except BaseException:
            worker.close()
            raise
        if selection.caveat:
            self._notify(selection.caveat)
        self._prepared = Prepared(job, index, Suite(runner, selection), stamps)
        return self._prepared

    def _workspace_for(self, job: Job) -> Workspace:
        if self._workspace is None or self._workspace.root != job.root:
            self.close()
            self._workspace = Workspace(job.root)
            self._watcher = Watcher(job.root, self._on_change) if self._watch else None
        self._workspace.buffers = dict(job.buffers)
        return self._workspace

    def _on_change(self) -> None:
        self._changed = True

    def _drop(self) -> None:
        prepared, self._prepared = self._prepared, None
        if prepared:
            prepared.suite.runner.worker.close()

    def close(self) -> None:
        self._drop()
        if self._watcher:
            self._watcher.close()
        self._workspace = self._watcher = None
