"""One function of a plan, and the texts that the bodies so far make."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lsr.api.resources import Resources
from lsr.api.results import Mode, Progress
from lsr.api.search import Search
from lsr.api.state import State
from lsr.api.target import Target, module_of
from lsr.core.errors import LsrError
from lsr.core.review import Review
from lsr.core.verdict import Program, Verdict
from lsr.source.edit import edits_for
from lsr.source.function import Function, Module
from lsr.source.stubbing import with_import, with_stub
from lsr.source.text import apply_edits
from lsr.workspace.files import NewFile, Workspace
from lsr.workspace.missing import Missing


@dataclass(eq=False)
class Job:
    target: Target
    function: Function  # As it was at the start.
    mode: Mode = "generate"
    # The tests for whose failure it is one of several possible reasons.
    suspected_by: set[str] = field(default_factory=set)
    search: Search | None = None
    state: State | None = None
    spent: float = 0.0
    seconds: float = 0.0
    # The body that has passed its tests, and the other bodies beside which the suite has agreed.
    program: Program | None = None
    confirmed_beside: "Bodies | None" = None
    # One that has passed them too, and is not to be written: it is unconfirmed, or one of a choice.
    withheld: Program | None = None
    # One that no test speaks against, but that cannot pass until others are written.
    tentative: Program | None = None
    progress: Progress = field(default_factory=lambda: Progress("finished"))
    review: Review = field(default_factory=Review)
    message: str = ""
    error: LsrError | None = None
    # How things stood at its last turn.
    tried: tuple[float, "Bodies"] | None = None

    @property
    def name(self) -> str:
        return self.function.qualname

    @property
    def label(self) -> str:
        """As a verdict names it."""
        return f"{Workspace(self.target.root).relative(self.target.path)}::{self.name}"

    @property
    def verdict(self) -> Verdict:
        return self.progress.best.verdict if self.progress.best else Verdict()

    def find_in(self, module: Module) -> Function:
        now = [each for each in module.functions if each.qualname == self.name]
        before = self.function.namesakes
        if len(now) != len(before) or now[before.index(self.function)].body != self.function.body:
            raise LsrError(f"{self.name} was changed meanwhile", "run again", "function-gone")
        return now[before.index(self.function)]

    def located(self, buffers: Mapping[Path, str]) -> Target:
        line = self.find_in(module_of(self.target, buffers)).node.lineno
        return dataclasses.replace(self.target, locator=line)


Bodies = Mapping[Job, Program]


def as_argument(path: Path, function: Function) -> str:
    """As a command in the current folder takes it."""
    name = Path(os.path.relpath(path)).as_posix()
    is_unique = len(function.namesakes) == 1
    return f"{name}::{function.qualname}" if is_unique else f"{name}:{function.node.lineno}"


class Texts:
    """Made anew from the present files each time, so that the user may edit meanwhile."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self.created: list[Missing] = []

    def present(self, path: Path) -> str:
        is_new = not path.exists() and any(new.path == path for new in self.created)
        return "" if is_new else Workspace(path.parent, self._resources.buffers).text(path)

    def changed(self, bodies: Bodies) -> dict[Path, str]:
        texts: dict[Path, str] = {}

        def module(path: Path) -> Module:
            return Module(texts.get(path) or self.present(path), path.name)

        for new in self.created:
            if all(each.qualname != new.qualname for each in module(new.path).functions):
                texts[new.path] = with_stub(module(new.path), new.owner, new.header)
            if new.import_line and new.import_line not in module(new.user).text.splitlines():
                texts[new.user] = with_import(module(new.user), new.import_line)
        for job, program in bodies.items():
            with contextlib.suppress(LsrError):  # Its next search says why.
                function = job.find_in(module(job.target.path))
                edits = edits_for(function, program)
                texts[job.target.path] = apply_edits(function.module.original, edits)
        return {path: text for path, text in texts.items() if text != self.present(path)}

    def buffers(self, bodies: Bodies) -> dict[Path, str]:
        changed = self.changed(bodies).items()
        texts = {path: text if path.exists() else NewFile(text) for path, text in changed}
        return {**self._resources.buffers, **texts}
