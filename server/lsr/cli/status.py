"""`lsr status`."""

import argparse
import dataclasses

from lsr.api import Client, Stubs, StubStatus, Verdict
from lsr.cli.options import targets_from
from lsr.cli.printing import show_one
from lsr.cli.report import CommandReport
from lsr.cli.terminal import plain, say


def run(options: argparse.Namespace) -> int:
    with Client(say) as client:
        found = client.status(targets_from(options))
    if not options.json:
        for stub in found.stubs:
            print(plain(f"{stub.target}: {_described(stub)}"))
    status = _checked_status(found) if options.check else "passed"
    if status == "unconfirmed":
        message = "No test is known to need a stub, but not all could be read or run."
    else:
        message = _summary(found.stubs)
    verdict = Verdict(not_run=found.not_run)
    extra = {"stubs": [dataclasses.asdict(stub) for stub in found.stubs]}
    report = CommandReport(status, verdict, message + verdict.qualifications(), extra)
    return show_one(report, as_json=options.json)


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


def _described(stub: StubStatus) -> str:
    parts = []
    if stub.tests:
        noun = "test" if len(stub.tests) == 1 else "tests"
        parts.append(f"{len(stub.tests)} {noun} can pass now")
    if stub.waiting:
        verb = "test waits" if len(stub.waiting) == 1 else "tests wait"
        parts.append(f"{len(stub.waiting)} {verb} for {', '.join(_awaited_names(stub))}")
    return "; ".join(parts) or "no test reaches it"


def _awaited_names(stub: StubStatus) -> list[str]:
    names = []
    for targets in stub.waiting.values():
        for target in targets:
            _, _, name = target.rpartition("::")
            if name not in names:
                names.append(name)
    return names
