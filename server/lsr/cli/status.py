"""`lsr status`."""

import argparse

from lsr.api import Client, StubStatus
from lsr.cli.options import targets_from
from lsr.cli.printing import show_one
from lsr.cli.terminal import plain, say
from lsr.reports.stubs import report_of_stubs


def run(options: argparse.Namespace) -> int:
    with Client(say) as client:
        found = client.status(targets_from(options))
    if not options.json:
        for stub in found.stubs:
            print(plain(f"{stub.target}: {_described(stub)}"))
    return show_one(report_of_stubs(found, wants_none=options.check), as_json=options.json)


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
