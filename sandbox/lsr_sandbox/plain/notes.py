"""What a listener tells of a plain run."""

from __future__ import annotations

from json import dumps

from lsr_sandbox import places
from lsr_sandbox.confine import guard, variables
from lsr_sandbox.inject.watch import Flag, watch
from lsr_sandbox.messages import CaseRecord, Event, Failure
from lsr_sandbox.observe.endings import describe
from lsr_sandbox.plain import start
from lsr_sandbox.runners.cases import Case, CaseEnding, identity_of
from lsr_sandbox.unpatched import os

_PID = os.getpid()


def relative(path: str) -> str:
    return places.relative(path, start.config["root"])


def described(case: Case, ending: CaseEnding) -> CaseRecord:
    return {**describe(case, ending), "escaped": watch.has(Flag.ESCAPED)}


def importing(path: str) -> None:
    _tell({"kind": "import-began", "path": path})


def import_failed(failure: Failure) -> None:
    _tell({"kind": "import-failed", "failure": failure})


def collected(cases: list[Case]) -> None:
    guard.end_imports()
    _tell({"kind": "collected", "cases": [identity_of(case) for case in cases]})


def case_began(case: Case) -> None:
    watch.begin_test()
    guard.begin_test()
    _tell({"kind": "plain-case-began", "id": case.id})


def case_is_set_up(case: Case) -> None:
    """Only from here on may a test have a short deadline: shared fixtures take their time."""
    limits = start.request["limits"]
    deadline = limits["deadlines"].get(case.key, limits["deadline"])
    _tell({"kind": "deadline-set", "deadline": deadline, "is_setting_up": False})


def case_ended(case: Case, result: CaseRecord) -> None:
    _tell({"kind": "case-ended", "result": {**identity_of(case), **result}})


def hooks_finished(*, is_vetoed: bool) -> None:
    _tell({"kind": "hooks-finished", "is_vetoed": is_vetoed})


def inputs_read() -> None:
    _tell(
        {
            "kind": "inputs-read",
            "variables": variables.missed(),
            "asked_in": variables.looked_up_directly(),
            "opened": guard.data_read_in(start.config["root"]),
        }
    )


def _tell(event: Event) -> None:
    if not start.is_command or os.getpid() != _PID:  # A test has forked.
        return
    fd = os.open(start.notes_path(start.config), os.O_WRONLY | os.O_APPEND)
    try:
        os.write(fd, dumps(event).encode() + b"\n")
    finally:
        os.close(fd)
