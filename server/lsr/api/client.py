"""The owner of the model and of the sandboxes."""

import random
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from lsr.api.resources import Resources
from lsr.api.results import Check, Mode
from lsr.api.search import Search
from lsr.api.state import State
from lsr.api.target import Target, basis_of, function_of
from lsr.core.errors import LsrError
from lsr.core.protocols import Notify, ShouldStop
from lsr.core.verdict import Program
from lsr.judge.confirmation import full_check
from lsr.judge.findings import is_within
from lsr.judge.suite import Suite
from lsr.search.base import Parameters
from lsr.source.edit import refuse_whole_definition


class Client:
    """Loads a model on first use, and keeps it and the tests warm until `close`.

    `notify` hears what the user should know, such as a gap in the sandbox. One search runs at a
    time: starting another cancels it.
    """

    def __init__(self, notify: Notify = lambda _: None) -> None:
        self.resources = Resources(notify, None)

    def set_buffers(self, buffers: Mapping[Path, str]) -> None:
        """Texts to use in place of these files, as an editor's unsaved ones. Nothing is saved."""
        self.resources.buffers = {Path(path).resolve(): text for path, text in buffers.items()}

    def generate(self, target: Target, *, mode: Mode = "generate", seed: int = 0) -> Search:
        """A search for the body. "fix" starts from the present one; "draft" runs no tests."""
        if mode not in ("generate", "fix", "draft"):
            raise LsrError(f"There is no mode {mode!r}", "choose generate, fix or draft")
        function = function_of(target, self.resources.buffers)
        rng = random.Random(seed)
        return Search(State(self.resources, target, function, mode, Parameters(), rng))

    def check(
        self,
        target: Target,
        body: str | Program | None = None,
        should_stop: ShouldStop = lambda: False,
    ) -> Check:
        """Test the present body, or other statements, and confirm a pass. Needs no model."""
        with self.resources.check_turn:
            program = Program(body) if isinstance(body, str) else body
            if program:
                refuse_whole_definition(function_of(target, self.resources.buffers), program.body)
            suite = self._suite(target, should_stop)
            verdict = full_check(suite, program)
        message = f"{suite.function.qualname} {verdict.summary()}"
        if verdict.confinement:
            return Check(verdict, f"{message}: {verdict.confinement}")
        for blocker in suite.relevant.blockers if verdict.failures else ():
            return Check(verdict, f"{message}: {blocker}", blocker.code)
        idle = "".join(f" No test is named {name}." for name in suite.relevant.idle_exclusions)
        return Check(verdict, f"{message}.{verdict.qualifications()}{idle}")

    def tests(self, target: Target, should_stop: ShouldStop = lambda: False) -> list[str]:
        """The node ids, without parameters, of the tests known to exercise the function."""
        with self.resources.check_turn:
            relevant = self._suite(target, should_stop).relevant
        keys = dict.fromkeys([*(relevant.filter.keys or ()), *relevant.callers])
        return [key for key in keys if not is_within(key, target.exclude)]

    def close(self) -> None:
        """Frees the model and the sandboxes. Using the client again brings them back."""
        self.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _suite(self, target: Target, should_stop: ShouldStop) -> Suite:
        basis = basis_of(target, self.resources.buffers)
        function = function_of(target, basis.version.unsaved)
        return self.resources.check_suites.prepare(basis, function, should_stop).suite
