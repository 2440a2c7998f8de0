"""Run a function's tests, on its body as it stands or on another."""

from lsr.actions.job import Job
from lsr.actions.lab import Lab
from lsr.core.verdict import Program, Verdict
from lsr.testing.worker import ShouldStop


def check(
    job: Job, lab: Lab, program: Program | None = None, should_stop: ShouldStop = lambda: False
) -> tuple[Verdict, str]:
    """The verdict, and one sentence about it."""
    suite = lab.prepare(job, should_stop).suite
    verdict = suite.check(program)
    message = f"{suite.function.qualname} {verdict.summary()}"
    reason = verdict.confinement or next(iter(suite.selection.obstacles), "")
    return verdict, f"{message}: {reason}" if verdict.failures and reason else f"{message}."
