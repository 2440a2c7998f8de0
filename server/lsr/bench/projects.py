"""Exercises from any project: a tested function, blanked or mutated. No file is changed."""

import dataclasses
import hashlib
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsr.api import LsrError, Mode, Target
from lsr.api.measuring import MeasuringClient, buggy_bodies, documented_functions, file_with_body

_BLANK = "raise NotImplementedError\n"
_MOST_MUTANTS = 5


@dataclass(frozen=True)
class Exercise:
    id: str
    target: Target
    mode: Mode
    # The function's whole file, as the search finds it.
    text: str


@dataclass(frozen=True, kw_only=True)
class ExerciseOptions:
    mutate: bool
    split: str
    most_lines: int


@dataclass(frozen=True)
class _Original:
    id: str
    target: Target
    body: str


def exercises(
    client: MeasuringClient,
    project: Target,
    options: ExerciseOptions,
    on_skip: Callable[[str], None],
) -> Iterator[Exercise]:
    """Only of functions whose tests pass, and notice the change."""
    mode: Mode = "fix" if options.mutate else "generate"
    for original in _short_functions(project, options):
        client.set_buffers({})
        try:
            body = _failing_body(client, original, mutate=options.mutate)
        except LsrError as error:
            on_skip(f"{original.id} is left out: {error.cause}.")
            continue
        yield Exercise(original.id, original.target, mode, file_with_body(original.target, body))


def project_at(folder: Path, find: Callable[[str], Target]) -> Target:
    """`find` gives the workspace and the settings of a file."""
    files = list(folder.rglob("*.py")) if folder.is_dir() else [folder]
    if not files:
        raise LsrError(f"{folder} holds no Python file", "name a project or its package")
    topmost = min(files, key=lambda file: len(file.parts))
    return dataclasses.replace(find(f"{topmost}:1"), path=folder.resolve())


def _short_functions(project: Target, options: ExerciseOptions) -> list[_Original]:
    """The documented ones at or below the target's path, in a fixed shuffle."""
    found = []
    for function in documented_functions(project.root, project.path):
        file = function.path.relative_to(project.root).as_posix()
        name = f"{project.root.name}/{file}::{function.name}"
        is_short = _lines_of_code(function.body) <= options.most_lines
        if is_short and options.split in ("all", _split_of(name)):
            target = dataclasses.replace(project, path=function.path, locator=function.name)
            found.append(_Original(name, target, function.body))
    return sorted(found, key=lambda original: _digest(original.id))


def _lines_of_code(body: str) -> int:
    lines = [line.strip() for line in body.splitlines()]
    return len([line for line in lines if line and not line.startswith("#")])


def _split_of(name: str) -> str:
    last_byte = _digest(name)[-1]
    return "report" if last_byte % 2 else "tune"


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()


def _failing_body(client: MeasuringClient, original: _Original, *, mutate: bool) -> str:
    target = original.target
    if client.fails_chosen_tests(target, original.body):
        raise LsrError("its own body fails a test")
    wrong = buggy_bodies(target) if mutate else ["return\n"]
    rng = random.Random(original.id)
    for body in rng.sample(wrong, min(len(wrong), _MOST_MUTANTS)):
        if client.fails_chosen_tests(target, body):
            return body if mutate else _BLANK
    raise LsrError("no test notices a wrong body")
