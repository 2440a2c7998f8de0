"""The handle on the work on several functions."""

import contextlib
import dataclasses
import math
import os
import re
import threading
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from lsr.api.plan.culprit import Suspects
from lsr.api.plan.jobs import Bodies, Job, Texts, as_argument
from lsr.api.plan.scope import Scope
from lsr.api.plan.settling import settle
from lsr.api.plan.solver import solve
from lsr.api.plan.turns import Turns
from lsr.api.resources import Resources
from lsr.api.results import Choice, FunctionResult, Mode, PlanProgress, PlanResult, Progress, Status
from lsr.api.target import Target, basis_of
from lsr.core.errors import LsrError, Stopped
from lsr.core.review import Review, warned
from lsr.core.verdict import Verdict, names_of
from lsr.model.holder import identity_of
from lsr.source.diff import edits_between, unified_diff
from lsr.workspace.pytest_config import CONFIG_FILES
from lsr.workspace.saving import Change, patch_of, write_all
from lsr.workspace.version import Version

# A plan is tested again if things have changed meanwhile, but not for ever.
_MOST_RETESTS = 3
# Each file's text before and after.
Pairs = dict[Path, tuple[str, str]]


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
        self._turns = Turns(resources, self._scope, self._texts, seed, self._cancel)
        self._suspects = Suspects(self._turns)
        self._versions: list[Version] = []
        self._changes: Pairs = {}
        self._unmet: list[str] = []
        self._error: Exception | None = None
        self._events = self._run(self._solve(mode, create))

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
        jobs = [job for job in self._scope.jobs if not self._turns.is_cleared(job)]
        status: Status = "passed"
        if self._cancel.is_set():
            status = "cancelled"
        elif self._changes and self.is_stale:
            status = "stale"
        elif not all(job.program for job in jobs) or self._unmet or self._is_blind(jobs):
            left = [job for job in jobs if not job.program]
            is_open = self._suspects.choices or (left and all(job.withheld for job in left))
            status = "unconfirmed" if is_open else "failed"
        functions, not_run = tuple(map(self._result_of, jobs)), tuple(self._scope.not_run)
        choices = tuple(map(self._choice_of, self._suspects.choices))
        return PlanResult(status, self._summary(jobs), functions, not_run, choices)

    def choose(self, target: str) -> "Plan":
        """Take one of the result's `choices`. Returns this plan, to wait for again."""
        for job in self._suspects.choices:
            if as_argument(job.target.path, job.function) == target:
                self._suspects.choose(job)
                self._events = self._run(self._settle())
                return self
        raise LsrError(f"No fix of {target} is on offer", "take one of the result's choices")

    def cancel(self) -> None:
        """End the search. The bodies that have passed are still confirmed, if that is quick.

        A second cancel, or one while they are confirmed, ends that too.
        """
        if self._cancel.is_set():
            self._turns.grace_ends = -math.inf
        self._cancel.set()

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
        """Of `texts`; or if those are none, of the bodies that are unconfirmed."""
        return _diff_of(self._on_show())

    def patch(self) -> bytes:
        """The diff in each file's own encoding."""
        return patch_of(_as_changes(self._on_show()))

    def write(self) -> None:
        """Save them all. Refuses if the workspace has changed, or any file cannot be written."""
        if self.is_stale:
            raise LsrError(
                "The workspace changed after the search, so no file was written", "run again"
            )
        write_all(_as_changes(self._changes))

    def _on_show(self) -> Pairs:
        jobs = (job for job in self._scope.jobs if job not in self._suspects.choices)
        return self._changes or self._pairs({job: job.withheld for job in jobs if job.withheld})

    def _pairs(self, bodies: Bodies) -> Pairs:
        changed = self._texts.changed(bodies)
        return {path: (self._texts.present(path), text) for path, text in changed.items()}

    def _choice_of(self, job: Job) -> Choice:
        diff = _diff_of(self._pairs({job: job.withheld} if job.withheld else {}))
        return Choice(as_argument(job.target.path, job.function), diff)

    def _run(self, steps: Iterator[PlanProgress]) -> Generator[PlanProgress, None, None]:
        resources = self._resources
        if resources.running:
            resources.running.set()
        resources.running = self._cancel
        try:
            yield from steps
        except Exception as error:
            self._error = error
            raise
        finally:
            if resources.running is self._cancel:
                resources.running = None

    def _solve(self, mode: Mode, create: bool) -> Iterator[PlanProgress]:
        self._versions = self._look()
        yield PlanProgress("", Progress("finding tests"), 0, 0)
        with contextlib.suppress(Stopped):
            identity_of(self._targets[0].settings)  # A missing model is said before the wait.
            self._scope.add(self._targets, mode, create)
            yield from solve(self._turns)
            yield from self._suspects.weigh()
        yield from self._settle()

    def _settle(self) -> Iterator[PlanProgress]:
        for _ in range(_MOST_RETESTS):
            has_changed, self._versions = self.is_stale, self._look()
            yield from settle(self._turns, has_changed=has_changed)
            with contextlib.suppress(Stopped):
                self._unmet = self._scope.unmet_goals(self._turns.bodies)
            self._changes = self._pairs(self._turns.bodies)
            if not self.is_stale:
                break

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
        written = {other.label for other in self._turns.bodies}
        others = [[*set(each) - written] for each in self._scope.tests_of(job).values()]
        if job.program:
            message = f"{job.name} {job.verdict.summary()}."
            own = tuple(each for each in job.verdict.not_run if each not in self._scope.not_run)
            message += dataclasses.replace(job.verdict, unrelated=0, not_run=own).qualifications()
            message += warned(job.progress.warnings)
        elif job in self._suspects.choices:
            message, status = f"A fix of {job.name} would mend the test.", "unconfirmed"
        elif job.withheld:
            status = "unconfirmed"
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
        if choices := [job.name for job in self._suspects.choices]:
            fixes = " or of ".join(choices)
            text = f"{goals} passes with a fix of {fixes}, but the fault may lie elsewhere"
            if len(choices) > 1:
                text = (
                    f"{goals} passes with a fix of {fixes}, and it is not clear which is at fault"
                )
            text += "; choose the function to fix."
        elif goals and not (left or self._unmet):
            text = (
                f"{goals} passes with the new {names_of(solved)}."
                if jobs
                else f"{goals} already passes."
            )
        elif goals:
            text = f"{next(iter(self._unmet), goals)} does not pass yet." + f" {text}" * bool(jobs)
        elif not jobs:
            text = "There is no stub to write."
        if unconfirmed := [j for j in jobs if j.withheld and j.verdict.gaps and not choices]:
            gaps = Verdict(gaps=unconfirmed[0].verdict.gaps)
            text += (
                f" Not confirmed: {names_of(j.name for j in unconfirmed)}.{gaps.qualifications()}"
            )
        if created := [new.qualname for new in self._texts.created if new.qualname not in solved]:
            text += f" New, as a stub: {names_of(created)}."
        if unrun := self._scope.not_run:
            more = f", and {len(unrun) - 1} more" if len(unrun) > 1 else ""
            text += f" Not run: {unrun[0].id} ({unrun[0].reason.rstrip('.')}){more}."
            if re.search("No module named|cannot import name", unrun[0].reason):
                text += " If it needs a new function, make that test pass."
        return text


def _diff_of(pairs: Pairs) -> str:
    return unified_diff({Path(os.path.relpath(path)).as_posix(): pairs[path] for path in pairs})


def _as_changes(pairs: Pairs) -> list[Change]:
    return [Change(path, old, edits_between(old, new)) for path, (old, new) in pairs.items()]
