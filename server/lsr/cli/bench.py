"""`lsr bench run`, `lsr bench project` and `lsr bench report`."""

import argparse
import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsr.api import LsrError, Target
from lsr.api.measuring import MeasuringClient
from lsr.bench.exercism import FolderTask
from lsr.bench.origin import revision
from lsr.bench.plot import plot
from lsr.bench.projects import Exercise, ExerciseOptions, exercises, project_at
from lsr.bench.report import tables
from lsr.bench.results import RunKey, append_run, read_runs
from lsr.bench.runner import AnyTask, Bench
from lsr.bench.shorten import shortened
from lsr.bench.tasks import Task, load_tasks
from lsr.bench.variants import Variant
from lsr.cli.bench_display import BenchDisplay
from lsr.cli.options import flags_from, settings_from
from lsr.cli.terminal import say

_SECONDS = 20.0
# Ample, so that the tokens run out first.
_SECONDS_WITH_TOKENS = 600.0


def run(options: argparse.Namespace) -> int:
    if options.action == "report":
        _report(options)
    else:
        _measure(options)
    return 0


def _report(options: argparse.Namespace) -> None:
    runs = read_runs(map(Path, options.files))
    if options.strategy:
        runs = [each for each in runs if each.strategy in options.strategy.split(",")]
    if not runs:
        raise LsrError("There are no such results in these files", "make some with `lsr bench run`")
    if options.budget is not None:
        runs = shortened(runs, options.budget)
    print(tables(runs, options.baseline))
    if options.plot:
        plot(runs, Path(options.plot))


def _measure(options: argparse.Namespace) -> None:
    variants = _variants(options)
    tasks = _tasks(options) if options.action == "run" else None
    out = Path(options.out)
    out.parent.mkdir(parents=True, exist_ok=True)
    done = _done_in(out)
    with contextlib.closing(_bench_for(options)) as bench:
        # A project's exercises are found one by one, so their number is not known.
        total = len(tasks) * options.seeds * len(variants) if tasks else None
        steps = _steps(tasks or project_exercises(bench.client, options), variants, options.seeds)
        display = BenchDisplay(total)
        for number, (task, variant, seed) in enumerate(steps, 1):
            if bench.planned(task, variant, seed).key not in done:
                with display.running(number, f"{task.id} {variant.label}") as show:
                    record = bench.run(task, variant, seed, show)
                append_run(out, record)
                display.tell_of(number, record)
    if not out.exists():
        raise LsrError("There is no short, documented and tested function", "try --split all")
    print(tables(read_runs([out]), "best-of-n"))
    for use in bench.client.uses_of_the_recording():
        share = use.missed / max(use.asked, 1)
        print(f"The recording missed {use.missed} of {use.asked} {use.kind} ({share:.1%}).")


def _done_in(out: Path) -> set[RunKey]:
    if not out.exists():
        return set()
    earlier = read_runs([out])
    others = len([each for each in earlier if each.revision != revision()])
    if others:
        say(f"{others} runs in {out} are by other code. They stay apart, and do not count as done.")
    return {each.key for each in earlier}


def _bench_for(options: argparse.Namespace) -> Bench:
    if options.budget is None:
        options.budget = _SECONDS_WITH_TOKENS if options.tokens else _SECONDS
    root = _project(options.paths[0], options).root if options.action == "project" else None
    record = Path(options.record) if options.record else None
    say_once = functools.cache(say)
    return Bench(settings_from(options, root), say_once, record, options.answers)


def _steps(
    tasks: Iterable[AnyTask], variants: list[Variant], seeds: int
) -> Iterator[tuple[AnyTask, Variant, int]]:
    """Task by task, so that a run cut short still compares like with like."""
    for task in tasks:
        for seed in range(seeds):
            for variant in variants:
                yield task, variant, seed


def project_exercises(client: MeasuringClient, options: argparse.Namespace) -> Iterator[Exercise]:
    wanted = ExerciseOptions(mutate=options.mutate, split=options.split, most_lines=options.lines)
    for path in options.paths:
        found = exercises(client, _project(path, options), wanted, say)
        yield from itertools.islice(found, options.limit)


def _project(path: str, options: argparse.Namespace) -> Target:
    find = functools.partial(Target.find, exclude=options.exclude, warn=say, **flags_from(options))
    return project_at(Path(path), find)


def _variants(options: argparse.Namespace) -> list[Variant]:
    plain = options.variants.split(",")
    swept = []
    for label, sweep in itertools.product(plain, options.sweep):
        key, _, values = sweep.partition("=")
        swept += [f"{label}:{key}={value}" for value in values.split(",")]
    return [Variant.parse(label) for label in dict.fromkeys(plain + swept)]


def _tasks(options: argparse.Namespace) -> list[Task | FolderTask]:
    shard = _shard(options.shard)
    tasks = load_tasks(Path(options.data), options.sets.split(","), options.split, say)
    if options.tasks:
        tasks = [task for task in tasks if task.id in options.tasks.split(",")]
    tasks = tasks[: options.limit]
    tasks = tasks[shard]
    if not tasks or options.seeds < 1:
        raise LsrError(
            "These options leave nothing to run", "check --tasks, --split, --limit and --seeds"
        )
    has_solutions = all(isinstance(task, Task) and task.reference for task in tasks)
    can_be_answered = has_solutions and not options.record
    if options.answers < 0 or (options.answers and not can_be_answered):
        raise LsrError(
            "--answers takes a count, and tasks with solutions", "and it cannot be recorded"
        )
    return tasks


def _shard(text: str) -> slice:
    if match := re.fullmatch(r"([1-9]\d*)/([1-9]\d*)", text):
        number, count = map(int, match.groups())
        if number <= count:
            return slice(number - 1, None, count)
    raise LsrError("--shard must be like 2/4: the second share of four.")
