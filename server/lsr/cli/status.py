"""`lsr status`."""

import argparse
import dataclasses

from lsr.api import Client, StubStatus, Verdict
from lsr.cli import report
from lsr.cli.options import targets_from


def run(options: argparse.Namespace) -> int:
    with Client(report.say) as client:
        found = client.status(targets_from(options))
    tested = sum(bool(stub.tests or stub.waiting) for stub in found.stubs)
    count = len(found.stubs)
    ready = sum(bool(stub.tests) for stub in found.stubs)
    message = "There is no stub."
    if count:
        message = f"{count} stub{'s' * (count > 1)}: {ready} can be tested now, "
        message += f"{tested - ready} only after others, and {count - tested} not at all."
    for stub in () if options.json else found.stubs:
        print(report.plain(f"{stub.target}: {_described(stub)}"))
    verdict = Verdict(not_run=found.not_run)
    status = "passed"
    if options.check and (tested or found.not_run):
        status = "failed" if tested else "unconfirmed"
    if status == "unconfirmed":
        message = "No test is known to need a stub, but not all could be read or run."
    extra = {"stubs": [dataclasses.asdict(stub) for stub in found.stubs]}
    outcome = report.Outcome(status, verdict, message + verdict.qualifications(), extra)
    return report.one(outcome, as_json=options.json)


def _described(stub: StubStatus) -> str:
    ready = len(stub.tests)
    waiting = len(stub.waiting)
    parts = [f"{ready} test{'s' * (ready > 1)} can pass now"] * bool(ready)
    if waiting:
        names = (target.rpartition("::")[2] for each in stub.waiting.values() for target in each)
        verb = "tests wait" if waiting > 1 else "test waits"
        parts.append(f"{waiting} {verb} for {', '.join(dict.fromkeys(names))}")
    return "; ".join(parts) or "no test reaches it"
