"""Tables and a plot from a set of runs. Strategies are compared on the tasks that all have run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from lsr.bench.results import Run
from lsr.bench.statistics import paired, pass_at_k
from lsr.core.errors import LsrError

ByTask = dict[str, list[Run]]


def _grouped(runs: Iterable[Run]) -> dict[str, ByTask]:
    groups: dict[str, ByTask] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        groups[run.strategy][run.task].append(run)
    shared = set.intersection(*map(set, groups.values()))
    if not shared:
        raise LsrError("These strategies have no task in common; choose some with --strategy.")
    return {name: {task: tasks[task] for task in sorted(shared)} for name, tasks in groups.items()}


def _time_to_pass(runs: list[Run]) -> float:
    return fmean(min(run.seconds, run.budget) if run.public else run.budget for run in runs)


def _hidden_rate(runs: list[Run]) -> float:
    return 100 * fmean(run.hidden for run in runs)


def _mean_count(counts: list[int | None], spec: str) -> str:
    known = [count for count in counts if count is not None]
    return format(fmean(known), spec) if len(known) == len(counts) else "-"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _summary_row(name: str, tasks: ByTask) -> list[str]:
    runs = [run for each in tasks.values() for run in each]
    passing = [run for run in runs if run.public]

    def at(k: int) -> str:
        if min(map(len, tasks.values())) < k:
            return "-"
        chances = (
            pass_at_k(len(each), sum(run.hidden for run in each), k) for each in tasks.values()
        )
        return f"{100 * fmean(chances):.1f}"

    public = 100 * fmean(fmean(run.public for run in each) for each in tasks.values())
    return [
        *(f"`{name}`", f"{public:.1f}", at(1), at(3), at(5)),
        f"{sum(not run.hidden for run in passing)} of {len(passing)}",
        _mean_count([run.candidates for run in runs], ".1f"),
        _mean_count([run.tokens for run in runs], ".0f"),
        f"{fmean(run.seconds for run in runs):.1f}",
    ]


def _comparison_row(name: str, tasks: ByTask, baseline: ByTask) -> list[str]:
    solved = [task for task in tasks if any(run.public for run in tasks[task] + baseline[task])]
    times = [(_time_to_pass(baseline[task]), _time_to_pass(tasks[task])) for task in solved]
    rates = [(_hidden_rate(tasks[task]), _hidden_rate(baseline[task])) for task in tasks]
    speed = f"{paired(times, lambda theirs, ours: theirs / ours):.2f}" if times else "-"
    return [
        f"`{name}`",
        speed,
        str(len(solved)),
        f"{paired(rates, lambda ours, theirs: ours - theirs):+.1f}",
    ]


def tables(runs: list[Run], baseline: str) -> str:
    """Markdown, with a section for each model and budget."""
    sections = []
    for model, budget in sorted({(run.model, run.budget) for run in runs}):
        alike = [run for run in runs if (run.model, run.budget) == (model, budget)]
        groups = _grouped(alike)
        sections.append(f"{model}, {budget:g} s, {len(next(iter(groups.values())))} tasks\n")
        if broken := sorted({run.task for run in alike if run.error}):
            sections.append(
                f"Counted as failed, since their tests cannot run: {', '.join(broken)}\n"
            )
        header = ["strategy", "public %", "pass@1", "pass@3", "pass@5", "public but not hidden"]
        rows = (_summary_row(name, tasks) for name, tasks in groups.items())
        sections.append(_table([*header, "programs", "tokens", "seconds"], rows))
        if baseline in groups and len(groups) > 1:
            header = [
                f"against `{baseline}`",
                "times as fast [95%]",
                "tasks either solves",
                "pass@1 points [95%]",
            ]
            others = (name for name in groups if name != baseline)
            sections.append(
                _table(header, (_comparison_row(n, groups[n], groups[baseline]) for n in others))
            )
    return "\n".join(sections)


def plot(runs: list[Run], path: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise LsrError("Plotting needs matplotlib; install it beside LSR.") from None
    if len({(run.model, run.budget) for run in runs}) > 1:
        raise LsrError("A plot shows one model at one budget; give the files of just one.")
    groups, budget = _grouped(runs), runs[0].budget
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    moments = [budget * step / 200 for step in range(201)]
    for axes, tests in zip(figure.subplots(1, 2, sharey=True), ("public", "hidden"), strict=True):
        for name, tasks in groups.items():
            # The program that was returned counts from the moment at which it was found.
            found = [
                (min(run.improvements[-1][0], budget), 1 / len(each))
                for each in tasks.values()
                for run in each
                if getattr(run, tests)
            ]
            solved = [sum(share for at, share in found if at <= moment) for moment in moments]
            axes.step(moments, solved, where="post", label=name)
        axes.set(xlabel="seconds", title=f"Tasks that pass the {tests} tests, of {len(tasks)}")
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)
