"""What the phases of one run share: its options, its cancel, its budget and the phase on show."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from lsr.core.cancel import Cancel
from lsr.judge.confirm.runs import SharedRuns
from lsr.session.budget import Budget
from lsr.session.changes import EditWatch
from lsr.session.results import Phase
from lsr.session.session import Session


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    # If not, it only tests the bodies that there are, and needs no model.
    writes: bool = True
    # The passes that were offered before do not end it.
    wants_another: bool = False
    # If not, it ends at a body that passes the chosen tests, and a later run confirms that.
    confirms: bool = True
    # Whether the model starts while the tests are being found.
    starts_early: bool = True
    # For several functions that one run of the suite confirms.
    shared_runs: SharedRuns | None = None


class Control:
    def __init__(self, session: Session, options: RunOptions, cancel: Cancel) -> None:
        self.session = session
        self.options = options
        self.cancel = cancel
        # For the model and the sandbox: a cancel, an edit or the end of the budget stops them.
        self.interruption = cancel.or_when(self._is_overtaken_or_late)
        self.settings = session.target.settings
        self.budget = Budget(session.resources.clock, self.settings.budget)
        self.phase: Phase = "finding tests"
        self._edits: EditWatch | None = None

    @property
    def edits(self) -> EditWatch:
        assert self._edits, "The run has no basis yet."
        return self._edits

    def take_up_the_present(self) -> None:
        """The files and the settings as they are now become the basis."""
        self.settings = self.session.target.settings
        self.budget.limit = self.settings.budget
        self.phase = "finding tests"
        self.session.rebase()
        self._edits = EditWatch(self.session.tracker, self.session.resources.clock)

    def show(self) -> Iterator[None]:
        """Hand an event to whoever iterates over the run."""
        self.session.offer_the_best()
        yield
        self.cancel.raise_if_set()  # Another search may have taken the model and the suite over.

    @contextlib.contextmanager
    def beside_the_budget(self, phase: Phase | None = None) -> Iterator[None]:
        before = self.phase
        self.phase = phase or before
        try:
            with self.budget.free():
                yield
        finally:
            self.phase = before

    def _is_overtaken_or_late(self) -> bool:
        if self.phase == "confirming" and self.edits.is_due:  # Nothing else looks meanwhile.
            self.edits.look()
        return self.edits.has_overtaken or self.budget.has_run_out
