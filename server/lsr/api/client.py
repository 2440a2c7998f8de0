"""The owner of the model and of the sandboxes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from lsr.api.plan import Plan
from lsr.api.search import Search
from lsr.core.cancel import NEVER, Cancel
from lsr.core.protocols import Notify
from lsr.core.verdict import Program
from lsr.plan.results import Stubs
from lsr.plan.status import status_of
from lsr.plan.targets import names_one_function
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
        session.pool_the_present_body()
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
    ) -> Plan:
        """Work on several functions, on the stubs of a class, a file or a folder, or for a test.

        With `create`, each target is a line that calls or imports a function that does not exist.
        """
        return Plan(Work(self._resources, targets, mode, create=create, seed=seed))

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
