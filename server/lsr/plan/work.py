"""The work on several functions, from start to end: find, solve, confirm, offer."""

import contextlib
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.model.holder import identity_of
from lsr.plan.culprit import Suspects
from lsr.plan.jobs import Job
from lsr.plan.outcome import PlanOutcome
from lsr.plan.results import PlanProgress, PlanResult
from lsr.plan.scope import Scope, Wanted
from lsr.plan.settling import settle
from lsr.plan.solver import solve
from lsr.plan.texts import Texts
from lsr.plan.turns import Turns
from lsr.session.events import Events
from lsr.session.resources import Resources
from lsr.session.results import Mode, Progress
from lsr.session.saving import with_answers, write_with
from lsr.session.session import Session
from lsr.session.target import Target, basis_of
from lsr.workspace.pytest_config import CONFIG_FILES
from lsr.workspace.saving import Change
from lsr.workspace.version import Version

# A plan is tested again if things have changed meanwhile, but not for ever.
_MOST_RETESTS = 3
# After a cancel, the bodies that have passed get this long to be confirmed.
_GRACE_SECONDS = 30.0


class Work:
    def __init__(
        self,
        resources: Resources,
        targets: Sequence[Target],
        mode: Mode,
        *,
        create: bool,
        seed: int,
        wanted: Wanted = "any",
        within: Path | None = None,
    ) -> None:
        if mode not in ("generate", "fix") or not targets:
            raise LsrError("A plan needs a target, and the mode generate or fix")
        self._resources = resources
        self._targets = list(targets)
        self._cancel = Cancel()
        self._second_cancel = Cancel()
        self._texts = Texts(resources)
        self._scope = Scope(self._texts, self._cancel, wanted=wanted, within=within)
        self.turns = Turns(resources, self._scope, self._texts, seed, self._cancel)
        self._suspects = Suspects(self.turns)
        self._versions: list[Version] = []
        self._unmet_goals: list[str] = []
        # The new stubs, the confirmed bodies, and the tests from answers about them.
        self.changes: list[Change] = []
        self.events = self._events_of(self._solve(mode, create=create))

    def _solve(self, mode: Mode, *, create: bool) -> Iterator[PlanProgress]:
        self._versions = self._look()
        yield PlanProgress("", Progress("finding tests"), 0, 0)
        with contextlib.suppress(Stopped):
            identity_of(self._targets[0].settings)  # A missing model is said before the wait.
            self._scope.add(self._targets, mode, create=create)
            yield from solve(self.turns)
            yield from self._suspects.weigh()
        yield from self._settle()

    def _settle(self) -> Iterator[PlanProgress]:
        for _ in range(_MOST_RETESTS):
            self._grant_grace_once()
            has_changed = self.is_stale
            self._versions = self._look()
            yield from settle(self.turns, has_changed=has_changed)
            with contextlib.suppress(Stopped):
                self._unmet_goals = self._scope.unmet_goals(self.turns.bodies)
            changes = self._texts.changes(self.turns.bodies)
            self.changes = with_answers(changes, self._sessions, self._resources.buffers)
            if not self.is_stale:
                break

    def wait(self) -> PlanResult:
        self.events.finish()
        outcome = PlanOutcome(
            self.turns,
            choices=self._suspects.choices,
            unmet_goals=self._unmet_goals,
            is_stale=bool(self.changes) and self.is_stale,
        )
        return outcome.result()

    def choose(self, target: str) -> None:
        for job in self._suspects.choices:
            if job.argument == target:
                self._suspects.choose(job)
                self.events = self._events_of(self._settle())
                return
        raise LsrError(f"No fix of {target} is on offer", "take one of the result's choices")

    def cancel(self) -> None:
        if self._cancel.is_set():
            self._second_cancel.set()
        self._cancel.set()

    @property
    def is_stale(self) -> bool:
        return any(
            path.suffix == ".py" or path.name in CONFIG_FILES or not self._is_restless(path)
            for before, now in zip(self._versions, self._look(), strict=False)
            for path in now.changes_from(before)
        )

    def changes_on_show(self) -> list[Change]:
        """`changes`; or if those are none, the bodies that are unconfirmed."""
        jobs = (job for job in self._scope.jobs if job not in self._suspects.choices)
        withheld = {job: job.withheld.program for job in jobs if job.withheld}
        return self.changes or self._texts.changes(withheld)

    def write(self) -> None:
        if self.is_stale:
            raise LsrError(
                "The workspace changed after the search, so no file was written", "run again"
            )
        write_with(self.changes, self._sessions)

    @property
    def jobs(self) -> list[Job]:
        """Without the suspects that another function's fix has cleared."""
        return [job for job in list(self._scope.jobs) if not self.turns.is_cleared(job)]

    @property
    def choices(self) -> list[Job]:
        return self._suspects.choices

    @property
    def _sessions(self) -> list[Session]:
        """Those of the bodies that pass."""
        return [job.session for job in self.turns.bodies if job.session]

    def _grant_grace_once(self) -> None:
        if self._cancel.is_set() and self.turns.testing_cancel is self._cancel:
            clock = self._resources.clock
            self.turns.testing_cancel = self._second_cancel.or_after(_GRACE_SECONDS, clock)

    def _events_of(self, steps: Iterator[PlanProgress]) -> Events[PlanProgress]:
        def with_the_model() -> Generator[PlanProgress, None, None]:
            with self._resources.claimed_by(self._cancel):
                yield from steps

        return Events(with_the_model(), self._resources)

    def _look(self) -> list[Version]:
        one_for_each_root = {target.root: target for target in self._targets}.values()
        return [basis_of(target, self._resources.buffers).version for target in one_for_each_root]

    def _is_restless(self, path: Path) -> bool:
        sessions = (job.session for job in self._scope.jobs if job.session)
        return any(session.tracker.disregards(path) for session in sessions)
