"""Which runs can be compared: those of one model and budget, on the tasks that all have run."""

import dataclasses
from collections import defaultdict
from typing import NamedTuple

from lsr.api import LsrError
from lsr.bench.results import RunRecord

ByTask = dict[str, list[RunRecord]]


class Conditions(NamedTuple):
    model: str
    budget: float
    token_budget: int
    answers: int


def conditions_of(run: RunRecord) -> Conditions:
    return Conditions(run.model, run.budget, run.token_budget, run.answers)


def by_strategy(runs: list[RunRecord]) -> dict[str, ByTask]:
    groups: dict[str, ByTask] = defaultdict(lambda: defaultdict(list))
    for run in _told_apart(runs):
        groups[run.strategy][run.task].append(run)
    shared = set.intersection(*(set(tasks) for tasks in groups.values()))
    if not shared:
        raise LsrError("These strategies have no task in common", "choose some with --strategy")
    return {name: {task: tasks[task] for task in sorted(shared)} for name, tasks in groups.items()}


def all_runs(tasks: ByTask) -> list[RunRecord]:
    return [run for runs in tasks.values() for run in runs]


def _told_apart(runs: list[RunRecord]) -> list[RunRecord]:
    """Runs of one strategy by different code never share a row: each gets NAME@DIGEST."""
    revisions = defaultdict(set)
    for run in runs:
        revisions[run.strategy].add(run.revision)
    return [_with_digest(run) if len(revisions[run.strategy]) > 1 else run for run in runs]


def _with_digest(run: RunRecord) -> RunRecord:
    _, _, digest = run.revision.rpartition("+")
    return dataclasses.replace(run, strategy=f"{run.strategy}@{digest or 'unknown'}")
