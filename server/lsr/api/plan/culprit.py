"""Of several functions that can each be changed to mend a test, the one that was at fault."""

import dataclasses
import math
import statistics
from collections.abc import Iterator

from lsr.api.plan.jobs import Bodies, Job
from lsr.api.plan.turns import FIRST_SHARE, Turns
from lsr.api.results import PlanProgress
from lsr.core.protocols import Prompt, ShouldStop
from lsr.core.verdict import Program
from lsr.search.steps import drive
from lsr.source.lines import reindent

# In nats. One side must be about seven times as likely as the other.
_CLEARLY = 2.0
# An example in the docstring that only the new body meets outweighs the model's opinion.
_A_MENDED_EXAMPLE = 100.0


class Suspects:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        # Fixes of which the user has to pick one.
        self.choices: list[Job] = []

    def weigh(self) -> Iterator[PlanProgress]:
        """A test that one fix mends may be mended in another function too, and rightly so."""
        turns = self._turns
        for first, program in turns.bodies.items():
            cleared = filter(turns.is_cleared, turns.scope.jobs)
            rivals = [job for job in cleared if job.suspected_by >= first.suspected_by]
            if not (first.suspected_by and rivals):
                continue
            others = turns.others(first)
            first.program = None
            fixes = {first: self._withhold(first, program)}
            for job in rivals:
                seconds = FIRST_SHARE * job.target.settings.budget - job.spent
                if (yield from turns.give(job, seconds, others)) and job.program:
                    fixes[job] = self._withhold(job, job.program)
            if not turns.cancel.is_set() and (culprit := _culprit(fixes, turns.cancel.is_set)):
                self.choose(culprit)

    def choose(self, chosen: Job) -> None:
        chosen.program = chosen.withheld
        for job in [each for each in self.choices if each.suspected_by & chosen.suspected_by]:
            job.withheld = None
            self.choices.remove(job)

    def _withhold(self, job: Job, program: Program) -> Program:
        job.program, job.withheld = None, program
        self.choices.append(job)
        return program


def _culprit(fixes: Bodies, should_stop: ShouldStop) -> Job | None:
    """A single fix is in doubt too, if it goes against its own docstring."""
    gains = {job: _gain(job, program, should_stop) for job, program in fixes.items()}
    best, *others = sorted(gains, key=gains.__getitem__, reverse=True)
    if not others:
        return best if gains[best] > -_CLEARLY else None
    return best if gains[best] > 0 and gains[best] - gains[others[0]] >= _CLEARLY else None


def _gain(job: Job, program: Program, should_stop: ShouldStop) -> float:
    """How much better the new body fits the signature and the docstring than the old one does."""
    strategy = job.state.strategy if job.state else None
    if strategy is None or strategy.pool.best is None:
        return 0
    if strategy.pool.best.mends_an_example:
        return _A_MENDED_EXAMPLE
    # The tests would speak for whatever passes them.
    context, writer = dataclasses.replace(strategy.context, tests=()), strategy.writer
    writer.should_stop, writer.token_budget = should_stop, math.inf

    def log_chances(body: str) -> list[float]:
        prompt = Prompt(context, None, reindent(body, context.indent))
        return [each.log_chance for each in drive(writer.read(prompt), should_stop)]

    old, new = log_chances(job.function.body), log_chances(program.body)
    if not (old and new):  # A server cannot read a body.
        return 0
    # By the mean, or a fix that adds a line would always lose.
    return (statistics.fmean(new) - statistics.fmean(old)) * len(old)
