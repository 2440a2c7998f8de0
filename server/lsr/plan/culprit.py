"""Of several functions that can each be changed to mend a test, the one that was at fault."""

import dataclasses
import math
import statistics
from collections.abc import Iterator

from lsr.core.cancel import Cancel
from lsr.core.protocols import Prompt
from lsr.plan.jobs import Job
from lsr.plan.results import PlanProgress
from lsr.plan.turns import FIRST_SHARE, Turns
from lsr.prompt.wording import PromptContext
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
        for first in turns.bodies:
            cleared = filter(turns.is_cleared, turns.scope.jobs)
            rivals = [job for job in cleared if job.suspected_by >= first.suspected_by]
            if first.suspected_by and rivals:
                yield from self._weigh(first, rivals)

    def choose(self, chosen: Job) -> None:
        chosen.accepted = chosen.withheld
        for job in [each for each in self.choices if each.suspected_by & chosen.suspected_by]:
            job.withheld = None
            self.choices.remove(job)

    def _weigh(self, first: Job, rivals: list[Job]) -> Iterator[PlanProgress]:
        turns = self._turns
        others = turns.others(first)
        self._offer_as_a_choice(first)
        mended = [first]
        for job in rivals:
            if (yield from turns.give(job, job.seconds_left(FIRST_SHARE), others)):
                self._offer_as_a_choice(job)
                mended.append(job)
        if not turns.cancel.is_set() and (culprit := _culprit(mended, turns.cancel)):
            self.choose(culprit)

    def _offer_as_a_choice(self, job: Job) -> None:
        job.withhold()
        self.choices.append(job)


def _culprit(mended: list[Job], cancel: Cancel) -> Job | None:
    """A single fix is in doubt too, if it goes against its own docstring."""
    gains = {job: _gain(job, cancel) for job in mended}
    best, *others = sorted(gains, key=gains.__getitem__, reverse=True)
    if not others:
        return best if gains[best] > -_CLEARLY else None
    return best if gains[best] > 0 and gains[best] - gains[others[0]] >= _CLEARLY else None


def _gain(job: Job, cancel: Cancel) -> float:
    """How much better the new body fits the signature and the docstring than the old one does."""
    strategy = job.session.trees.strategy if job.session else None
    if strategy is None or job.withheld is None:
        return 0
    if job.withheld.mends_an_example:
        return _A_MENDED_EXAMPLE
    assert isinstance(strategy.context, PromptContext)
    # The tests would speak for whatever passes them.
    context = dataclasses.replace(strategy.context, tests=())
    writer = strategy.writer
    writer.cancel = cancel
    writer.token_budget = math.inf

    def log_chances(body: str) -> list[float]:
        prompt = Prompt(context, None, reindent(body, context.indent))
        return [each.log_chance for each in drive(writer.read(prompt), cancel)]

    old = log_chances(job.function.body)
    new = log_chances(job.withheld.program.body)
    if not (old and new):  # A server cannot read a body.
        return 0
    # By the mean, or a fix that adds a line would always lose.
    return (statistics.fmean(new) - statistics.fmean(old)) * len(old)
