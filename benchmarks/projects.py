"""LSR on functions of real projects: the tests found, a candidate's cost, and rewriting them.

LIST is JSON: {"projects": [{name, version, requires, install, tests, targets}]}, each target with
its path, name and tests. FOLDER holds each project's unpacked source release as NAME-VERSION;
the environments are made beside them.
"""

import argparse
import contextlib
import dataclasses
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lsr.actions.engines import Engines
from lsr.actions.generate import Generation
from lsr.actions.job import Job
from lsr.actions.lab import Lab
from lsr.core.errors import LsrError
from lsr.core.settings import Settings
from lsr.core.verdict import Program
from lsr.source.edit import module_with
from lsr.source.function import Module
from lsr.testing.runner import Rules

STUB = Program("raise NotImplementedError\n")


def jobs(options: argparse.Namespace) -> Iterator[tuple[Job, dict[str, Any]]]:
    for project in json.loads(options.list.read_text())["projects"]:
        root = options.folder.resolve() / f"{project['name']}-{project['version']}"
        python = Path(f"{root}-env/bin/python")
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
            editable = ["-e", root] if project["install"] == "editable" else []
            subprocess.run(
                [python, "-m", "pip", "install", "-q", *project["requires"], *editable], check=True
            )
        # Where the list names test files, the others are out of bounds: some use the network.
        every = [path.relative_to(root).as_posix() for path in root.glob("tests/**/test_*.py")]
        exclude = tuple(name for name in every if project["tests"] and name not in project["tests"])
        settings = Settings(python=str(python), model=options.model, budget=options.budget)
        for target in project["targets"]:
            path = root / target["path"]
            first = next(
                f for f in Module(path.read_text(), "").functions if f.qualname == target["name"]
            )
            if options.only in target["name"]:
                yield Job(path, first.node.lineno, root, settings, exclude=exclude), target


def stubbed(job: Job) -> Job:
    return dataclasses.replace(job, buffers={job.path: module_with(job.function(), STUB)[0]})


def tree(root: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() if path.is_file() else b"" for path in root.rglob("*")}


def check(job: Job, target: dict[str, Any], lab: Lab) -> dict[str, Any]:
    before, began = tree(job.root), time.perf_counter()
    suite = lab.prepare(job).suite
    real, seconds = suite.check(None), time.perf_counter() - began
    rewritten = suite.check(Program(job.function().body))
    from_stub = lab.prepare(stubbed(job)).suite
    found = set(suite.selection.scope.keys or ()) & set(from_stub.selection.scope.keys or ())
    return {
        "real passes": real.is_pass and rewritten.is_pass,
        "stub fails": from_stub.check(None).status == "failed",
        "found": len(found & set(target["tests"])),
        "listed": len(target["tests"]),
        "untouched": tree(job.root) == before,
        "seconds": seconds,
    }


def median_ms(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def cost(job: Job, _target: dict[str, Any], lab: Lab) -> dict[str, Any]:
    def warm_ms() -> float:
        suite, program = lab.prepare(job).suite, Program(job.function().body)
        suite.warm_up()
        return median_ms(lambda: suite.verdict(suite.run(program, Rules(5))), 7)

    warm, keys = warm_ms(), lab.prepare(job).suite.selection.scope.keys or ()
    original = job.root.with_name("copy")
    shutil.copytree(job.root, original)
    try:
        # Plain pytest may write its caches, as it would for a user.
        command = [job.settings.python, "-m", "pytest", "-q", "-o", "addopts=", *keys]
        cold = median_ms(lambda: subprocess.run(command, cwd=job.root, capture_output=True), 3)
        existing = sum(
            path.read_text().count("def test") for path in job.root.glob("tests/**/*.py")
        )
        host = job.root / keys[0].partition("::")[0]
        host.write_text(
            host.read_text()
            + "".join(f"\ndef test_unrelated_{n}(): pass" for n in range(9 * existing))
        )
        crowded = warm_ms()
    finally:
        shutil.rmtree(job.root)
        original.rename(job.root)
    return {
        "warm ms": warm,
        "pytest ms": cold,
        "ratio": cold / warm,
        "crowded / warm": crowded / warm,
    }


def generate(job: Job, _target: dict[str, Any], lab: Lab) -> dict[str, Any]:
    with contextlib.closing(Engines(print)) as engines:
        *_, end = Generation(lab, engines).run(stubbed(job))
    verdict = end.best.verdict if end.best else None
    return {
        "solved": bool(verdict and verdict.is_pass),
        "seconds": end.seconds,
        "candidates": end.candidates,
        "best": verdict.summary() if verdict else "none",
        "why": verdict.failures[0].message[:90] if verdict and verdict.failures else "",
        "body": end.program.body[:200],
    }


def main() -> None:
    measures = {each.__name__: each for each in (check, cost, generate)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("list", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--budget", type=float, default=60)
    parser.add_argument("--only", default="", help="only functions whose name holds this")
    parser.add_argument("--out", type=Path, help="keep the rows here, and resume from them")
    options = parser.parse_args()
    rows = json.loads(options.out.read_text()) if options.out and options.out.exists() else {}
    for job, target in jobs(options):
        if target["name"] not in rows:
            with contextlib.closing(Lab(print)) as lab:
                try:
                    rows[target["name"]] = measures[options.measure](job, target, lab)
                except LsrError as error:
                    rows[target["name"]] = {"error": str(error)}
        if options.out:
            options.out.write_text(json.dumps(rows))
        print(
            target["name"],
            {k: round(v, 2) if type(v) is float else v for k, v in rows[target["name"]].items()},
            flush=True,
        )
    for column in dict.fromkeys(name for row in rows.values() for name in row):
        values = [row[column] for row in rows.values() if column in row]
        if isinstance(values[0], float):
            print(
                f"{column}: median {statistics.median(values):.2f} "
                f"({min(values):.2f} to {max(values):.2f})"
            )
        elif isinstance(values[0], int):
            print(f"{column}: {sum(values)} in all")


if __name__ == "__main__":
    main()
