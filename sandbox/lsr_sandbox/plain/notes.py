"""What a listener tells of a plain run."""

from __future__ import annotations

from json import dumps

from lsr_sandbox import guard, variables
from lsr_sandbox.cases import Case, Ending, describe
from lsr_sandbox.messages import CaseRecord, Report
from lsr_sandbox.plain import start
from lsr_sandbox.unpatched import os
from lsr_sandbox.watch import Flag, watch

_PID = os.getpid()


def tell(note: Report) -> None:
    if not start.is_command or os.getpid() != _PID:  # A test has forked.
        return
    fd = os.open(os.path.join(start.config["scratch"], "notes"), os.O_WRONLY | os.O_APPEND)
    try:
        os.write(fd, dumps(note).encode() + b"\n")
    finally:
        os.close(fd)


def relative(path: str) -> str:
    return os.path.relpath(path, start.config["root"]).replace(os.sep, "/")


def named(case: Case) -> CaseRecord:
    return CaseRecord(id=case.id, key=case.key, path=case.path, line=case.line)


def begin_test() -> None:
    watch.begin_test()
    guard.begin_test()


def test_is_set_up(case: Case) -> None:
    """Only from here on may a test have a short deadline: shared fixtures take their time."""
    limits = start.request["limits"]
    tell({"deadline": limits["deadlines"].get(case.key, limits["deadline"])})


def described(case: Case, ending: Ending) -> CaseRecord:
    return {**describe(case, ending), "escaped": watch.has(Flag.ESCAPED)}


def tell_what_was_read() -> None:
    tell({**variables.facts(), "opened": guard.data_read_in(start.config["root"])})
