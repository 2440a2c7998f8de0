"""Of several functions that can each be changed to mend a test, the one that was at fault."""

import dataclasses
import statistics
from collections.abc import Mapping

from lsr.api.plan.jobs import Job
from lsr.core.protocols import Prompt, ShouldStop
from lsr.core.verdict import Program
from lsr.search.steps import drive
from lsr.source.lines import reindent

# In nats. One side must be about seven times as likely as the other.
_CLEARLY = 2.0
# An example in the docstring that only the new body meets outweighs the model's opinion.
_A_MENDED_EXAMPLE = 100.0


def clear_culprit(fixes: Mapping[Job, Program], should_stop: ShouldStop) -> Job | None:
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
    writer.should_stop, writer.token_budget = should_stop, float("inf")
    prompts = (
        Prompt(context, None, reindent(b, context.indent))
        for b in (job.function.body, program.body)
    )
    old, new = ([each.log_chance for each in drive(writer.read(p), should_stop)] for p in prompts)
    if not (old and new):  # A server cannot read a body.
        return 0
    return (statistics.fmean(new) - statistics.fmean(old)) * len(old)
