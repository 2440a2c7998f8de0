"""When a function will not pass, its best body may be right, and an earlier function's wrong."""

import dataclasses

from lsr.plan.jobs import Bodies, Job
from lsr.plan.scope import surveying
from lsr.plan.turns import Turn, Turns

# An earlier function gets at most this much of its budget each time.
_SHARE = 0.25
_MOST_TESTS = 5


def go_back(turns: Turns, job: Job) -> Turn:
    """Each earlier function that all its failures run gets another turn, the latest first."""
    best = job.progress.best
    around = turns.around(job)
    failing = [test for test in job.verdict.failures if not test.waits_for]
    is_broken = job.verdict.is_fragment or any(test.raised == "NameError" for test in failing)
    if not (best and failing and around) or is_broken or turns.cancel.is_set():
        return False
    bodies = {**around, job: best.program}
    buffers = turns.texts.buffers(bodies)
    with surveying(job.target, job.target.tests, buffers, turns.cancel) as surveyor:
        reached = surveyor.reached_by([test.id for test in failing[:_MOST_TESTS]])
    if not reached:
        return False
    for earlier in reversed(list(around)):
        is_suspect = all((earlier.target.path, earlier.name) in each for each in reached)
        if is_suspect and (yield from _try_again(turns, earlier, bodies)):
            return (yield from turns.give(job, 0))
    return False


def _try_again(turns: Turns, job: Job, bodies: Bodies) -> Turn:
    """If it finds nothing better, it keeps the result that it had."""
    progress = job.progress
    message = job.message
    error = job.error
    seconds = min(job.seconds_left(), _SHARE * job.target.settings.budget)
    others = {other: program for other, program in bodies.items() if other is not job}
    if (yield from turns.give(job, seconds, others)):
        return True
    job.progress = dataclasses.replace(
        progress, tokens=job.progress.tokens, candidates=job.progress.candidates
    )
    job.message = message
    job.error = error
    return False
