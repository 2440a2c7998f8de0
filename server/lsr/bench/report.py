"""Markdown tables from a set of runs."""

from collections.abc import Iterable, Sequence
from statistics import fmean, median

from lsr.bench.grouping import ByTask, Conditions, all_runs, by_strategy, conditions_of
from lsr.bench.results import RunRecord, Stage, seconds_to_public_pass
from lsr.bench.statistics import difference, paired, pass_at_k, ratio

_UNKNOWN = "-"


def tables(runs: list[RunRecord], baseline: str) -> str:
    """With a section for each model and budget."""
    paragraphs = []
    for conditions in sorted({conditions_of(run) for run in runs}):
        alike = [run for run in runs if conditions_of(run) == conditions]
        paragraphs += _section(conditions, alike, baseline)
    return "\n".join(paragraphs)


def _section(conditions: Conditions, runs: list[RunRecord], baseline: str) -> list[str]:
    groups = by_strategy(runs)
    shared_tasks = next(iter(groups.values()))
    in_tokens = conditions.token_budget > 0
    limit = f"{conditions.token_budget} tokens" if in_tokens else f"{conditions.budget:g} s"
    paragraphs = [f"{conditions.model}, {limit}, {len(shared_tasks)} tasks\n"]
    if origins := sorted({f"{run.revision} on {run.machine}" for run in runs if run.revision}):
        paragraphs.append(f"Made by {'; '.join(origins)}\n")
    if broken := sorted({run.task for run in runs if run.error}):
        paragraphs.append(f"Counted as failed, since their tests cannot run: {', '.join(broken)}\n")
    paragraphs.append(_summary(groups))
    if conditions.answers:
        for name, tasks in groups.items():
            paragraphs.append(_effect_of_answers(name, all_runs(tasks), conditions.answers))
    if baseline in groups and len(groups) > 1:
        paragraphs.append(_comparison(groups, baseline, in_tokens=in_tokens))
    return paragraphs


def _summary(groups: dict[str, ByTask]) -> str:
    header = ["strategy", "public %", "pass@1", "pass@3", "pass@5", "public but not hidden"]
    header += ["programs", "tokens", "seconds", "passes after a failed first body"]
    return _table(header, [_summary_row(name, tasks) for name, tasks in groups.items()])


def _summary_row(name: str, tasks: ByTask) -> list[str]:
    runs = all_runs(tasks)
    passing = [run for run in runs if run.public]
    wrong = [run for run in passing if not run.hidden]
    public_shares = [fmean(run.public for run in of_task) for of_task in tasks.values()]
    return [
        f"`{name}`",
        f"{100 * fmean(public_shares):.1f}",
        _pass_at(1, tasks),
        _pass_at(3, tasks),
        _pass_at(5, tasks),
        f"{len(wrong)} of {len(passing)}",
        _mean_count([run.candidates for run in runs], ".1f"),
        _mean_count([run.tokens for run in runs], ".0f"),
        f"{fmean(run.seconds for run in runs):.1f}",
        _passes_by_searching(runs),
    ]


def _passes_by_searching(runs: list[RunRecord]) -> str:
    if any(run.candidates is None for run in runs):
        return _UNKNOWN
    searched = [run for run in runs if not run.passes_at_once]
    return _share(len([run for run in searched if run.public]), len(searched))


def _pass_at(k: int, tasks: ByTask) -> str:
    chances = []
    for runs in tasks.values():
        if len(runs) < k:
            return _UNKNOWN
        right = [run for run in runs if run.hidden]
        chances.append(pass_at_k(len(runs), len(right), k))
    return f"{100 * fmean(chances):.1f}"


def _comparison(groups: dict[str, ByTask], baseline: str, *, in_tokens: bool) -> str:
    header = [
        f"against `{baseline}`",
        "times fewer tokens to a hidden pass [95%]" if in_tokens else "times as fast [95%]",
        "tasks either solves",
        "pass@1 points [95%]",
    ]
    rows = [
        _comparison_row(name, tasks, groups[baseline], in_tokens=in_tokens)
        for name, tasks in groups.items()
        if name != baseline
    ]
    return _table(header, rows)


def _comparison_row(name: str, tasks: ByTask, baseline: ByTask, *, in_tokens: bool) -> list[str]:
    cost_of = _tokens_to_hidden_pass if in_tokens else seconds_to_public_pass
    costs = []
    rates = []
    for task, ours in tasks.items():
        theirs = baseline[task]
        rates.append((_hidden_rate(ours), _hidden_rate(theirs)))
        if any(run.hidden if in_tokens else run.public for run in ours + theirs):
            costs.append((fmean(map(cost_of, theirs)), fmean(map(cost_of, ours))))
    speed = f"{paired(costs, ratio):.2f}" if costs else _UNKNOWN
    return [f"`{name}`", speed, str(len(costs)), f"{paired(rates, difference):+.1f}"]


def _tokens_to_hidden_pass(run: RunRecord) -> float:
    if not run.hidden:
        return run.token_budget
    return min(run.improvements[-1].tokens, run.token_budget)


def _hidden_rate(runs: list[RunRecord]) -> float:
    return 100 * fmean(run.hidden for run in runs)


def _effect_of_answers(name: str, runs: list[RunRecord], most_answers: int) -> str:
    header = [f"answers to `{name}`", "pass@1", "points [95%]", "accepted and wrong"]
    header += ["wrong passes exposed", "right passes called wrong", "tokens"]
    table = _table(header, [_answers_row(runs, answers) for answers in range(most_answers + 1)])
    waits = [run.examples_after for run in runs if run.examples_after is not None] or [0.0]
    return f"{table}\nSeconds to examples: median {median(waits):.2f}, most {max(waits):.2f}.\n"


def _answers_row(runs: list[RunRecord], answers: int) -> list[str]:
    """A body is accepted if it passes the public tests and those of the answers."""
    ends = [_state_after(answers, run) for run in runs]
    accepted = [end for end in ends if end.public]
    points_before = [_points(run) for run in runs]
    points_after = [_points(end) for end in ends]
    gain = paired(list(zip(points_after, points_before, strict=True)), difference)
    return [
        str(answers),
        f"{fmean(points_after):.1f}",
        f"{gain:+.1f}",
        _share(len([end for end in accepted if not end.hidden]), len(accepted)),
        _called_wrong([run for run in runs if run.public and not run.hidden], answers),
        _called_wrong([run for run in runs if run.public and run.hidden], answers),
        _mean_count([end.tokens for end in ends], ".0f"),
    ]


def _state_after(answers: int, run: RunRecord) -> RunRecord | Stage:
    stages = run.stages[:answers]
    return stages[-1] if stages else run


def _points(state: RunRecord | Stage) -> float:
    return 100.0 if state.public and state.hidden else 0.0


def _called_wrong(runs: list[RunRecord], answers: int) -> str:
    called = [run for run in runs if any(each.answer == "wrong" for each in run.stages[:answers])]
    return _share(len(called), len(runs))


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})" if total else _UNKNOWN


def _mean_count(counts: list[int | None], spec: str) -> str:
    known = [count for count in counts if count is not None]
    return format(fmean(known), spec) if len(known) == len(counts) else _UNKNOWN


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---"] * len(header)
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
