"""The paper's table: its seven methods beside `best-of-n` and `lsr`, at equal tokens.

DATA is the folder of `lsr bench run`. The runs go to OUT, and resume from it. With `--report`,
nothing is run, and the tables are made from OUT.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

from lsr.bench.grouping import ByTask, by_strategy
from lsr.bench.results import RunRecord, read_runs
from lsr.bench.statistics import difference, paired, pass_at_k
from lsr.cli.main import main as run_lsr

_METHODS = {
    "beam": "beam search",
    "top-p": "top-p",
    "reflexion": "Reflexion",
    "pg-td": "PG-TD",
    "tsr-mcts": "TSR-MCTS",
    "l-mcts": "L-MCTS",
    "lsr-paper": "LSR-MCTS",
    "best-of-n": "`best-of-n`",
    "lsr": "`lsr`",
}
_SETS = {"HumanEval/": "HumanEval+", "Mbpp/": "MBPP+", "CodeContests/": "Code Contests"}
_KS = (1, 3, 5)
_SEEDS = max(_KS)
# Each is a method, and one that it is said to beat.
_CLAIMS = [
    *(("lsr-paper", other) for other in _METHODS if other not in ("lsr-paper", "lsr")),
    ("tsr-mcts", "pg-td"),
    ("lsr", "lsr-paper"),
    ("lsr", "best-of-n"),
]


def _percent(runs: list[RunRecord], k: int) -> float:
    return 100 * pass_at_k(len(runs), len([run for run in runs if run.hidden]), k)


def _cell(tasks: ByTask, k: int) -> str:
    pairs = [(_percent(runs, k), 0.0) for runs in tasks.values()]
    return f"{paired(pairs, difference):.0f}"


def _of_whole_tasks(runs: list[RunRecord]) -> list[RunRecord]:
    """A run that was cut short leaves its last task unfinished."""
    counts = Counter(run.task for run in runs)
    return [run for run in runs if counts[run.task] == _SEEDS * len(_METHODS)]


def report(runs: list[RunRecord]) -> None:
    for prefix, title in _SETS.items():
        if of_the_set := [run for run in runs if run.task.startswith(prefix)]:
            groups = by_strategy(of_the_set)
            print(f"\n| {title}, {len(groups['lsr'])} tasks | pass@1 | pass@3 | pass@5 | bodies |")
            for strategy, name in _METHODS.items():
                cells = " | ".join(_cell(groups[strategy], k) for k in _KS)
                own = (run for run in of_the_set if run.strategy == strategy)
                print(f"| {name} | {cells} | {fmean(run.candidates or 0 for run in own):.1f} |")
    groups = by_strategy([run for run in runs if not run.task.startswith("CodeContests/")])
    print("\n| HumanEval+ and MBPP+ | points of pass@1 | points of pass@5 |")
    for better, worse in _CLAIMS:
        gains = [_gain(groups[better], groups[worse], k) for k in (1, _SEEDS)]
        print(f"| {_METHODS[better]} over {_METHODS[worse]} | {' | '.join(gains)} |")


def _gain(better: ByTask, worse: ByTask, k: int) -> str:
    pairs = [(_percent(runs, k), _percent(worse[task], k)) for task, runs in better.items()]
    return f"{paired(pairs, difference):+.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--tokens", default="1000")
    parser.add_argument("--tasks", type=int, default=15, help="from HumanEval+, and from MBPP+")
    parser.add_argument("--contests", type=int, default=2, help="tasks from Code Contests")
    parser.add_argument("--report", action="store_true")
    options = parser.parse_args()
    sizes = {"humaneval,mbpp": 2 * options.tasks, "codecontests": options.contests}
    for sets, limit in [] if options.report else sizes.items():
        words = ["bench", "run", "--data", options.data, "--out", str(options.out)]
        words += ["--sets", sets, "--limit", str(limit), "--seeds", str(_SEEDS)]
        words += ["--model", options.model, "--tokens", options.tokens]
        words += ["--strategy", ",".join(_METHODS), "--record", f"{options.out}.db"]
        if status := run_lsr(words):
            sys.exit(status)
    report(_of_whole_tasks(read_runs([options.out])))


if __name__ == "__main__":
    main()
