"""What a benchmark needs beyond the public API: parameters, a budget in tokens, a recording."""

import math
from collections.abc import Iterator
from pathlib import Path

from lsr.api.client import Client
from lsr.api.search import Search
from lsr.core.cancel import NEVER
from lsr.core.protocols import Notify
from lsr.core.recording import Recording
from lsr.core.verdict import Attempt, Program
from lsr.judge.recorded import digest_of, recorded_attempt
from lsr.review.examples.calls import Call
from lsr.review.examples.trials import Trials
from lsr.search.strategy import PARTS, Parameters
from lsr.session.checking import suite_for
from lsr.session.control import RunOptions
from lsr.session.resources import Resources
from lsr.session.results import Mode
from lsr.session.session import Session
from lsr.session.target import Target, basis_of, function_of
from lsr.source.edit import module_with
from lsr.source.function import Function
from lsr.source.mutants import mutants
from lsr.source.text import parse
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index

__all__ = [
    "PARTS",
    "MeasuringClient",
    "Parameters",
    "functions_in",
    "module_with",
    "mutants",
    "parse",
]


def functions_in(root: Path, path: Path) -> Iterator[tuple[Path, Function]]:
    """Of the files at or below the path, other than tests."""
    index = Index(Workspace(root))
    for file in filter(lambda file: file.is_relative_to(path), index.code_files):
        module = index.workspace.module(file)
        yield from ((file, function) for function in (module.functions if module else ()))


class MeasuringClient(Client):
    def __init__(self, notify: Notify, record: Path | None = None) -> None:
        self.recording = Recording(record) if record else None
        self._resources = Resources(notify, self.recording)

    def cold_search(
        self,
        target: Target,
        parameters: Parameters,
        seed: int = 0,
        tokens: int = 0,
        mode: Mode = "generate",
    ) -> Search:
        """A search that inherits no prompt, and no spoilt sandbox, from the one before it."""
        self._resources.models.get(target.settings).forget()
        self._resources.search_suites.drop_if_spoilt()
        session = Session(self._resources, target, mode, seed=seed, parameters=parameters)
        return Search(session, RunOptions(starts_early=False, most_tokens=tokens or math.inf))

    def close(self) -> None:
        super().close()
        if self.recording:
            self.recording.close()

    def fails_chosen_tests(self, target: Target, body: str) -> bool:
        return bool(suite_for(self._resources, target, NEVER).check(Program(body)).failures)

    def outcome_of(self, target: Target, call: str) -> str:
        """An expression for what the present body gives, or "" if it raises or has none."""
        suite = suite_for(self._resources, target, NEVER)
        return Trials(suite, Program(suite.function.body)).alone(Call((), call)).get("literal", "")

    def passes(self, target: Target, program: Program) -> bool:
        """By the tests alone, which is how the task sets are scored."""

        def run() -> Attempt:
            return Attempt(program, suite_for(self._resources, target, NEVER).check(program))

        if self.recording is None:
            return run().verdict.is_pass
        question = digest_of(basis_of(target, {}), function_of(target, {})), "check", program
        return recorded_attempt(self.recording, question, run).verdict.is_pass
