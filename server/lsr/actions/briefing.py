"""Gathering, from the workspace, what the model is told about a function."""

import ast
from collections.abc import Sequence

from lsr.actions.job import Job
from lsr.core.protocols import Brief
from lsr.source.context import brief_for
from lsr.source.function import Function
from lsr.testing.index import Index


def brief(job: Job, function: Function, index: Index, tests: Sequence[str]) -> Brief:
    def read(name: str, level: int) -> ast.Module | None:
        paths = [path for path in index.resolve(name, level, job.path) if path != job.path]
        return index.workspace.tree(min(paths, key=lambda path: len(path.parts))) if paths else None

    return brief_for(function, tests, read, job.settings.prompt_tokens)
