"""Confirming a plan's bodies as they would be written. While none changes, one run serves all."""

import contextlib
import dataclasses
import time
from collections import Counter
from collections.abc import Iterator

from lsr.api.plan.jobs import Job
from lsr.api.plan.turns import Turn, Turns
from lsr.api.results import PlanProgress
from lsr.core.errors import Stopped

# After a cancel, the bodies that have passed get this long to be confirmed.
_GRACE_SECONDS = 30.0
# A body that confirming has changed so often is given up.
_MOST_CHANGES = 3


def settle(turns: Turns, *, has_changed: bool) -> Iterator[PlanProgress]:
    """`has_changed` is about the workspace, since the bodies were last confirmed."""
    if turns.cancel.is_set() and not turns.grace_ends:
        turns.grace_ends = time.monotonic() + _GRACE_SECONDS
    if has_changed:
        turns.forget_runs()
        for job in turns.bodies:
            job.confirmed_beside = None
    changes = Counter[Job]()
    while due := [job for job in turns.bodies if job.confirmed_beside != turns.others(job)]:
        bodies, unconfirmed = turns.bodies, []
        # The latest first: the tests that it shares with earlier ones were its own.
        for job in reversed(due):
            if not (yield from _confirm(turns, job, may_change=changes[job] < _MOST_CHANGES)):
                unconfirmed.append(job)
            if turns.bodies != bodies:
                changes[job] += 1
                break
        else:
            for job in unconfirmed:
                job.program, job.withheld = None, job.program


def _confirm(turns: Turns, job: Job, *, may_change: bool) -> Turn:
    """One that the suite refutes is searched for again, or else loses its body."""
    before, others = job.program, turns.others(job)
    is_pass = not turns.must_stop() and (yield from turns.give(job, 0, others, confirms=True))
    if is_pass and (may_change or job.program == before):
        return True
    if turns.must_stop():
        job.message = f"{job.name} passes its tests, but was not confirmed before the cancel."
        return False
    if job.verdict.gaps and job.verdict.share == 1:
        return False
    job.program = job.tentative = job.withheld = None
    if may_change and not (turns.cancel.is_set() or job.error):
        left = job.target.settings.budget - job.spent
        with contextlib.suppress(Stopped):
            is_pass = yield from turns.give(job, left, others, confirms=True)
            return is_pass or (yield from turns.go_back(job))
    job.progress = dataclasses.replace(job.progress, is_stale=job.verdict.is_pass)
    return False
