"""What runs would have returned with a shorter budget, from the times of their improvements."""

import dataclasses
from collections.abc import Iterable

from lsr.api import LsrError
from lsr.bench.results import RunRecord


def shortened(runs: Iterable[RunRecord], budget: float) -> list[RunRecord]:
    """Of two runs that differ only in their budget, the one nearest to `budget` counts."""
    if not budget > 0:
        raise LsrError("--budget must be a number of seconds above 0")
    longest_first = sorted(runs, key=lambda run: -run.budget)
    cut = (_within(run, budget) for run in longest_first)
    return list({run.key: run for run in cut}.values())


def _within(run: RunRecord, budget: float) -> RunRecord:
    if run.budget < budget:
        raise LsrError(
            f"{run.strategy} had only {run.budget:g} s for {run.task}",
            "give a --budget no longer than that, or leave its file out",
        )
    if run.budget == budget or run.seconds <= budget:
        return dataclasses.replace(run, budget=budget)
    reached = tuple(each for each in run.improvements if each.seconds <= budget)
    if reached != run.improvements:
        # The best program by then failed a public test, and the hidden tests never scored it.
        run = dataclasses.replace(run, public=False, hidden=False, body="")
    return dataclasses.replace(
        run, budget=budget, seconds=budget, tokens=None, candidates=None, improvements=reached
    )
