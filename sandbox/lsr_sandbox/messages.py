"""What the server, the worker and its sessions say to one another."""

from __future__ import annotations

from typing import Literal, TypedDict

Outcome = Literal["passed", "failed", "skipped", "timeout", "crashed"]
End = Literal[
    "done",
    "ready",  # A warm session waits for candidates.
    "unswappable",  # It cannot: candidates need a new import.
    "mismatch",  # This one candidate needs a new import.
    "cold",  # There is no warm session any more.
    "unstarted",
    "out-of-time",
    "timeout",
    "crashed",
]
# Stop at the first sure failure: "failure"; or at a prefix's first marker too: "unwritten".
Until = Literal["", "failure", "unwritten"]


class Config(TypedDict):
    """The worker's one argument."""

    root: str
    scratch: str
    read: list[str]
    write: list[str]
    network: bool
    fork: bool
    layers: list[str]
    child: bool  # A one-shot session, started in place of a fork.


class Hello(TypedDict):
    python: str
    pytest: str  # Its version, or "" without it.
    layers: list[str]


class Target(TypedDict):
    path: str
    line: int  # Of the `def`, in the overlaid text.
    lines: list[int]  # Of the first decorator and of the `def`, as the file stands.
    name: str
    qualname: str
    docstring: str
    module: str
    import_root: str


class Collect(TypedDict):
    texts: dict[str, str]  # Laid over the files at these paths.
    target: Target
    ini: str
    files: list[str]
    keys: list[str] | None
    docstring: bool
    exclude: list[str]


class Swap(TypedDict):
    source: str
    imports: list[str]
    any_kind: bool


class Limits(TypedDict):
    deadline: float
    deadlines: dict[str, float]
    import_timeout: float
    ends: float
    tripwire: bool
    until: Until
    first: int  # How many tests an earlier, interrupted run has done.


class SessionRequest(TypedDict):
    """`fresh` imports the workspace and runs the tests; `warm` collects them and waits."""

    kind: Literal["fresh", "warm"]
    collect: Collect
    limits: Limits


class SwapRequest(TypedDict):
    """Fork from the warm session, and run the tests on other code."""

    kind: Literal["swap"]
    swap: Swap
    limits: Limits


class Failure(TypedDict, total=False):
    path: str
    message: str
    refusal: str


class Result(Failure, total=False):
    """A collected test, how it ended, or both."""

    id: str
    key: str
    line: int
    outcome: Outcome
    called: bool
    unwritten: bool
    seconds: float
    statement: str
    expected: str
    actual: str
    raised: str


class Report(TypedDict, total=False):
    """A session sends it in parts, and the worker sends their sum."""

    hello: Hello
    end: End
    cases: list[Result]
    results: list[Result]
    errors: list[Failure]
    importing: str
    import_callers: list[tuple[str, int]]
    other_copy: str
    deadline: float  # For the next part.
    timeout: float  # The deadline that was missed.
    pid: int
    reaped: bool
    exit: int
    swapped: bool


def new_report(end: End) -> Report:
    return {"end": end, "cases": [], "results": [], "errors": []}
