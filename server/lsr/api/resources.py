"""What a client owns, and its searches borrow."""

import threading
import time
from collections.abc import Mapping
from pathlib import Path

from lsr.core.protocols import Notify
from lsr.core.recording import Recording
from lsr.judge.cache import SuiteCache
from lsr.model.holder import ModelHolder
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index

_RESCAN_SECONDS = 2.0


class Resources:
    def __init__(self, notify: Notify, recording: Recording | None) -> None:
        self.notify, self.recording = notify, recording
        self.buffers: Mapping[Path, str] = {}
        self.models = ModelHolder(notify, recording)
        self.search_suites = SuiteCache(notify)
        # Held while the model or a search's suite is in use.
        self.turn = threading.RLock()
        # The cancel of the run in progress.
        self.running: threading.Event | None = None
        # A check has a suite of its own, so that it need not wait for a search.
        self.check_suites = SuiteCache(notify)
        self.check_turn = threading.Lock()
        self._workspaces: dict[Path, tuple[Workspace, float]] = {}

    @property
    def is_searching(self) -> bool:
        running = self.running
        return running is not None and not running.is_set()

    def index(self, root: Path) -> Index:
        """For guesses, which may miss a file that is new. No verdict rests on it."""
        workspace, scanned = self._workspaces.get(root) or (Workspace(root), 0.0)
        if time.monotonic() - scanned > _RESCAN_SECONDS:
            workspace.rescan()
            self._workspaces[root] = workspace, time.monotonic()
        workspace.buffers = dict(self.buffers)
        return Index(workspace)

    def close(self) -> None:
        if running := self.running:
            running.set()
        with self.turn, self.check_turn:
            self.search_suites.close()
            self.check_suites.close()
            self.models.close()
