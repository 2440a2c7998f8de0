"""Solves a scope's functions in a workable order, each over the bodies found so far."""

import copy
import dataclasses
import math
import random
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterator

from lsr.api.plan.culprit import clear_culprit
from lsr.api.plan.jobs import Bodies, Job, Texts
from lsr.api.plan.scope import Scope, surveying
from lsr.api.resources import Resources
from lsr.api.results import PlanProgress, Progress
from lsr.api.search import Search
from lsr.api.state import State
from lsr.api.target import function_of
from lsr.core.errors import LsrError
from lsr.core.review import Review
from lsr.core.verdict import Program
from lsr.judge.findings import is_within
from lsr.search.base import Parameters

# A function gets this much of its budget at first. It may be easier once the others are written.
_FIRST_SHARE = 0.4
# And at most this much each time that a later function's failure points back to it.
_GOING_BACK_SHARE = 0.25
_LEAST_SECONDS = 0.05
# After a cancel, the bodies that have passed get this long to be confirmed.
_GRACE_SECONDS = 30.0
# A body that confirming has changed so often is given up.
_MOST_CHANGES = 3
# These would end every other search in the same way.
_FATAL = ("no-model", "model-crashed", "interpreter")
Turn = Generator[PlanProgress, None, bool]


class Solver:
    def __init__(
        self, resources: Resources, scope: Scope, texts: Texts, seed: int, cancel: threading.Event
    ) -> None:
        self._scope, self._texts, self._seed, self._cancel = scope, texts, seed, cancel
        # The same model and sandboxes, with texts of its own.
        self._resources = copy.copy(resources)
        self._resources.running, self._resources.shared_runs = None, {}
        # Fixes of which the user has to pick one.
        self.choices: list[Job] = []
        # Until when a cancel lets the work go on.
        self._grace_ends = 0.0
        # In the order in which they were first solved or set aside.
        self._written: dict[Job, None] = {}

    @property
    def bodies(self) -> Bodies:
        return {job: job.program for job in self._written if job.program}

    def solve(self) -> Iterator[PlanProgress]:
        for share in (_FIRST_SHARE, 1.0) if len(self._scope.jobs) > 1 else (1.0,):
            while (yield from self._round(share)):
                pass
            for job in [j for j in self._scope.jobs if self._scope.passes_as_it_is(j, self.bodies)]:
                self._scope.jobs.remove(job)
                self._written.pop(job, None)

    def stop_at_once(self) -> None:
        self._grace_ends = -math.inf

    def _must_stop(self) -> bool:
        return self._cancel.is_set() and time.monotonic() > self._grace_ends

    def settle(self, has_changed: bool) -> Iterator[PlanProgress]:
        """Confirms the bodies as they would be written. While none changes, one run serves all."""
        if self._cancel.is_set() and not self._grace_ends:
            self._grace_ends = time.monotonic() + _GRACE_SECONDS
        if has_changed:
            self._resources.shared_runs = {}
            for job in self.bodies:
                job.confirmed_beside = None
        changes = Counter[Job]()
        while due := [job for job in self.bodies if job.confirmed_beside != self._others(job)]:
            bodies, unconfirmed = self.bodies, []
            # The latest first: the tests that it shares with earlier ones were its own.
            for job in reversed(due):
                if not (yield from self._confirm(job, may_change=changes[job] < _MOST_CHANGES)):
                    unconfirmed.append(job)
                if self.bodies != bodies:
                    changes[job] += 1
                    break
            else:
                for job in unconfirmed:
                    job.program, job.withheld = None, job.program

    def _confirm(self, job: Job, *, may_change: bool) -> Turn:
        """One that the suite refutes is searched for again, or else loses its body."""
        before, others = job.program, self._others(job)
        if self._must_stop():
            job.message = f"{job.name} passes its tests, but was not confirmed before the cancel."
            return False
        is_pass = yield from self._turn(job, 0, others, confirms=True)
        if not is_pass and (self._must_stop() or job.verdict.share == 1):
            return False
        if is_pass and (may_change or job.program == before):
            return True
        job.program = job.tentative = None
        left = job.target.settings.budget - job.spent
        if may_change and not self._cancel.is_set() and not job.error:
            is_pass = yield from self._turn(job, left, others, confirms=True)
            return is_pass or (yield from self._go_back(job))
        job.progress = dataclasses.replace(job.progress, is_stale=job.verdict.is_pass)
        return False

    def weigh_the_suspects(self) -> Iterator[PlanProgress]:
        """A test that one fix mends may be mended in another function too, and rightly so."""
        for first in [job for job in self.bodies if job.suspected_by]:
            rivals = [
                job
                for job in self._scope.jobs
                if self.is_cleared(job) and job.suspected_by >= first.suspected_by
            ]
            if not (rivals and first.program):
                continue
            others, fixes = self._others(first), {first: first.program}
            for job in rivals:
                seconds = _FIRST_SHARE * job.target.settings.budget - job.spent
                if (yield from self._turn(job, seconds, others)) and job.program:
                    fixes[job], job.program = job.program, None
            first.program = None
            self._offer(fixes)

    def _offer(self, fixes: Bodies) -> None:
        for job, program in fixes.items():
            job.withheld = program
        self.choices += fixes
        if not self._cancel.is_set() and (culprit := clear_culprit(fixes, self._cancel.is_set)):
            self.choose(culprit)

    def choose(self, chosen: Job) -> None:
        chosen.program = chosen.withheld
        for job in [each for each in self.choices if each.suspected_by & chosen.suspected_by]:
            job.withheld = None
            self.choices.remove(job)

    def _others(self, job: Job) -> dict[Job, Program]:
        return {other: program for other, program in self.bodies.items() if other is not job}

    def is_cleared(self, job: Job) -> bool:
        """Other functions have mended each test that it was suspected for."""
        verdicts = (other.verdict for other in self.bodies if other is not job)
        passed = [test.id for each in verdicts for test in each.tests if test.outcome == "passed"]
        mended = {key for key in job.suspected_by if any(is_within(t, [key]) for t in passed)}
        return bool(mended) and mended == job.suspected_by and not job.program

    def _round(self, share: float) -> Turn:
        """Each function that has reason to gets a turn. Whether that has changed anything."""
        has_changed, done = False, set[Job]()
        while due := [j for j in self._scope.jobs if j not in done and self._is_due(j, share)]:
            job = min(due, key=self._rank)
            done.add(job)
            was_known, job.tried = job in self._written, (share, self._around(job))
            is_solved = yield from self._turn(job, share * job.target.settings.budget - job.spent)
            is_solved = is_solved or (yield from self._go_back(job))
            has_changed |= is_solved or (job in self._written and not was_known)
        return has_changed

    def _is_due(self, job: Job, share: float) -> bool:
        if job.program or job.withheld or self.is_cleared(job) or self._cancel.is_set():
            return False
        if job.error and job.tried:
            return job.tried[1] != self._around(job)
        has_time = share * job.target.settings.budget - job.spent > _LEAST_SECONDS
        is_new = job.tried != (share, self._around(job))
        return is_new and (has_time or bool(job.verdict.waits_for))

    def _rank(self, job: Job) -> tuple[bool, bool, int]:
        """First what all its tests can judge, then what some can and most are waiting for."""
        is_ready = self._readiness(job)
        return not any(is_ready), not all(is_ready), 0 if all(is_ready) else -len(is_ready)

    def _readiness(self, job: Job) -> list[bool]:
        """For each of its tests, whether the other stubs that it needs are written."""
        written = {other.label for other in self.bodies}
        return [written.issuperset(others) for others in self._scope.tests_of(job).values()]

    def _around(self, job: Job) -> Bodies:
        """A function that no test can judge alone is searched together with tentative bodies."""
        bodies = self._others(job)
        if any(self._readiness(job)):
            return bodies
        partners = {label for others in self._scope.tests_of(job).values() for label in others}
        return bodies | {
            other: other.tentative
            for other in self._written
            if other.tentative and not other.program and other is not job
            if other.label in partners or job.label in other.verdict.waits_for
        }

    def _go_back(self, job: Job) -> Turn:
        """Its best body may be right, and an earlier one, which all its failures run, wrong."""
        best, verdict, around = job.progress.best, job.verdict, self._around(job)
        failing = [test for test in verdict.failures if not test.waits_for]
        is_broken = verdict.is_fragment or any(test.raised == "NameError" for test in failing)
        if not (best and failing and around) or is_broken or self._cancel.is_set():
            return False
        bodies, tests = {**around, job: best.program}, [test.id for test in failing[:5]]
        buffers = self._texts.buffers(bodies)
        with surveying(job.target, job.target.tests, buffers, self._cancel.is_set) as surveyor:
            reached = surveyor.reached_by(tests)
        for earlier in reversed(list(around)) if reached else ():
            budget = earlier.target.settings.budget
            seconds = min(budget - earlier.spent, _GOING_BACK_SHARE * budget)
            if not all((earlier.target.path, earlier.name) in each for each in reached):
                continue
            kept = earlier.progress, earlier.message, earlier.error
            others = {other: program for other, program in bodies.items() if other is not earlier}
            if (yield from self._turn(earlier, seconds, others)):
                return (yield from self._turn(job, 0))
            latest = earlier.progress
            earlier.progress, earlier.message, earlier.error = kept
            counts = {"tokens": latest.tokens, "candidates": latest.candidates}
            earlier.progress = dataclasses.replace(earlier.progress, **counts)  # type: ignore[arg-type]
        return False

    def _turn(
        self, job: Job, seconds: float, around: Bodies | None = None, *, confirms: bool = False
    ) -> Turn:
        """Whether it passes. Without seconds, only the bodies that it has are tested."""
        around = self._around(job) if around is None else around
        try:
            self._resources.buffers = self._texts.buffers(around)
            # Only stubs leave it to the end. Which fix is the best depends on the whole suite.
            confirms = confirms or job.mode == "fix" or len(self._scope.jobs) == 1
            yield from self._search(job, seconds, confirms=confirms)
        except LsrError as error:
            if error.code in _FATAL:
                raise
            job.error, job.message = error, str(error)
            job.progress = dataclasses.replace(job.progress, best=None)
            return False
        job.error = None
        is_current = not job.progress.is_stale
        is_pass = job.progress.verified if confirms else is_current and _passes_so_far(job)
        job.withheld = None
        if is_pass:
            job.program = job.progress.program
            job.confirmed_beside = around if job.progress.verified else None
        elif job.verdict.share == 1 and is_current:
            job.withheld = job.progress.program
        elif job.verdict.only_waits and is_current:
            job.tentative = job.progress.program
        if job.program or job.tentative:
            self._written.setdefault(job)
        self._widen(job)
        return is_pass

    def _search(self, job: Job, seconds: float, *, confirms: bool) -> Iterator[PlanProgress]:
        resources, writes = self._resources, seconds > _LEAST_SECONDS
        target = job.located(resources.buffers)
        settings = (
            dataclasses.replace(target.settings, budget=seconds) if writes else target.settings
        )
        if job.search is None or job.state is None:
            function, rng = function_of(target, resources.buffers), random.Random(self._seed)
            job.state = State(resources, target, function, job.mode, Parameters(), rng)
            job.search = Search(job.state, previews=False)
        job.state.confirms = confirms
        job.state.is_abandoned = self._cancel.is_set if writes else self._must_stop
        search = job.search
        search.target = dataclasses.replace(target, settings=settings)
        for progress in search.resume() if writes else search.retest():
            if job.state.is_abandoned() or (writes and self._awaits_a_helper(progress)):
                search.cancel()
            yield PlanProgress(job.name, progress, len(self.bodies), len(self._scope.jobs))
        result = search.wait()
        job.progress, job.message = result.progress, result.message
        job.review = search.review() if result.status == "passed" else Review()
        job.spent += (seconds - result.progress.seconds_left) * writes
        job.seconds += result.progress.seconds

    def _awaits_a_helper(self, progress: Progress) -> bool:
        """Then the helper's turn comes first, if it has not had one."""
        if not (progress.best and progress.best.verdict.only_waits) or progress.is_stale:
            return False
        tried = {job.label for job in self._scope.jobs if job.tried}
        known = {job.label for job in self._scope.jobs}
        helpers = {label for test in progress.best.verdict.failures for label in test.waits_for}
        return bool(helpers - tried) and bool(self._scope.goals or helpers <= known)

    def _widen(self, job: Job) -> None:
        """To make a test pass, any stub that turns out to be in the way is written too."""
        goals = self._scope.goals
        for test in job.verdict.tests if goals else ():
            for label in test.waits_for:
                is_known = any(other.label == label for other in self._scope.jobs)
                if not is_known and (test.outcome == "failed" or is_within(test.id, goals)):
                    self._scope.add_stub(job.target, label)


def _passes_so_far(job: Job) -> bool:
    best = job.state.pool.best if job.state else None
    return best is not None and best.is_screened and best.passes and not job.verdict.gaps
