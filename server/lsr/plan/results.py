"""What a plan, and a survey of the stubs, give back. All of it is frozen."""

from dataclasses import dataclass, field

from lsr.core.review import Review
from lsr.core.verdict import NotRun, VerdictStatus
from lsr.session.results import Check, Progress, RunStatus


@dataclass(frozen=True)
class PlanProgress:
    """The function whose turn it is, or "" before the first; and how many of all have passed."""

    name: str
    progress: Progress
    solved: int
    total: int


@dataclass(frozen=True)
class FunctionResult:
    target: str  # As a command in the current folder takes it.
    status: VerdictStatus
    message: str
    progress: Progress
    review: Review = field(default_factory=Review)


@dataclass(frozen=True)
class FunctionCheck:
    target: str  # As a command in the current folder takes it.
    status: VerdictStatus
    check: Check


@dataclass(frozen=True)
class Choice:
    target: str
    diff: str


@dataclass(frozen=True)
class PlanResult:
    status: RunStatus
    message: str
    functions: tuple[FunctionResult, ...]
    # Files that could not be read, and tests that did not run when the stubs were sought.
    not_run: tuple[NotRun, ...]
    # Fixes of which any one mends the test, when none is clearly the right one.
    choices: tuple[Choice, ...] = ()
    # Why the model or its server could not go on, if a function is left for that reason.
    error: str = ""


@dataclass(frozen=True)
class StubStatus:
    target: str
    tests: tuple[str, ...]  # The ids of those that need no other stub.
    waiting: dict[str, tuple[str, ...]]  # For each other one, the stubs that it needs too.


@dataclass(frozen=True)
class Stubs:
    stubs: tuple[StubStatus, ...]
    not_run: tuple[NotRun, ...]
