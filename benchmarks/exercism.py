"""Sums up runs on both sets of Exercism, which `lsr bench report` keeps apart by their budgets.

python -m benchmarks.exercism FILE...
"""

import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from lsr.bench.grouping import all_runs, by_strategy
from lsr.bench.results import RunRecord, read_runs, seconds_to_public_pass
from lsr.bench.statistics import paired, ratio


def share(runs: Sequence[RunRecord]) -> str:
    if not runs:
        return "-"
    percent = paired([(100 * run.public, 1) for run in runs], ratio)
    return f"{sum(run.public for run in runs)} of {len(runs)}, {percent:.0f}%"


def bodies_for_1000_tokens(run: RunRecord) -> float:
    """After the first body, so that the prompt does not count."""
    if not (run.improvements and run.tokens and run.candidates):
        return 0.0
    return 1000 * (run.candidates - 1) / max(1, run.tokens - run.improvements[0].tokens)


def pace_of(runs: Sequence[RunRecord]) -> str:
    if not any(run.improvements for run in runs):  # A peer tells only of its pass.
        return "-"
    rates = sorted(map(bodies_for_1000_tokens, runs))
    return f"{statistics.median(rates):.1f}, from {rates[0]:.1f} to {rates[-1]:.1f} on {len(runs)}"


def describe(runs: list[RunRecord], ours: list[RunRecord]) -> dict[str, str]:
    """Both lists are in the same order of tasks."""
    pairs = list(zip(ours, runs, strict=True))
    passes = paired([(our.public, their.public) for our, their in pairs], ratio)
    solved = [pair for pair in pairs if any(run.public for run in pair)]
    waits = [(seconds_to_public_pass(their), seconds_to_public_pass(our)) for our, their in solved]
    tested = [run for run in runs if not run.error]
    searched = [run for run in tested if not run.passes_at_once]
    unsolved = [run for run in tested if not run.public and "::" not in run.task]
    return {
        "exercises": share([run for run in runs if "::" not in run.task]),
        "stubs": share([run for run in runs if "::" in run.task]),
        "after a failed first body": share(searched),
        "lsr has so many times its passes": f"{passes:.2f}",
        "lsr is so many times as fast": f"{paired(waits, ratio):.2f}",
        "bodies for 1,000 tokens": pace_of(unsolved),
    }


def main() -> None:
    groups = by_strategy(read_runs(map(Path, sys.argv[1:])))
    for name, tasks in groups.items():
        print(name)
        for heading, value in describe(all_runs(tasks), all_runs(groups["lsr"])).items():
            print(f"  {heading}: {value}")


if __name__ == "__main__":
    main()
