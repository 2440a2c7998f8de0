"""The results file: JSON Lines, one run per line, each with the format's version."""

import dataclasses
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lsr.api import LsrError

VERSION = 1


class Stage(NamedTuple):
    """How things stood after a simulated user's answer."""

    call: str
    answer: str
    public: bool
    hidden: bool
    tokens: int


@dataclass(frozen=True)
class Run:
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
    # (Seconds, tokens, share of the public tests passed) each time that the best program changed.
    improvements: tuple[tuple[float, int, float], ...] = ()
    body: str = ""
    error: str = ""
    token_budget: int = 0
    # The code and the machine that made the run; empty in files from before they were noted.
    revision: str = ""
    machine: str = ""
    # How many answers a simulated user would give, and what followed each.
    answers: int = 0
    stages: tuple[Stage, ...] = ()
    # Seconds from the first confirmed pass to its examples.
    examples_after: float | None = None

    @property
    def key(self) -> tuple[str, str, int, str, float, int, int, str]:
        limits = self.budget, self.token_budget, self.answers
        return self.task, self.strategy, self.seed, self.model, *limits, self.revision


def read_runs(paths: Iterable[Path]) -> list[Run]:
    """Shards merge; a run that appears twice counts once."""
    runs = {run.key: run for path in paths for run in _read_file(path)}
    return list(runs.values())


def _read_file(path: Path) -> Iterable[Run]:
    try:
        lines = path.read_bytes().split(b"\n")
    except OSError as error:
        raise LsrError(f"Cannot read {path} ({error.strerror})", "check the path") from None
    for number, line in enumerate(lines, 1):
        try:
            row = json.loads(line)
            if (version := row.pop("version")) > VERSION:
                raise LsrError(
                    f"{path} has results of format {version}", "upgrade LSR to read them"
                )
            row["stages"] = tuple(Stage(*each) for each in row.get("stages", ()))
            yield Run(**{**row, "improvements": tuple(map(tuple, row["improvements"]))})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            # A kill can cut a line short; that run is simply made again.
            is_torn = isinstance(error, ValueError) and b'{"version"'.startswith(line[:10])
            if not is_torn:
                raise LsrError(
                    f"Line {number} of {path} is not a benchmark result", "choose another file"
                ) from None


def append_run(path: Path, run: Run) -> None:
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            file.write(b"" if file.read(1) == b"\n" else b"\n")
        file.write(json.dumps({"version": VERSION, **dataclasses.asdict(run)}).encode() + b"\n")
