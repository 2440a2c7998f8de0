"""Giving one function of a plan a turn: a search over the bodies found so far."""

import copy
import dataclasses
import random
import threading
import time
from collections.abc import Generator, Iterator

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
FIRST_SHARE = 0.4
# And at most this much each time that a later function's failure points back to it.
_GOING_BACK_SHARE = 0.25
LEAST_SECONDS = 0.05
# These would end every other search in the same way.
_FATAL = ("no-model", "model-crashed", "interpreter")
Turn = Generator[PlanProgress, None, bool]


class Turns:
    def __init__(
        self, resources: Resources, scope: Scope, texts: Texts, seed: int, cancel: threading.Event
    ) -> None:
        self.scope, self._texts, self._seed, self.cancel = scope, texts, seed, cancel
        # The same model and sandboxes, with texts of its own.
        self._resources = copy.copy(resources)
        self._resources.running = None
        self.forget_runs()
        # Until when a cancel lets testing go on.
        self.grace_ends = 0.0
        # In the order in which they were first solved or set aside.
        self.written: dict[Job, None] = {}

    @property
    def bodies(self) -> Bodies:
        return {job: job.program for job in self.written if job.program}

    def forget_runs(self) -> None:
        self._resources.shared_runs = {}

    def must_stop(self) -> bool:
        return self.cancel.is_set() and time.monotonic() > self.grace_ends

    def others(self, job: Job) -> dict[Job, Program]:
        return {other: program for other, program in self.bodies.items() if other is not job}

    def is_cleared(self, job: Job) -> bool:
        """Other functions have mended each test that it was suspected for."""
        verdicts = (other.verdict for other in self.bodies if other is not job)
        passed = [test.id for each in verdicts for test in each.tests if test.outcome == "passed"]
        mended = {key for key in job.suspected_by if any(is_within(t, [key]) for t in passed)}
        return bool(mended) and mended == job.suspected_by and not job.program

    def readiness(self, job: Job) -> list[bool]:
        """For each of its tests, whether the other stubs that it needs are written."""
        written = {other.label for other in self.bodies}
        return [written.issuperset(others) for others in self.scope.tests_of(job).values()]

    def around(self, job: Job) -> Bodies:
        """A function that no test can judge alone is searched together with tentative bodies."""
        bodies = self.others(job)
        if any(self.readiness(job)):
            return bodies
        partners = {label for others in self.scope.tests_of(job).values() for label in others}
        return bodies | {
            other: other.tentative
            for other in self.written
            if other.tentative and not other.program and other is not job
            if other.label in partners or job.label in other.verdict.waits_for
        }

    def go_back(self, job: Job) -> Turn:
        """Its best body may be right, and an earlier one, which all its failures run, wrong."""
        best, verdict, around = job.progress.best, job.verdict, self.around(job)
        failing = [test for test in verdict.failures if not test.waits_for]
        is_broken = verdict.is_fragment or any(test.raised == "NameError" for test in failing)
        if not (best and failing and around) or is_broken or self.cancel.is_set():
            return False
        bodies, tests = {**around, job: best.program}, [test.id for test in failing[:5]]
        buffers = self._texts.buffers(bodies)
        with surveying(job.target, job.target.tests, buffers, self.cancel.is_set) as surveyor:
            reached = surveyor.reached_by(tests)
        for earlier in reversed(list(around)) if reached else ():
            budget = earlier.target.settings.budget
            seconds = min(budget - earlier.spent, _GOING_BACK_SHARE * budget)
            if not all((earlier.target.path, earlier.name) in each for each in reached):
                continue
            kept = earlier.progress, earlier.message, earlier.error
            others = {other: program for other, program in bodies.items() if other is not earlier}
            if (yield from self.give(earlier, seconds, others)):
                return (yield from self.give(job, 0))
            latest = earlier.progress
            earlier.progress, earlier.message, earlier.error = kept
            counts = {"tokens": latest.tokens, "candidates": latest.candidates}
            earlier.progress = dataclasses.replace(earlier.progress, **counts)  # type: ignore[arg-type]
        return False

    def give(
        self, job: Job, seconds: float, around: Bodies | None = None, *, confirms: bool = False
    ) -> Turn:
        """Whether it passes. Without seconds, only the bodies that it has are tested."""
        around = self.around(job) if around is None else around
        try:
            self._resources.buffers = self._texts.buffers(around)
            # Only stubs leave it to the end. Which fix is the best depends on the whole suite.
            confirms = confirms or job.mode == "fix" or len(self.scope.jobs) == 1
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
            self.written.setdefault(job)
        self._widen(job)
        return is_pass

    def _search(self, job: Job, seconds: float, *, confirms: bool) -> Iterator[PlanProgress]:
        resources, writes = self._resources, seconds > LEAST_SECONDS
        target = job.located(resources.buffers)
        settings = (
            dataclasses.replace(target.settings, budget=seconds) if writes else target.settings
        )
        if job.search is None or job.state is None:
            function, rng = function_of(target, resources.buffers), random.Random(self._seed)
            job.state = State(resources, target, function, job.mode, Parameters(), rng)
            job.search = Search(job.state, previews=False)
        job.state.confirms = confirms
        job.state.is_abandoned = self.cancel.is_set if writes else self.must_stop
        search = job.search
        search.target = dataclasses.replace(target, settings=settings)
        for progress in search.resume() if writes else search.retest():
            if job.state.is_abandoned() or (writes and self._awaits_a_helper(progress)):
                search.cancel()
            yield PlanProgress(job.name, progress, len(self.bodies), len(self.scope.jobs))
        result = search.wait()
        job.progress, job.message = result.progress, result.message
        job.review = search.review() if result.status == "passed" else Review()
        job.spent += (seconds - result.progress.seconds_left) * writes
        job.seconds += result.progress.seconds

    def _awaits_a_helper(self, progress: Progress) -> bool:
        """Then the helper's turn comes first, if it has not had one."""
        if not (progress.best and progress.best.verdict.only_waits) or progress.is_stale:
            return False
        tried = {job.label for job in self.scope.jobs if job.tried}
        known = {job.label for job in self.scope.jobs}
        helpers = {label for test in progress.best.verdict.failures for label in test.waits_for}
        return bool(helpers - tried) and bool(self.scope.goals or helpers <= known)

    def _widen(self, job: Job) -> None:
        """To make a test pass, any stub that turns out to be in the way is written too."""
        goals = self.scope.goals
        for test in job.verdict.tests if goals else ():
            for label in test.waits_for:
                is_known = any(other.label == label for other in self.scope.jobs)
                if not is_known and (test.outcome == "failed" or is_within(test.id, goals)):
                    self.scope.add_stub(job.target, label)


def _passes_so_far(job: Job) -> bool:
    best = job.state.pool.best if job.state else None
    return best is not None and best.is_screened and best.passes and not job.verdict.gaps
