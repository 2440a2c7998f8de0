"""What the API gives back. All of it is frozen."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lsr.core.errors import Code
from lsr.core.review import BodyWarning, Review, warned
from lsr.core.verdict import Attempt, NotRun, Program, Verdict

Phase = Literal["finding tests", "loading model", "searching", "confirming", "finished"]
Status = Literal["passed", "failed", "unconfirmed", "cancelled", "stale", "unverified"]
# "fix" starts from the present body; "draft" writes one body and runs no tests.
Mode = Literal["generate", "fix", "draft"]


@dataclass(frozen=True)
class Progress:
    """A search at one moment."""

    phase: Phase
    best: Attempt | None = None
    # Whether something has changed since `best` was tested.
    is_stale: bool = False
    # The first lines, shown until there is a judged program.
    draft: str = ""
    candidates: int = 0
    tokens: int = 0
    seconds: float = 0.0
    seconds_left: float = 0.0
    # About `best`, once it passes.
    warnings: tuple[BodyWarning, ...] = ()

    @property
    def program(self) -> Program:
        return self.best.program if self.best else Program(self.draft)

    @property
    def verified(self) -> bool:
        """Whether `program` passes the present tests."""
        return self.best is not None and self.best.verdict.is_pass and not self.is_stale


@dataclass(frozen=True)
class Result:
    """How a run ended. `stale` is a pass that changes have overtaken; `unverified` is a draft."""

    status: Status
    message: str
    progress: Progress
    # Another solution was wanted, and the one on offer is the last one again.
    is_repeat: bool = False


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    message: str
    # Set when the message ends in the remedy of an error with this code.
    code: Code | None = None
    # What a given body needs and its module lacks.
    imports: tuple[str, ...] = ()
    is_written: bool = False
    # Both only for a pass, and the second only on request.
    warnings: tuple[BodyWarning, ...] = ()
    review: Review = field(default_factory=Review)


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
    status: Literal["passed", "failed", "unconfirmed", "no-tests", "error"]
    message: str
    progress: Progress
    review: Review = field(default_factory=Review)


@dataclass(frozen=True)
class Choice:
    target: str
    diff: str


@dataclass(frozen=True)
class PlanResult:
    status: Status
    message: str
    functions: tuple[FunctionResult, ...]
    # Files that could not be read, and tests that did not run when the stubs were sought.
    not_run: tuple[NotRun, ...]
    # Fixes of which any one mends the test, when none is clearly the right one.
    choices: tuple[Choice, ...] = ()


@dataclass(frozen=True)
class StubStatus:
    target: str
    tests: tuple[str, ...]  # The ids of those that need no other stub.
    waiting: dict[str, tuple[str, ...]]  # For each other one, the stubs that it needs too.


@dataclass(frozen=True)
class Stubs:
    stubs: tuple[StubStatus, ...]
    not_run: tuple[NotRun, ...]


@dataclass(frozen=True)
class TreeNode:
    id: int
    parent: int | None
    line: str
    prefix: str  # The body down to this line.
    attempt: Attempt | None  # The best program through this line.
    is_stale: bool
    visits: int
    refined_from: str
    pruned: str
    is_best: bool
    is_being_written: bool


def summary(name: str, progress: Progress, is_repeat: bool, changed: Path | None) -> str:
    best, seconds = progress.best, progress.seconds
    if best is None:
        return (
            f"No whole body for {name} was written and tested in {seconds:.0f} s; raise the budget."
        )
    tried = f"{progress.candidates} candidate{'' if progress.candidates == 1 else 's'}"
    outcome = best.verdict.summary()
    if progress.is_stale:
        outcome += f" (before a change to {changed.name if changed else 'the workspace'})"
    rest = best.verdict.qualifications() + warned(progress.warnings)
    if best.verdict.is_pass and is_repeat:
        return f"No other solution for {name} was found ({tried}); the last one {outcome}.{rest}"
    if best.verdict.share == 1:
        return f"{name} {outcome} ({tried}, {seconds:.1f} s).{rest}"
    message, reason = f"The best of {tried} for {name} {outcome}", best.verdict.confinement
    return f"{message}: {reason}" if reason else f"{message}.{rest}"
