"""The handle on the work on several functions."""

import contextlib
import dataclasses
import os
import re
import threading
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from lsr.api.plan.jobs import Job, Texts, as_argument
from lsr.api.plan.scope import Scope
from lsr.api.plan.solver import Solver
from lsr.api.resources import Resources
from lsr.api.results import FunctionResult, Mode, PlanProgress, PlanResult, Progress, Status
from lsr.api.target import Target, basis_of
from lsr.core.errors import LsrError, Stopped
from lsr.core.review import Review, warned
from lsr.core.verdict import names_of
from lsr.model.holder import identity_of
from lsr.source.diff import edits_between, unified_diff
from lsr.workspace.pytest_config import CONFIG_FILES
from lsr.workspace.saving import Change, patch_of, write_all
from lsr.workspace.version import Version

# A plan is tested again if things have changed meanwhile, but not for ever.
_MOST_RETESTS = 3


class Plan:
    """Iterate over it for a stream of `PlanProgress`, or call `wait`. Nothing runs until then.

    `cancel` may be called from any thread.
    """

    def __init__(
        self, resources: Resources, targets: Sequence[Target], mode: Mode, create: bool, seed: int
    ) -> None:
        self._resources, self._targets = resources, list(targets)
        self._cancel, self._texts = threading.Event(), Texts(resources)
        self._scope = Scope(self._texts, self._cancel.is_set)
        self._solver = Solver(resources, self._scope, self._texts, seed, self._cancel)
        self._versions: list[Version] = []
        self._changes: dict[Path, tuple[str, str]] = {}
        self._unmet: list[str] = []
        self._error: Exception | None = None
        self._events = self._run(mode, create)

    def __iter__(self) -> Iterator[PlanProgress]:
        while True:
            with self._resources.turn:
                progress = next(self._events, None)
            if progress is None:
                return
            yield progress

    def wait(self) -> PlanResult:
        for _ in self:
            pass
        if self._error:
            raise self._error
        jobs = [job for job in self._scope.jobs if not self._solver.is_cleared(job)]
        status: Status = "passed"
        if self._cancel.is_set():
            status = "cancelled"
        elif self._changes and self.is_stale:
            status = "stale"
        elif not all(job.program for job in jobs) or self._unmet or self._is_blind(jobs):
            status = "failed"
        functions = tuple(map(self._result_of, jobs))
        return PlanResult(status, self._summary(jobs), functions, tuple(self._scope.not_run))

    def cancel(self) -> None:
        """End soon. The bodies that have passed stay on offer."""
        self._cancel.set()
        if search := self._solver.running:
            search.cancel()

    @property
    def is_stale(self) -> bool:
        """Whether code or configuration has changed since the bodies were last tested."""
        return any(
            path.suffix == ".py" or path.name in CONFIG_FILES or not self._is_restless(path)
            for before, now in zip(self._versions, self._look(), strict=False)
            for path in now.changes_from(before)
        )

    def texts(self) -> dict[Path, tuple[str, str]]:
        """Each file that would change, before and after: new stubs, and the bodies that pass."""
        return dict(self._changes)

    def diff(self) -> str:
        names = (Path(os.path.relpath(path)).as_posix() for path in self._changes)
        return unified_diff(dict(zip(names, self._changes.values(), strict=True)))

    def patch(self) -> bytes:
        """The diff in each file's own encoding."""
        return patch_of(self._as_changes())

    def write(self) -> None:
        """Save them all. Refuses if the workspace has changed, or any file cannot be written."""
        if self.is_stale:
            raise LsrError(
                "The workspace changed after the search, so no file was written", "run again"
            )
        write_all(self._as_changes())

    def _as_changes(self) -> list[Change]:
        return [
            Change(path, before, edits_between(before, after))
            for path, (before, after) in self._changes.items()
        ]

    def _run(self, mode: Mode, create: bool) -> Generator[PlanProgress, None, None]:
        resources, solver = self._resources, self._solver
        if resources.running:
            resources.running.set()
        resources.running = self._cancel
        try:
            self._versions = self._look()
            yield PlanProgress("", Progress("finding tests"), 0, 0)
            with contextlib.suppress(Stopped):
                identity_of(self._targets[0].settings)  # A missing model is said before the wait.
                self._scope.add(self._targets, mode, create)
                yield from solver.solve()
            for _ in range(_MOST_RETESTS):
                has_changed, self._versions = self.is_stale, self._look()
                yield from solver.settle(has_changed)
                with contextlib.suppress(Stopped):
                    self._unmet = self._scope.unmet_goals(solver.bodies)
                changed = self._texts.changed(solver.bodies)
                self._changes = {p: (self._texts.present(p), text) for p, text in changed.items()}
                if not self.is_stale:
                    break
        except Exception as error:
            self._error = error
            raise
        finally:
            if resources.running is self._cancel:
                resources.running = None

    def _look(self) -> list[Version]:
        first_of_each = {target.root: target for target in self._targets}.values()
        return [basis_of(target, self._resources.buffers).version for target in first_of_each]

    def _is_restless(self, path: Path) -> bool:
        searches = (job.search for job in self._scope.jobs if job.search)
        return any(search.disregards(path) for search in searches)

    def _is_blind(self, jobs: list[Job]) -> bool:
        return not (jobs or self._scope.goals) and bool(self._scope.not_run)

    def _result_of(self, job: Job) -> FunctionResult:
        message, status = job.message or f"{job.name} did not get its turn.", job.verdict.status
        written = {other.label for other in self._solver.bodies}
        others = [[*set(each) - written] for each in self._scope.tests_of(job).values()]
        if job.program:
            message = f"{job.name} {job.verdict.summary()}."
            own = tuple(each for each in job.verdict.not_run if each not in self._scope.not_run)
            message += dataclasses.replace(job.verdict, unrelated=0, not_run=own).qualifications()
            message += warned(job.progress.warnings)
        elif others and all(others):
            needed = names_of(sorted({label for each in others for label in each}))
            message, status = f"{job.name} cannot be tested without {needed}.", "failed"
        elif job.error:
            status = "no-tests" if job.error.code == "no-tests" else "error"
        else:
            status = "failed"
        progress = dataclasses.replace(job.progress, seconds=job.seconds)
        target, review = as_argument(job.target.path, job.function), job.review
        return FunctionResult(
            target, status, message, progress, review if job.program else Review()
        )

    def _summary(self, jobs: list[Job]) -> str:
        solved, left = [j.name for j in jobs if j.program], [j.name for j in jobs if not j.program]
        goals, count = ", ".join(self._scope.goals), len(jobs)
        if self._cancel.is_set() and not jobs:
            return "Cancelled."
        text = f"{len(solved)} of {count} function{'s pass' if count != 1 else ' passes'}"
        text += f"; left: {names_of(left)}." if left else "."
        if goals and not (left or self._unmet):
            text = (
                f"{goals} passes with the new {names_of(solved)}."
                if jobs
                else f"{goals} already passes."
            )
        elif goals:
            text = f"{next(iter(self._unmet), goals)} does not pass yet." + f" {text}" * bool(jobs)
        elif not jobs:
            text = "There is no stub to write."
        if created := [new.qualname for new in self._texts.created if new.qualname not in solved]:
            text += f" New, as a stub: {names_of(created)}."
        if unrun := self._scope.not_run:
            more = f", and {len(unrun) - 1} more" if len(unrun) > 1 else ""
            text += f" Not run: {unrun[0].id} ({unrun[0].reason.rstrip('.')}){more}."
            if re.search("No module named|cannot import name", unrun[0].reason):
                text += " If it needs a new function, make that test pass."
        return text
