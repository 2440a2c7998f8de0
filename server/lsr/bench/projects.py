"""Exercises from any project: a tested function, blanked or mutated. No file is changed."""

import dataclasses
import hashlib
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsr.api import LsrError, Mode, Program, Target
from lsr.api.editing import Function
from lsr.api.measuring import MeasuringClient, functions_in, module_with, mutants

_BLANK = "raise NotImplementedError\n"
_MOST_MUTANTS = 5
_SPLITS = {"tune": (0,), "report": (1,), "all": (0, 1)}


@dataclass(frozen=True)
class Exercise:
    id: str
    target: Target
    mode: Mode
    # The function's whole file, as the search finds it.
    text: str


@dataclass(frozen=True)
class Choice:
    mutate: bool = False
    split: str = "report"
    most_lines: int = 8


def short_functions(project: Target, choice: Choice) -> list[tuple[str, Target, Function]]:
    """The documented ones at or below the target's path, in a fixed shuffle."""
    found = []
    for path, function in functions_in(project.root, project.path):
        name = f"{project.root.name}/{path.relative_to(project.root).as_posix()}"
        name += f"::{function.qualname}"
        code = [line for line in function.body.splitlines() if line.strip()[:1] not in ("", "#")]
        is_fit = function.docstring and not (function.is_stub or function.is_nested)
        is_unique = len(function.namesakes) == 1
        is_in_split = _digest(name)[-1] % 2 in _SPLITS[choice.split]
        if is_fit and is_unique and is_in_split and len(code) <= choice.most_lines:
            target = dataclasses.replace(project, path=path, locator=function.qualname)
            found.append((name, target, function))
    return sorted(found, key=lambda each: _digest(each[0]))


def exercises(
    client: MeasuringClient, project: Target, choice: Choice, skipped: Callable[[str], None]
) -> Iterator[Exercise]:
    """Only of functions whose tests pass, and notice the change."""
    for name, target, function in short_functions(project, choice):
        client.set_buffers({})
        try:
            body = _failing_body(
                client, target, function, mutate=choice.mutate, rng=random.Random(name)
            )
        except LsrError as error:
            skipped(f"{name} is left out: {error.cause}.")
            continue
        mode: Mode = "fix" if choice.mutate else "generate"
        yield Exercise(name, target, mode, module_with(function, Program(body))[0])


def _failing_body(
    client: MeasuringClient, target: Target, function: Function, *, mutate: bool, rng: random.Random
) -> str:
    if client.fails_chosen_tests(target, function.body):
        raise LsrError("its own body fails a test")
    wrong = mutants(function) if mutate else ["return\n"]
    for body in rng.sample(wrong, min(len(wrong), _MOST_MUTANTS)):
        if client.fails_chosen_tests(target, body):
            return body if mutate else _BLANK
    raise LsrError("no test notices a wrong body")


def project_at(folder: Path, like: Callable[[str], Target]) -> Target:
    """`like` finds the workspace and the settings of a file."""
    files = (
        sorted(folder.rglob("*.py"), key=lambda p: len(p.parts)) if folder.is_dir() else [folder]
    )
    if not files:
        raise LsrError(f"{folder} holds no Python file", "name a project or its package")
    return dataclasses.replace(like(f"{files[0]}:1"), path=folder.resolve())


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()
