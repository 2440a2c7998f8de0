"""What a client owns, and its searches borrow."""

import threading
import weakref
from collections.abc import Mapping
from pathlib import Path

from lsr.core.protocols import Notify
from lsr.core.recording import Recording
from lsr.judge.cache import SuiteCache
from lsr.judge.confirm.runs import Shared
from lsr.judge.findings import Memory
from lsr.judge.parallel import ParallelJudge
from lsr.model.holder import ModelHolder
from lsr.workspace.guesses import Guesses
from lsr.workspace.index import Index
from lsr.workspace.transaction import recover


class Resources:
    def __init__(self, notify: Notify, recording: Recording | None) -> None:
        self.notify, self.recording = notify, recording
        for path in recover():
            notify(f"An earlier write was cut short, so {path} was put back as it was.")
        self.buffers: Mapping[Path, str] = {}
        self.models = ModelHolder(notify, recording)
        self.findings = Memory()
        self.search_suites = SuiteCache(notify, self.findings)
        # For a plan, whose functions are confirmed by one run of the suite.
        self.shared_runs: Shared | None = None
        # A run that nobody iterates to its end cannot close its own.
        self.lanes = weakref.WeakSet[ParallelJudge]()
        # Held while the model or a search's suite is in use.
        self.turn = threading.RLock()
        # The cancel of the run in progress.
        self.running: threading.Event | None = None
        # A check has a suite of its own, so that it need not wait for a search.
        self.check_suites = SuiteCache(notify, self.findings)
        self.check_turn = threading.Lock()
        self._guesses: dict[Path, Guesses] = {}
        self._guessing = threading.Lock()

    @property
    def is_searching(self) -> bool:
        running = self.running
        return running is not None and not running.is_set()

    def guesses(self, root: Path) -> Guesses:
        with self._guessing:
            if root not in self._guesses:
                self._guesses[root] = Guesses(root)
            return self._guesses[root]

    def index(self, root: Path, edited: Path) -> Index:
        """It may miss the latest change. No verdict rests on it."""
        return self.guesses(root).index(self.buffers, edited)

    def close(self) -> None:
        if running := self.running:
            running.set()
        with self.turn, self.check_turn:
            for lanes in self.lanes:
                lanes.close()
            self.search_suites.close()
            self.check_suites.close()
            self.findings.forget()
            self.models.close()
        with self._guessing:
            while self._guesses:
                self._guesses.popitem()[1].close()
