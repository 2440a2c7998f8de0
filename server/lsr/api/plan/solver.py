"""Solves a scope's functions in a workable order."""

from collections.abc import Iterator

from lsr.api.plan.jobs import Job
from lsr.api.plan.turns import FIRST_SHARE, LEAST_SECONDS, Turn, Turns
from lsr.api.results import PlanProgress


def solve(turns: Turns) -> Iterator[PlanProgress]:
    scope = turns.scope
    for share in (FIRST_SHARE, 1.0) if len(scope.jobs) > 1 else (1.0,):
        while (yield from _round(turns, share)):
            pass
        for job in [job for job in scope.jobs if scope.passes_as_it_is(job, turns.bodies)]:
            scope.jobs.remove(job)
            turns.written.pop(job, None)


def _round(turns: Turns, share: float) -> Turn:
    """Each function that has reason to gets a turn. Whether that has changed anything."""
    has_changed, done = False, set[Job]()
    while due := [j for j in turns.scope.jobs if j not in done and _is_due(turns, j, share)]:
        job = min(due, key=lambda each: _rank(turns.readiness(each)))
        done.add(job)
        was_known, job.tried = job in turns.written, (share, turns.around(job))
        is_solved = yield from turns.give(job, share * job.target.settings.budget - job.spent)
        is_solved = is_solved or (yield from turns.go_back(job))
        has_changed |= is_solved or (job in turns.written and not was_known)
    return has_changed


def _is_due(turns: Turns, job: Job, share: float) -> bool:
    if job.program or job.withheld or turns.is_cleared(job) or turns.cancel.is_set():
        return False
    if job.error and job.tried:
        return job.tried[1] != turns.around(job)
    has_time = share * job.target.settings.budget - job.spent > LEAST_SECONDS
    is_new = job.tried != (share, turns.around(job))
    return is_new and (has_time or bool(job.verdict.waits_for))


def _rank(is_ready: list[bool]) -> tuple[bool, bool, int]:
    """First what all its tests can judge, then what some can and most are waiting for."""
    return not any(is_ready), not all(is_ready), 0 if all(is_ready) else -len(is_ready)
