"""The report of `status`."""

import dataclasses

from lsr.api import Stubs, StubStatus, Verdict
from lsr.reports.report import CommandReport


def report_of_stubs(found: Stubs, *, wants_none: bool = False) -> CommandReport:
    """If it `wants_none`, a stub that a test needs is a failure."""
    status = _checked_status(found) if wants_none else "passed"
    if status == "unconfirmed":
        message = "No test is known to need a stub, but not all could be read or run."
    else:
        message = _summary(found.stubs)
    verdict = Verdict(not_run=found.not_run)
    extra = {"stubs": [dataclasses.asdict(stub) for stub in found.stubs]}
    return CommandReport(status, verdict, message + verdict.qualifications(), extra)


def _checked_status(found: Stubs) -> str:
    if any(stub.tests or stub.waiting for stub in found.stubs):
        return "failed"
    return "unconfirmed" if found.not_run else "passed"


def _summary(stubs: tuple[StubStatus, ...]) -> str:
    if not stubs:
        return "There is no stub."
    ready = len([stub for stub in stubs if stub.tests])
    later = len([stub for stub in stubs if stub.waiting and not stub.tests])
    never = len(stubs) - ready - later
    noun = "stub" if len(stubs) == 1 else "stubs"
    return (
        f"{len(stubs)} {noun}: {ready} can be tested now, "
        f"{later} only after others, and {never} not at all."
    )
