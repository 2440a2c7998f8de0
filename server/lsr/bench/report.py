"""Tables and a plot from a set of runs. Strategies are compared on the tasks that all have run."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, median

from lsr.api import LsrError
from lsr.bench.results import Run, Stage
from lsr.bench.statistics import paired, pass_at_k

ByTask = dict[str, list[Run]]


def _told_apart(runs: list[Run]) -> list[Run]:
    """Runs of one strategy by different code never share a row: each gets NAME@DIGEST."""
    revisions = Counter(name for name, _ in {(run.strategy, run.revision) for run in runs})
    return [
        dataclasses.replace(
            run, strategy=f"{run.strategy}@{run.revision.rpartition('+')[2] or 'unknown'}"
        )
        if revisions[run.strategy] > 1
        else run
        for run in runs
    ]


def _grouped(runs: list[Run]) -> dict[str, ByTask]:
    groups: dict[str, ByTask] = defaultdict(lambda: defaultdict(list))
    for run in _told_apart(runs):
        groups[run.strategy][run.task].append(run)
    shared = set.intersection(*map(set, groups.values()))
    if not shared:
        raise LsrError("These strategies have no task in common", "choose some with --strategy")
    return {name: {task: tasks[task] for task in sorted(shared)} for name, tasks in groups.items()}


def _time_to_pass(runs: list[Run]) -> float:
    return fmean(min(run.seconds, run.budget) if run.public else run.budget for run in runs)


def _tokens_to_hidden_pass(runs: list[Run]) -> float:
    def tokens(run: Run) -> int:
        return min(run.improvements[-1][1], run.token_budget) if run.hidden else run.token_budget

    return fmean(map(tokens, runs))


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


def _comparison_row(name: str, tasks: ByTask, baseline: ByTask, *, in_tokens: bool) -> list[str]:
    cost, tests = (_tokens_to_hidden_pass, "hidden") if in_tokens else (_time_to_pass, "public")
    solved = [t for t in tasks if any(getattr(run, tests) for run in tasks[t] + baseline[t])]
    costs = [(cost(baseline[task]), cost(tasks[task])) for task in solved]
    rates = [(_hidden_rate(tasks[task]), _hidden_rate(baseline[task])) for task in tasks]
    speed = f"{paired(costs, lambda theirs, ours: theirs / ours):.2f}" if costs else "-"
    return [
        f"`{name}`",
        speed,
        str(len(solved)),
        f"{paired(rates, lambda ours, theirs: ours - theirs):+.1f}",
    ]


def _review_section(name: str, runs: list[Run]) -> str:
    """A body is accepted if it passes the public tests and those of the answers."""

    def exposed(passes: list[Run], answers: int) -> str:
        count = sum(any(s.answer == "wrong" for s in run.stages[:answers]) for run in passes)
        return _share(count, len(passes))

    rows = []
    wrong = [r for r in runs if r.public and not r.hidden]
    right = [r for r in runs if r.public and r.hidden]
    for answers in range(runs[0].answers + 1):
        ends: list[Run | Stage] = [(run.stages[:answers] or [run])[-1] for run in runs]
        accepted = [end for end in ends if end.public]
        pairs = [
            (100.0 * (e.public and e.hidden), 100.0 * (r.public and r.hidden))
            for e, r in zip(ends, runs, strict=True)
        ]
        rows.append(
            [
                str(answers),
                f"{fmean(new for new, _ in pairs):.1f}",
                f"{paired(pairs, lambda new, old: new - old):+.1f}",
                _share(sum(not end.hidden for end in accepted), len(accepted)),
                exposed(wrong, answers),
                exposed(right, answers),
                _mean_count([end.tokens for end in ends], ".0f"),
            ]
        )
    header = [f"answers to `{name}`", "pass@1", "points [95%]", "accepted and wrong"]
    table = _table([*header, "wrong passes exposed", "right passes called wrong", "tokens"], rows)
    waits = [run.examples_after for run in runs if run.examples_after is not None] or [0.0]
    return f"{table}\nSeconds to examples: median {median(waits):.2f}, most {max(waits):.2f}.\n"


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})" if total else "-"


def _kind(run: Run) -> tuple[str, float, int, int]:
    return run.model, run.budget, run.token_budget, run.answers


def tables(runs: list[Run], baseline: str) -> str:
    """Markdown, with a section for each model and budget."""
    sections = []
    for kind in sorted(set(map(_kind, runs))):
        (model, budget, tokens, answers), alike = kind, [run for run in runs if _kind(run) == kind]
        groups = _grouped(alike)
        limit = f"{tokens} tokens" if tokens else f"{budget:g} s"
        sections.append(f"{model}, {limit}, {len(next(iter(groups.values())))} tasks\n")
        if origins := sorted({f"{run.revision} on {run.machine}" for run in alike if run.revision}):
            sections.append(f"Made by {'; '.join(origins)}\n")
        if broken := sorted({run.task for run in alike if run.error}):
            sections.append(
                f"Counted as failed, since their tests cannot run: {', '.join(broken)}\n"
            )
        header = ["strategy", "public %", "pass@1", "pass@3", "pass@5", "public but not hidden"]
        rows = (_summary_row(name, tasks) for name, tasks in groups.items())
        sections.append(_table([*header, "programs", "tokens", "seconds"], rows))
        for name, tasks in groups.items() if answers else ():
            sections.append(_review_section(name, [run for each in tasks.values() for run in each]))
        if baseline in groups and len(groups) > 1:
            header = [
                f"against `{baseline}`",
                "times fewer tokens to a hidden pass [95%]" if tokens else "times as fast [95%]",
                "tasks either solves",
                "pass@1 points [95%]",
            ]
            others = (name for name in groups if name != baseline)
            rows = (
                _comparison_row(n, groups[n], groups[baseline], in_tokens=bool(tokens))
                for n in others
            )
            sections.append(_table(header, rows))
    return "\n".join(sections)


def plot(runs: list[Run], path: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise LsrError("Plotting needs matplotlib", "install it beside LSR") from None
    if len(set(map(_kind, runs))) > 1:
        raise LsrError("A plot shows one model at one budget", "give the files of just one")
    groups = _grouped(runs)
    in_tokens = bool(runs[0].token_budget)
    budget = runs[0].token_budget or runs[0].budget
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    moments = [budget * step / 200 for step in range(201)]
    for axes, tests in zip(figure.subplots(1, 2, sharey=True), ("public", "hidden"), strict=True):
        for name, tasks in groups.items():
            # The program that was returned counts from the moment at which it was found.
            found = [
                (min(run.improvements[-1][in_tokens], budget), 1 / len(each))
                for each in tasks.values()
                for run in each
                if getattr(run, tests)
            ]
            solved = [sum(share for at, share in found if at <= moment) for moment in moments]
            axes.step(moments, solved, where="post", label=name)
        axes.set(
            xlabel="tokens" if in_tokens else "seconds",
            title=f"Tasks that pass the {tests} tests, of {len(tasks)}",
        )
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)
