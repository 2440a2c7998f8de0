"""`lsr bench run`, `lsr bench project` and `lsr bench report`."""

import argparse
import contextlib
import functools
import itertools
import operator
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsr.api import LsrError, Target
from lsr.api.measuring import MeasuringClient
from lsr.bench import report
from lsr.bench.origin import revision
from lsr.bench.projects import Choice, Exercise, exercises, project_at
from lsr.bench.results import append_run, read_runs
from lsr.bench.runner import Bench, Variant
from lsr.bench.shorten import shortened
from lsr.bench.tasks import Task, load_tasks
from lsr.cli.options import flags_from, settings_from
from lsr.cli.report import say


def run(options: argparse.Namespace) -> int:
    if options.action != "report":
        _measure(options)
        return 0
    runs = read_runs(map(Path, options.files))
    runs = [
        run for run in runs if not options.strategy or run.strategy in options.strategy.split(",")
    ]
    if not runs:
        raise LsrError("There are no such results in these files", "make some with `lsr bench run`")
    if options.budget is not None:
        runs = shortened(runs, options.budget)
    print(report.tables(runs, options.baseline))
    if options.plot:
        report.plot(runs, Path(options.plot))
    return 0


def _measure(options: argparse.Namespace) -> None:
    variants = _variants(options)
    out = Path(options.out)
    is_project = options.action == "project"
    tasks: Iterable[Task | Exercise] = [] if is_project else _tasks(options)
    out.parent.mkdir(parents=True, exist_ok=True)
    earlier = read_runs([out]) if out.exists() else []
    done = {run.key for run in earlier}
    if others := sum(run.revision != revision() for run in earlier):
        say(f"{others} runs in {out} are by other code. They stay apart, and do not count as done.")
    if options.tokens < 0:
        raise LsrError("--tokens must be a whole number above 0")
    if options.budget is None:
        options.budget = 600.0 if options.tokens else 20.0
    record = Path(options.record) if options.record else None
    root = _project(options.paths[0], options).root if is_project else None
    bench = Bench(
        settings_from(options, root), functools.cache(say), options.tokens, record, options.answers
    )
    with contextlib.closing(bench):
        tasks = project_exercises(bench.client, options) if is_project else tasks
        # Task by task, so that a run cut short still compares like with like.
        plan = (
            (task, variant, seed)
            for task in tasks
            for seed in range(options.seeds)
            for variant in variants
        )
        total = operator.length_hint(tasks) * options.seeds * len(variants)
        for number, step in enumerate(plan, 1):
            if bench.planned(*step).key in done:
                continue
            result = bench.run(*step)
            append_run(out, result)
            outcome = result.error or (
                "hidden" if result.hidden else "public" if result.public else "failed"
            )
            say(
                f"[{number}/{total or '?'}] {result.task} {result.strategy}: "
                f"{outcome}, {result.seconds:.1f} s"
            )
    if not out.exists():
        raise LsrError("There is no short, documented and tested function", "try --split all")
    print(report.tables(read_runs([out]), "best-of-n"))
    if recording := bench.client.recording:
        for kind, asked in recording.asked.items():
            missed = recording.missed[kind]
            print(
                f"The recording missed {missed} of {asked} {kind} ({missed / max(asked, 1):.1%})."
            )


def project_exercises(client: MeasuringClient, options: argparse.Namespace) -> Iterator[Exercise]:
    choice = Choice(options.mutate, options.split, options.lines)
    for path in options.paths:
        found = exercises(client, _project(path, options), choice, say)
        yield from itertools.islice(found, options.limit)


def _project(path: str, options: argparse.Namespace) -> Target:
    flags = flags_from(options)
    return project_at(
        Path(path), lambda name: Target.find(name, exclude=options.exclude, warn=say, **flags)
    )


def _variants(options: argparse.Namespace) -> list[Variant]:
    labels = options.variants.split(",")
    sweeps = [sweep.partition("=") for sweep in options.sweep]
    swept = [
        f"{label}:{key}={value}"
        for label in labels
        for key, _, values in sweeps
        for value in values.split(",")
    ]
    return [Variant.parse(label) for label in dict.fromkeys(labels + swept)]


def _tasks(options: argparse.Namespace) -> list[Task]:
    shard = re.fullmatch(r"([1-9]\d*)/([1-9]\d*)", options.shard)
    if not shard or int(shard[1]) > int(shard[2]):
        raise LsrError("--shard must be like 2/4: the second share of four.")
    tasks = load_tasks(Path(options.data), options.sets.split(","), options.split)
    if options.tasks:
        tasks = [task for task in tasks if task.id in options.tasks.split(",")]
    tasks = tasks[: options.limit][int(shard[1]) - 1 :: int(shard[2])]
    if not tasks or options.seeds < 1:
        raise LsrError(
            "These options leave nothing to run", "check --tasks, --split, --limit and --seeds"
        )
    if options.answers and (
        options.answers < 0 or options.record or not all(t.reference for t in tasks)
    ):
        raise LsrError(
            "--answers takes a count, and tasks with solutions", "and it cannot be recorded"
        )
    return tasks
