"""What a client owns, and its sessions borrow."""

import contextlib
import threading
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path

from lsr.core.cancel import Cancel
from lsr.core.clock import Clock
from lsr.core.protocols import Notify
from lsr.core.recording import Recording
from lsr.judge.parallel import ParallelJudge
from lsr.judge.run.cache import SuiteCache
from lsr.judge.select.findings import Memory
from lsr.model.holder import ModelHolder
from lsr.review.answers.answers import KeptAnswers
from lsr.workspace.guesses import Guesses
from lsr.workspace.index import Index
from lsr.workspace.keeping import Keeping
from lsr.workspace.transaction import recover


class Resources:
    def __init__(
        self, notify: Notify, recording: Recording | None = None, *, keeps: bool = True
    ) -> None:
        """Unless it `keeps` them on disk, answers last only as long as it does."""
        self.notify = notify
        self.recording = recording
        self.clock = Clock()
        # An editor's unsaved texts, which count in place of the files.
        self.buffers: Mapping[Path, str] = {}
        self.models = ModelHolder(notify, recording)
        self.findings = Memory()
        self.answers = Keeping(KeptAnswers, "answers", notify, is_on_disk=keeps)
        self.search_suites = SuiteCache(notify, self.findings)
        # Ending work waits for locks and threads, so the garbage collector must never be the one.
        self.unfinished: set[object] = set()
        # A run that nobody iterates to its end cannot close its own.
        self.lanes = weakref.WeakSet[ParallelJudge]()
        # Held while the model or a search's suite is in use.
        self.turn = threading.RLock()
        # A check has a suite of its own, so that it need not wait for a search.
        self.check_suites = SuiteCache(notify, self.findings)
        self.check_turn = threading.Lock()
        self._claim: Cancel | None = None
        self._guesses: dict[Path, Guesses] = {}
        self._guessing = threading.Lock()
        for path in recover():
            notify(f"An earlier write was cut short, so {path} was put back as it was.")

    def set_buffers(self, buffers: Mapping[Path, str]) -> None:
        self.buffers = {Path(path).resolve(): text for path, text in buffers.items()}

    @contextlib.contextmanager
    def claimed_by(self, cancel: Cancel) -> Iterator[None]:
        """There is one model, so the operation with this token cancels the one before it."""
        if not cancel.is_set():
            self._cancel_the_claim()
            self._claim = cancel
        try:
            yield
        finally:
            if self._claim is cancel:
                self._claim = None

    def is_claimed_by(self, cancel: Cancel) -> bool:
        claim = self._claim
        return claim is not None and cancel.is_part_of(claim)

    @property
    def is_searching(self) -> bool:
        claim = self._claim
        return claim is not None and not claim.is_set()

    def guesses(self, root: Path) -> Guesses:
        with self._guessing:
            if root not in self._guesses:
                self._guesses[root] = Guesses(root)
            return self._guesses[root]

    def index(self, root: Path, edited: Path) -> Index:
        """It may miss the latest change. No verdict rests on it."""
        return self.guesses(root).index(self.buffers, edited)

    def close(self) -> None:
        self._cancel_the_claim()
        with self.turn, self.check_turn:
            for lanes in self.lanes:
                lanes.close()
            self.search_suites.close()
            self.check_suites.close()
            self.findings.forget()
            self.models.close()
        with self._guessing:
            for guesses in self._guesses.values():
                guesses.close()
            self._guesses.clear()

    def _cancel_the_claim(self) -> None:
        if claim := self._claim:
            claim.set()
