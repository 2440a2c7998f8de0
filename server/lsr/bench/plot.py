"""A plot of the tasks solved against the time or the tokens spent."""

from pathlib import Path

from lsr.api import LsrError
from lsr.bench.grouping import ByTask, by_strategy, conditions_of
from lsr.bench.results import RunRecord

_STEPS = 200


def plot(runs: list[RunRecord], path: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise LsrError("Plotting needs matplotlib", "install it beside LSR") from None
    conditions, *others = {conditions_of(run) for run in runs}
    if others:
        raise LsrError("A plot shows one model at one budget", "give the files of just one")
    groups = by_strategy(runs)
    budget = conditions.token_budget or conditions.budget
    costs = [budget * step / _STEPS for step in range(_STEPS + 1)]
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, tests in zip(figure.subplots(1, 2, sharey=True), ("public", "hidden"), strict=True):
        for name, tasks in groups.items():
            solved = [_solved_within(cost, tasks, tests) for cost in costs]
            axes.step(costs, solved, where="post", label=name)
        axes.set(
            xlabel="tokens" if conditions.token_budget else "seconds",
            title=f"Tasks that pass the {tests} tests, of {len(tasks)}",
        )
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def _solved_within(cost: float, tasks: ByTask, tests: str) -> float:
    """A task counts by the share of its runs that pass these tests, "public" or "hidden"."""
    solved = 0.0
    for runs in tasks.values():
        passing = [run for run in runs if getattr(run, tests) and _cost_of(run) <= cost]
        solved += len(passing) / len(runs)
    return solved


def _cost_of(run: RunRecord) -> float:
    """The program that was returned counts from the moment at which it was found."""
    found = run.improvements[-1]
    if run.token_budget:
        return min(found.tokens, run.token_budget)
    return min(found.seconds, run.budget)
