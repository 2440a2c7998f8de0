"""One function of a plan."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.ids import FunctionLabel
from lsr.core.review import Review
from lsr.core.verdict import Program, Verdict
from lsr.session.offer import Offer
from lsr.session.results import Mode, Progress
from lsr.session.session import Session
from lsr.session.target import Target, argument_for, module_of
from lsr.source.function import Function, Module
from lsr.workspace.files import Workspace
from lsr.workspace.keeping import Subject


@dataclass(eq=False)
class Job:
    target: Target
    function: Function  # As it was at the start.
    mode: Mode = "generate"
    # The tests for whose failure it is one of several possible reasons.
    suspected_by: set[str] = field(default_factory=set)
    session: Session | None = None
    # What its latest turn has laid over the files.
    buffers: Mapping[Path, str] = field(default_factory=dict)
    spent: float = 0.0
    seconds: float = 0.0
    # The body that has passed its tests, and the other bodies beside which the suite has agreed.
    accepted: Offer | None = None
    confirmed_beside: "Bodies | None" = None
    # One that has passed them too, and is not to be written: it is unconfirmed, or one of a choice.
    withheld: Offer | None = None
    # One that no test speaks against, but that cannot pass until others are written.
    tentative: Offer | None = None
    progress: Progress = field(default_factory=lambda: Progress("finished"))
    review: Review = field(default_factory=Review)
    message: str = ""
    error: LsrError | None = None
    # At its last turn: its share of the budget, and the bodies around it.
    tried: tuple[float, "Bodies"] | None = None

    @property
    def name(self) -> str:
        return self.function.distinct_name

    @property
    def subject(self) -> Subject:
        return Subject.of(self.target.path, self.function)

    @property
    def label(self) -> FunctionLabel:
        """As a verdict names it."""
        file = Workspace(self.target.root).relative(self.target.path)
        return FunctionLabel(f"{file}::{self.name}")

    @property
    def argument(self) -> str:
        """As a command in the current folder takes it."""
        return argument_for(self.target.path, self.function)

    @property
    def verdict(self) -> Verdict:
        return self.progress.best.verdict if self.progress.best else Verdict()

    def seconds_left(self, share: float = 1.0) -> float:
        """Of this share of its budget."""
        return share * self.target.settings.budget - self.spent

    def withhold(self) -> None:
        self.withheld = self.accepted
        self.accepted = None

    def find_in(self, module: Module) -> Function:
        now = module.by_name.get(self.function.qualname, [])
        before = self.function.namesakes
        position = before.index(self.function)
        if len(now) != len(before) or now[position].body != self.function.body:
            raise LsrError(f"{self.name} was changed meanwhile", "run again", "function-gone")
        return now[position]

    def located(self, buffers: Mapping[Path, str]) -> Target:
        line = self.find_in(module_of(self.target, buffers)).node.lineno
        return dataclasses.replace(self.target, locator=line)


Bodies = Mapping[Job, Program]
