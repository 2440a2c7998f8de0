"""The owner of the model and of the sandboxes."""

import dataclasses
import functools
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from lsr.api.passes import REPLACES, objection_to, replaces_a_pass
from lsr.api.plan.plan import Plan
from lsr.api.plan.scope import names_one_function
from lsr.api.plan.status import status_of
from lsr.api.polish import Polish
from lsr.api.preparing import with_tests
from lsr.api.resources import Resources
from lsr.api.results import Check, Mode, Stubs
from lsr.api.reviewing import review_of
from lsr.api.search import Search
from lsr.api.state import State
from lsr.api.target import Target, basis_of, function_of
from lsr.core.errors import Code, LsrError, Stopped
from lsr.core.protocols import Notify, ShouldStop
from lsr.core.review import warned
from lsr.core.verdict import Program, Verdict
from lsr.judge.confirm.agreeing import full_check
from lsr.judge.findings import is_within
from lsr.judge.old_body import OldBody
from lsr.judge.suite import Suite
from lsr.model import prompts
from lsr.search.base import Parameters
from lsr.source.edit import edits_for, refuse_whole_definition
from lsr.source.imports import missing_imports, visible_names
from lsr.source.lines import reindent
from lsr.source.prefix import canonical
from lsr.source.text import with_unix_newlines
from lsr.workspace.importable import importable
from lsr.workspace.saving import Change, write_all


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

    def present(self, target: Target) -> Search:
        """A search that starts with a test of the present body, to review. Needs no model.

        Only `resume`, or the answer "wrong", makes it write, as a fix.
        """
        function = function_of(target, self.resources.buffers)
        state = State(self.resources, target, function, "fix", Parameters(), random.Random(0))
        state.pool.add(
            function.body, canonical(function.body, visible_names(function))
        ).is_tidy = True
        return Search(state).retest()

    def prompt(self, target: Target, *, mode: Mode = "generate") -> str:
        """What a search would first show the model, without its chat template. Needs no model."""
        resources = self.resources
        parts = basis_of(target, resources.buffers), function_of(target, resources.buffers)
        with resources.turn:
            context, _ = with_tests(resources, target, *parts, lambda: False, None, mode == "fix")
        chat, answer = prompts.conversation(context, None)
        turns = [*chat, {"role": "assistant", "content": answer}]
        return "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in turns)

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
        if mode not in ("generate", "fix") or not targets:
            raise LsrError("A plan needs a target, and the mode generate or fix")
        return Plan(self.resources, targets, mode, create, seed)

    def is_one_function(self, target: Target) -> bool:
        """If not, it needs a `plan`."""
        return names_one_function(target, self.resources.buffers)

    def status(self, targets: Sequence[Target], should_stop: ShouldStop = lambda: False) -> Stubs:
        """Their stubs, and which tests wait for which. It runs the suite, and needs no model."""
        return status_of(self.resources, targets, should_stop)

    def check(
        self,
        target: Target,
        body: str | Program | None = None,
        should_stop: ShouldStop = lambda: False,
        *,
        write: bool = False,
        examples: bool = False,
    ) -> Check:
        """Test the present body, or other statements, and confirm a pass. Needs no model.

        Statements get the imports that they lack. With `write`, they are saved if they pass.
        With `examples`, a pass also gets its `review`.
        """
        with self.resources.check_turn:
            if body is not None:
                text = body if isinstance(body, str) else body.body
                refuse_whole_definition(function_of(target, self.resources.buffers), text)
            basis = basis_of(target, self.resources.buffers)
            suite = self._suite(target, should_stop)
            program = _with_imports(suite, body) if isinstance(body, str) else body
            screen = functools.partial(objection_to, OldBody(suite))
            verdict = full_check(suite, program, screen)
            check = Check(verdict, *_worded(suite, verdict), program.imports if program else ())
            if verdict.is_pass:
                tested = program or Program(suite.function.body)
                warnings = Polish(suite, self.resources.notify).warnings(tested)
                warnings += (REPLACES,) * (write and replaces_a_pass(suite, tested.body))
                review = review_of(suite, tested)[0] if examples else check.review
                message = check.message + warned(warnings)
                check = dataclasses.replace(
                    check, message=message, warnings=warnings, review=review
                )
        if not (write and program and verdict.is_pass) or program.body == suite.function.body:
            return check
        if basis_of(target, self.resources.buffers) != basis:
            raise LsrError(
                f"The workspace changed meanwhile, so {target.path} was left alone", "run again"
            )
        if should_stop():
            raise Stopped
        edits = edits_for(suite.function, program)
        write_all([Change(target.path, suite.function.module.original, edits)])
        return dataclasses.replace(check, is_written=True)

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


def _with_imports(suite: Suite, body: str) -> Program:
    runner, body = suite.runner, reindent(with_unix_newlines(body))
    project = importable(runner.index, runner.path, suite.function, suite.relevant.filter.files)
    lines = {name: line for name, (line, _) in project.items()}
    return Program(body, missing_imports(suite.function, body, lines))


def _worded(suite: Suite, verdict: Verdict) -> tuple[str, Code | None]:
    message = f"{suite.function.qualname} {verdict.summary()}"
    if verdict.confinement:
        return f"{message}: {verdict.confinement}", None
    for blocker in suite.relevant.blockers if verdict.failures or verdict.gaps else ():
        return f"{message}: {blocker}", blocker.code
    idle = "".join(f" No test is named {name}." for name in suite.relevant.idle_exclusions)
    return f"{message}.{verdict.qualifications()}{idle}", None
