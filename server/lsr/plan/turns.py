"""Giving one function of a plan a turn: a run of its session, over the bodies found so far."""

import dataclasses
import math
from collections.abc import Callable, Generator, Iterator

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError, UnreachableError
from lsr.core.ids import FunctionLabel, is_within
from lsr.core.review import Review
from lsr.core.verdict import Program
from lsr.judge.confirm.runs import SharedRuns
from lsr.plan.jobs import Bodies, Job
from lsr.plan.results import PlanProgress
from lsr.plan.scope import Scope
from lsr.plan.texts import Texts
from lsr.session.control import RunOptions
from lsr.session.prompting import prompt_size_of
from lsr.session.resources import Resources
from lsr.session.results import Progress
from lsr.session.reviewing import Reviewing
from lsr.session.run import Run
from lsr.session.session import Session

# A function gets this much of its budget at first. It may be easier once the others are written.
FIRST_SHARE = 0.4
LEAST_SECONDS = 0.05
# These would end every other search in the same way.
_FATAL = ("no-model", "model-crashed", "interpreter")
# It gives whether the function passes.
Turn = Generator[PlanProgress, None, bool]


class Turns:
    def __init__(
        self, resources: Resources, scope: Scope, texts: Texts, seed: int, cancel: Cancel
    ) -> None:
        self.scope = scope
        self.texts = texts
        self.cancel = cancel
        # For turns that only test. Those may go on for a while after a cancel.
        self.testing_cancel = cancel
        # In the order in which they were first solved or set aside.
        self.written: dict[Job, None] = {}
        self._resources = resources
        self._seed = seed
        self._shared_runs = SharedRuns()
        # Once the server is gone, no other function waits for it.
        self._lost_server: LsrError | None = None
        # Hears of each function's session before its first run.
        self.on_session: Callable[[Job], None] = lambda _: None

    @property
    def bodies(self) -> Bodies:
        return {job: job.accepted.program for job in list(self.written) if job.accepted}

    def others(self, job: Job) -> dict[Job, Program]:
        return {other: program for other, program in self.bodies.items() if other is not job}

    def is_cleared(self, job: Job) -> bool:
        """Other functions have mended each test that it was suspected for."""
        if job.accepted or not job.suspected_by:
            return False
        tests = (test for other in self.others(job) for test in other.verdict.tests)
        passed = [test.id for test in tests if test.outcome == "passed"]
        return all(any(is_within(test, [key]) for test in passed) for key in job.suspected_by)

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
        for other in self.written:
            is_partner = other.label in partners or job.label in other.verdict.waits_for
            if is_partner and other is not job and other.tentative and not other.accepted:
                bodies[other] = other.tentative.program
        return bodies

    def give(
        self, job: Job, seconds: float, around: Bodies | None = None, *, confirms: bool = False
    ) -> Turn:
        """Without seconds, only the bodies that it has are tested."""
        around = self.around(job) if around is None else around
        # Only stubs leave it to the end. Which fix is the best depends on the whole suite.
        confirms = confirms or job.mode == "fix" or len(self.scope.jobs) == 1
        try:
            job.buffers = self.texts.buffers(around)
            yield from self._run(job, seconds, confirms=confirms)
        except LsrError as error:
            if error.code in _FATAL and not self.bodies:  # Those that have passed are kept.
                raise
            if isinstance(error, UnreachableError):
                self._lost_server = error
            job.error = error
            job.message = str(error)
            if job.progress.is_stale or job.verdict.share == 1:
                job.progress = dataclasses.replace(job.progress, best=None)
            return False
        job.error = None
        is_pass = self._file_the_offer(job, around, needs_confirming=confirms)
        self._widen(job)
        return is_pass

    def _run(self, job: Job, seconds: float, *, confirms: bool) -> Iterator[PlanProgress]:
        has_tokens = job.progress.tokens < (job.target.settings.tokens or math.inf)
        writes = seconds > LEAST_SECONDS and has_tokens
        if writes and self._lost_server:
            raise self._lost_server
        session = self._session_for(job, seconds if writes else job.target.settings.budget)
        options = RunOptions(
            writes=writes, confirms=confirms, starts_early=False, shared_runs=self._shared_runs
        )
        cancel = self.cancel if writes else self.testing_cancel
        run = Run(session, options, cancel)
        try:
            for progress in run:
                if writes and self._awaits_a_helper(progress):
                    run.cancel.set()
                yield PlanProgress(job.name, progress, len(self.bodies), len(self.scope.jobs))
            result = run.wait()
        except LsrError:
            job.progress = run.progress()
            raise
        finally:
            run.end()
        job.progress = result.progress
        job.message = result.message
        job.review = Reviewing(session).review(cancel) if result.status == "passed" else Review()
        job.seconds += result.progress.seconds
        if writes:
            job.spent += seconds - result.progress.seconds_left

    def _session_for(self, job: Job, budget: float) -> Session:
        target = job.located(job.buffers)
        settings = dataclasses.replace(target.settings, budget=budget)
        if settings.tokens:  # They are for all its turns together, and 0 would be no limit.
            left = max(1, settings.tokens - job.progress.tokens)
            settings = dataclasses.replace(settings, tokens=left)
        if job.session is None:
            job.session = Session(
                self._resources, target, job.mode, seed=self._seed, buffers=lambda: job.buffers
            )
            prompt_size_of(job.session)  # By the whole budget, and not by this turn's.
            self.on_session(job)
        # Another owner may have had it meanwhile.
        job.session.tracker.buffers = lambda: job.buffers
        job.session.retarget(dataclasses.replace(target, settings=settings))
        return job.session

    def _file_the_offer(self, job: Job, around: Bodies, *, needs_confirming: bool) -> bool:
        """As accepted, withheld or tentative, by its verdict. Whether it is accepted."""
        job.withheld = None
        offer = job.session.offer if job.session else None
        if offer is None or job.progress.is_stale:
            return False
        verdict = offer.verdict
        passes_so_far = offer.is_screened and verdict.share == 1 and not verdict.gaps
        is_pass = verdict.is_pass if needs_confirming else passes_so_far
        if is_pass:
            job.accepted = offer
            job.confirmed_beside = around if verdict.is_pass else None
        elif verdict.share == 1:
            job.withheld = offer
        elif verdict.only_waits:
            job.tentative = offer
        if job.accepted or job.tentative:
            self.written.setdefault(job)
        return is_pass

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
        if not goals:
            return
        for test in job.verdict.tests:
            for label in test.waits_for:
                is_known = any(other.label == label for other in self.scope.jobs)
                if is_known or not self.scope.holds(job.target.root / FunctionLabel(label).file):
                    continue
                if test.outcome == "failed" or is_within(test.id, goals):
                    self.scope.add_stub(job.target, label)
