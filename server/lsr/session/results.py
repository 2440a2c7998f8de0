"""What a search and a check give back. All of it is frozen."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from lsr.core.errors import Code
from lsr.core.review import BodyWarning, Review
from lsr.core.verdict import Attempt, Program, Verdict

Phase = Literal["finding tests", "loading model", "searching", "confirming", "finished"]
RunStatus = Literal["passed", "failed", "unconfirmed", "cancelled", "stale", "unverified"]
# "fix" starts from the present body; "draft" writes one body and runs no tests.
Mode = Literal["generate", "fix", "draft"]
MODES = get_args(Mode)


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
    # Whether the answers are among what has changed since `best` was tested.
    has_new_answers: bool = False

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

    status: RunStatus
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
