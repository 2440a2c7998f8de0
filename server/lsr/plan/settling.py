"""Confirming a plan's bodies as they would be written. While none changes, one run serves all."""

import contextlib
import dataclasses
from collections import Counter
from collections.abc import Iterator

from lsr.core.errors import Stopped
from lsr.plan.going_back import go_back
from lsr.plan.jobs import Job
from lsr.plan.results import PlanProgress
from lsr.plan.turns import Turn, Turns

# A body that confirming has changed so often is given up.
_MOST_CHANGES = 3


def settle(turns: Turns, *, has_changed: bool) -> Iterator[PlanProgress]:
    """`has_changed` is about the workspace, since the bodies were last confirmed."""
    if has_changed:
        for job in turns.bodies:
            job.confirmed_beside = None
    changes = Counter[Job]()
    while due := [job for job in turns.bodies if job.confirmed_beside != turns.others(job)]:
        yield from _confirm_until_one_changes(turns, due, changes)


def _confirm_until_one_changes(
    turns: Turns, due: list[Job], changes: Counter[Job]
) -> Iterator[PlanProgress]:
    bodies = turns.bodies
    unconfirmed = []
    # The latest first: the tests that it shares with earlier ones were its own.
    for job in reversed(due):
        is_confirmed = yield from _confirm(turns, job, may_change=changes[job] < _MOST_CHANGES)
        if turns.bodies != bodies:
            changes[job] += 1
            return
        if not is_confirmed:
            unconfirmed.append(job)
    for job in unconfirmed:
        job.withhold()


def _confirm(turns: Turns, job: Job, *, may_change: bool) -> Turn:
    """One that the suite refutes is searched for again, or else loses its body."""
    before = turns.bodies[job]
    others = turns.others(job)
    if not turns.testing_cancel.is_set():
        is_pass = yield from turns.give(job, 0, others, confirms=True)
        if is_pass and (may_change or turns.bodies[job] == before):
            return True
    if turns.testing_cancel.is_set():
        job.message = f"{job.name} passes its tests, but was not confirmed before the cancel."
        return False
    if job.verdict.gaps and job.verdict.share == 1:
        return False
    job.accepted = None
    job.tentative = None
    job.withheld = None
    if may_change and not (turns.cancel.is_set() or job.error):
        with contextlib.suppress(Stopped):
            if (yield from turns.give(job, job.seconds_left(), others, confirms=True)):
                return True
            return (yield from go_back(turns, job))
    job.progress = dataclasses.replace(job.progress, is_stale=job.verdict.is_pass)
    return False
