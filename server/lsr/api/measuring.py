"""What a benchmark needs beyond the public API: parameters, a cold start, a recording."""

from pathlib import Path

from lsr.api.client import Client
from lsr.api.search import Search
from lsr.core.protocols import Notify
from lsr.core.recording import Recording
from lsr.core.verdict import Program
from lsr.search.strategy import PARTS, Parameters
from lsr.session import measuring
from lsr.session.control import RunOptions
from lsr.session.measuring import DocumentedFunction, RecordingUse
from lsr.session.resources import Resources
from lsr.session.results import Mode
from lsr.session.session import Session
from lsr.session.target import Target, function_of
from lsr.session.task_code import (
    TestedFunction,
    is_python,
    names_to_write_beside,
    tested_function,
    tests_in_check,
    top_level_functions,
    with_docstring,
    with_function_from,
)
from lsr.source.mutants import mutants

__all__ = [
    "PARTS",
    "DocumentedFunction",
    "MeasuringClient",
    "Parameters",
    "RecordingUse",
    "TestedFunction",
    "buggy_bodies",
    "documented_functions",
    "file_with_body",
    "is_python",
    "names_to_write_beside",
    "tested_function",
    "tests_in_check",
    "top_level_functions",
    "with_docstring",
    "with_function_from",
]


class MeasuringClient(Client):
    def __init__(self, notify: Notify, record: Path | None = None) -> None:
        self._resources = Resources(notify, Recording(record) if record else None, keeps=False)

    def cold_search(
        self,
        target: Target,
        parameters: Parameters,
        seed: int = 0,
        mode: Mode = "generate",
    ) -> Search:
        """A search that inherits no prompt, and no spoilt sandbox, from the one before it."""
        measuring.forget_the_last_search(self._resources, target.settings)
        session = Session(self._resources, target, mode, seed=seed, parameters=parameters)
        return Search(session, RunOptions(starts_early=False))

    def fails_chosen_tests(self, target: Target, body: str) -> bool:
        return measuring.fails_chosen_tests(self._resources, target, body)

    def outcome_of(self, target: Target, call: str) -> str:
        """An expression for what the present body gives, or "" if it raises or has none."""
        return measuring.outcome_of(self._resources, target, call)

    def passes(self, target: Target, program: Program) -> bool:
        """By the tests alone, which is how the task sets are scored."""
        return measuring.passes(self._resources, target, program)

    def uses_of_the_recording(self) -> list[RecordingUse]:
        return measuring.uses_of_the_recording(self._resources)

    def close(self) -> None:
        super().close()
        if self._resources.recording:
            self._resources.recording.close()


def documented_functions(root: Path, path: Path) -> list[DocumentedFunction]:
    """Those at or below the path that have a body and a name of their own, other than tests."""
    return measuring.documented_functions(root, path)


def buggy_bodies(target: Target) -> list[str]:
    """Each differs from the saved body in one place."""
    return mutants(function_of(target, {}))


def file_with_body(target: Target, body: str) -> str:
    """The saved file's text, with this body in the function."""
    return measuring.file_with_body(target, body)
