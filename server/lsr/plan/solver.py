"""Solves a scope's functions in a workable order."""

from collections.abc import Iterator

from lsr.plan.going_back import go_back
from lsr.plan.jobs import Job
from lsr.plan.results import PlanProgress
from lsr.plan.turns import FIRST_SHARE, LEAST_SECONDS, Turn, Turns


def solve(turns: Turns) -> Iterator[PlanProgress]:
    scope = turns.scope
    shares = [FIRST_SHARE, 1.0] if len(scope.jobs) > 1 else [1.0]
    for share in shares:
        has_changed = True
        while has_changed:
            has_changed = yield from _round(turns, share)
        for job in [job for job in scope.jobs if scope.passes_as_it_is(job, turns.bodies)]:
            scope.jobs.remove(job)
            turns.written.pop(job, None)


def _round(turns: Turns, share: float) -> Turn:
    """Each function that has reason to gets a turn. Whether that has changed anything."""
    has_changed = False
    done: set[Job] = set()
    while True:
        due = [job for job in turns.scope.jobs if job not in done and _is_due(turns, job, share)]
        if not due:
            return has_changed
        job = min(due, key=lambda each: _rank(turns.readiness(each)))
        done.add(job)
        was_written = job in turns.written
        job.tried = share, turns.around(job)
        is_solved = yield from turns.give(job, job.seconds_left(share))
        if not is_solved:
            is_solved = yield from go_back(turns, job)
        if is_solved or (job in turns.written and not was_written):
            has_changed = True


def _is_due(turns: Turns, job: Job, share: float) -> bool:
    if job.accepted or job.withheld or turns.is_cleared(job) or turns.cancel.is_set():
        return False
    if job.error and job.tried:
        share_then, bodies_then = job.tried
        # A server that was slow or busy may do better with the rest of the budget.
        may_recover = job.error.code == "server" and share > share_then
        return may_recover or bodies_then != turns.around(job)
    has_time = job.seconds_left(share) > LEAST_SECONDS
    is_new = job.tried != (share, turns.around(job))
    return is_new and (has_time or bool(job.verdict.waits_for))


def _rank(is_ready: list[bool]) -> tuple[bool, bool, int]:
    """First what all its tests can judge, then what some can and most are waiting for."""
    return not any(is_ready), not all(is_ready), 0 if all(is_ready) else -len(is_ready)
