"""Gathering, from the workspace, what the model is told about a function."""

import ast
from collections.abc import Sequence

from lsr.actions.job import Job
from lsr.core.protocols import Brief
from lsr.source.context import brief_for
from lsr.source.function import Function
from lsr.testing.discovery import Selection
from lsr.testing.excerpts import excerpts
from lsr.testing.index import Index


def tests_to_show(
    job: Job, function: Function, index: Index, selection: Selection | None
) -> list[str]:
    """Without a selection, a guess from reading alone; it usually gives the same prompt."""
    if selection is None:
        return excerpts(list(index.known_tests(job.path, function).values()), function)
    keys = set(selection.scope.keys or ())
    tests = [
        node for path in selection.scope.files for key, node in index.tests_in(path) if key in keys
    ]
    return excerpts(tests, function)


def brief(job: Job, function: Function, index: Index, tests: Sequence[str]) -> Brief:
    def read(name: str, level: int) -> ast.Module | None:
        paths = [path for path in index.resolve(name, level, job.path) if path != job.path]
        return index.workspace.tree(min(paths, key=lambda path: len(path.parts))) if paths else None

    return brief_for(function, tests, read, job.settings.prompt_tokens)
