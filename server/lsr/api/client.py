"""The owner of the model and of the sandboxes."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from lsr.api.plan import Plan
from lsr.api.results import Results
from lsr.api.search import Search
from lsr.board.board import Board
from lsr.core.cancel import NEVER, Cancel
from lsr.core.protocols import Notify
from lsr.core.verdict import Program
from lsr.plan.checks import check_all
from lsr.plan.results import FunctionCheck, Stubs
from lsr.plan.scope import Wanted
from lsr.plan.status import status_of
from lsr.plan.targets import holds_functions, names_one_function
from lsr.plan.work import Work
from lsr.session import checking
from lsr.session.control import RunOptions
from lsr.session.prompting import first_context
from lsr.session.resources import Resources
from lsr.session.results import Check, Mode
from lsr.session.session import Session
from lsr.session.target import Target


class Client:
    """Loads a model on first use, and keeps it and the tests warm until `close`.

    `notify` hears what the user should know, such as a gap in the sandbox. One search runs at a
    time: starting another cancels it.
    """

    def __init__(self, notify: Notify = lambda _: None) -> None:
        self._resources = Resources(notify)

    def set_buffers(self, buffers: Mapping[Path, str]) -> None:
        """Texts to use in place of these files, as an editor's unsaved ones. Nothing is saved."""
        self._resources.set_buffers(buffers)

    def generate(self, target: Target, *, mode: Mode = "generate", seed: int = 0) -> Search:
        """A search for the body. "fix" starts from the present one; "draft" runs no tests."""
        return Search(Session(self._resources, target, mode, seed=seed), RunOptions())

    def present(self, target: Target) -> Search:
        """A search that starts with a test of the present body, to review. Needs no model.

        Only `resume`, or the answer "wrong", makes it write, as a fix.
        """
        session = Session(self._resources, target, "fix")
        session.review_the_present_body()
        return Search(session, RunOptions(writes=False))

    def prompt(self, target: Target, *, mode: Mode = "generate") -> str:
        """What a search would first show the model, without its chat template. Needs no model."""
        return first_context(Session(self._resources, target, mode)).transcript()

    def plan(
        self,
        targets: Sequence[Target],
        *,
        mode: Mode = "generate",
        create: bool = False,
        seed: int = 0,
        wanted: Wanted = "any",
        within: Path | None = None,
    ) -> Plan:
        """Work on several functions, on the stubs of a class, a file or a folder, or for a test.

        With `create`, each target is a line that calls or imports a function that does not exist.
        `wanted` says whether a file or a folder stands for its "stubs" or its "tests".
        With `within`, a folder, it refuses to work on a function that lies outside.
        """
        return Plan(
            Work(
                self._resources,
                targets,
                mode,
                create=create,
                seed=seed,
                wanted=wanted,
                within=within,
            )
        )

    def results(self, *, keeps_bodies: bool = True) -> Results:
        """A place to review searches and plans. It keeps their finished bodies on disk."""
        return Results(Board(self._resources, keeps_bodies=keeps_bodies))

    def holds_functions(self, target: Target) -> bool:
        """Whether it is a class, a file or a folder, which needs `check_all`."""
        return holds_functions(target, self._resources.buffers)

    def is_one_function(self, target: Target) -> bool:
        """If not, it needs a `plan`."""
        return names_one_function(target, self._resources.buffers)

    def status(self, targets: Sequence[Target], cancel: Cancel = NEVER) -> Stubs:
        """Their stubs, and which tests wait for which. It runs the suite, and needs no model."""
        return status_of(self._resources, targets, cancel)

    def check(
        self,
        target: Target,
        body: str | Program | None = None,
        cancel: Cancel = NEVER,
        *,
        write: bool = False,
        examples: bool = False,
    ) -> Check:
        """Test the present body, or other statements, and confirm a pass. Needs no model.

        Statements get the imports that they lack. With `write`, they are saved if they pass.
        With `examples`, a pass also gets its `review`.
        """
        return checking.check(self._resources, target, body, cancel, write=write, examples=examples)

    def check_all(
        self,
        targets: Sequence[Target],
        cancel: Cancel = NEVER,
        *,
        changed: str | None = None,
        examples: bool = False,
    ) -> Iterator[FunctionCheck]:
        """Check each function in them, with one run of the project's command. Needs no model.

        With `changed`, a git revision, only the functions that differ from it.
        """
        return check_all(self._resources, targets, changed, cancel, examples=examples)

    def tests(self, target: Target, cancel: Cancel = NEVER) -> list[str]:
        """The node ids, without parameters, of the tests known to exercise the function."""
        return checking.tests_of(self._resources, target, cancel)

    def close(self) -> None:
        """Frees the model and the sandboxes. Using the client again brings them back."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
