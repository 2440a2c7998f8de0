"""The results file: JSON Lines, one run per line, each with the format's version."""

import dataclasses
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lsr.api import LsrError

VERSION = 1
_LINE_START = b'{"version"'


class Improvement(NamedTuple):
    """The best program has changed."""

    seconds: float
    tokens: int
    share: float  # Of the public tests, that it passes.


class Stage(NamedTuple):
    """How things stood after a simulated user's answer."""

    call: str
    answer: str
    public: bool
    hidden: bool
    tokens: int


class RunKey(NamedTuple):
    """Two runs with the same key are the same measurement."""

    task: str
    strategy: str
    seed: int
    model: str
    budget: float
    token_budget: int
    answers: int
    revision: str


@dataclass(frozen=True)
class RunRecord:
    """One line of the file, with these names and in this order."""

    task: str
    strategy: str
    seed: int
    model: str
    budget: float
    public: bool = False
    hidden: bool = False
    seconds: float = 0.0
    # Never None in a file. A run that is shortened for a report cannot tell these two.
    tokens: int | None = 0
    candidates: int | None = 0
    improvements: tuple[Improvement, ...] = ()
    body: str = ""
    error: str = ""
    token_budget: int = 0
    # The code and the machine that made the run. A file need not say.
    revision: str = ""
    machine: str = ""
    # How many answers a simulated user would give, and what followed each.
    answers: int = 0
    stages: tuple[Stage, ...] = ()
    # Seconds from the first confirmed pass to its examples.
    examples_after: float | None = None

    @property
    def key(self) -> RunKey:
        return RunKey(**{name: getattr(self, name) for name in RunKey._fields})

    @property
    def passes_at_once(self) -> bool:
        return self.public and self.candidates == 1


def seconds_to_public_pass(run: RunRecord) -> float:
    return min(run.seconds, run.budget) if run.public else run.budget


def read_runs(paths: Iterable[Path]) -> list[RunRecord]:
    """Shards merge; a run that appears twice counts once."""
    runs = {run.key: run for path in paths for run in _read_file(path)}
    return list(runs.values())


def _read_file(path: Path) -> Iterator[RunRecord]:
    try:
        lines = path.read_bytes().split(b"\n")
    except OSError as error:
        raise LsrError(f"Cannot read {path} ({error.strerror})", "check the path") from None
    for number, line in enumerate(lines, 1):
        try:
            yield _record_of(json.loads(line), path)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            # A kill can cut a line short; that run is simply made again.
            starts_as_ours = _LINE_START.startswith(line[: len(_LINE_START)])
            is_torn = isinstance(error, ValueError) and starts_as_ours
            if not is_torn:
                raise LsrError(
                    f"Line {number} of {path} is not a benchmark result", "choose another file"
                ) from None


def _record_of(row: dict[str, Any], path: Path) -> RunRecord:
    version = row.pop("version")
    if version > VERSION:
        raise LsrError(f"{path} has results of format {version}", "upgrade LSR to read them")
    row["improvements"] = tuple(Improvement._make(each) for each in row["improvements"])
    row["stages"] = tuple(Stage._make(each) for each in row.get("stages", ()))
    return RunRecord(**row)


def append_run(path: Path, run: RunRecord) -> None:
    line = json.dumps({"version": VERSION, **dataclasses.asdict(run)})
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # A kill has cut the last line short.
                file.write(b"\n")
        file.write(line.encode() + b"\n")
