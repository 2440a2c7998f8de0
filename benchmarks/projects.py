"""LSR on functions of real projects: the tests found, a candidate's cost, and rewriting them.

LIST is JSON: {"projects": [{name, version, requires, install, tests, targets}]}, each target with
its path, name and tests. FOLDER holds each project's unpacked source release as NAME-VERSION;
the environments are made beside them.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lsr import Client, LsrError, Program, Settings, Target
from lsr.api.target import basis_of, function_of
from lsr.judge.runner import RunLimits
from lsr.judge.suite import Suite
from lsr.source.edit import module_with
from lsr.source.function import Module

STUB = Program("raise NotImplementedError\n")


def targets(options: argparse.Namespace) -> Iterator[tuple[Target, dict[str, Any]]]:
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
        for facts in project["targets"]:
            path = root / facts["path"]
            first = next(
                f for f in Module(path.read_text(), "").functions if f.qualname == facts["name"]
            )
            if options.only in facts["name"]:
                yield Target(path, first.node.lineno, root, settings, exclude=exclude), facts


def stub(client: Client, target: Target) -> None:
    client.set_buffers({target.path: module_with(function_of(target, {}), STUB)[0]})


def warm_suite(client: Client, target: Target) -> Suite:
    basis, function = basis_of(target, {}), function_of(target, {})
    suite = client.resources.search_suites.prepare(basis, function, lambda: False).suite
    suite.warm_up()
    return suite


def tree(root: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() if path.is_file() else b"" for path in root.rglob("*")}


def check(target: Target, facts: dict[str, Any], client: Client) -> dict[str, Any]:
    before, began = tree(target.root), time.perf_counter()
    real, seconds = client.check(target).verdict, time.perf_counter() - began
    rewritten, found = (
        client.check(target, function_of(target, {}).body).verdict,
        set(client.tests(target)),
    )
    stub(client, target)
    found &= set(client.tests(target))
    return {
        "real passes": real.is_pass and rewritten.is_pass,
        "stub fails": client.check(target).verdict.status == "failed",
        "found": len(found & set(facts["tests"])),
        "listed": len(facts["tests"]),
        "untouched": tree(target.root) == before,
        "seconds": seconds,
    }


def median_ms(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def cost(target: Target, _facts: dict[str, Any], client: Client) -> dict[str, Any]:
    def warm_ms() -> float:
        suite, program = warm_suite(client, target), Program(function_of(target, {}).body)
        return median_ms(lambda: suite.verdict(suite.run(program, RunLimits(5))), 7)

    warm, keys = warm_ms(), warm_suite(client, target).relevant.filter.keys or ()
    original = target.root.with_name("copy")
    shutil.copytree(target.root, original)
    try:
        # Plain pytest may write its caches, as it would for a user.
        command = [target.settings.python, "-m", "pytest", "-q", "-o", "addopts=", *keys]
        cold = median_ms(lambda: subprocess.run(command, cwd=target.root, capture_output=True), 3)
        existing = sum(
            path.read_text().count("def test") for path in target.root.glob("tests/**/*.py")
        )
        host = target.root / keys[0].partition("::")[0]
        host.write_text(
            host.read_text()
            + "".join(f"\ndef test_unrelated_{n}(): pass" for n in range(9 * existing))
        )
        crowded = warm_ms()
    finally:
        shutil.rmtree(target.root)
        original.rename(target.root)
    return {
        "warm ms": warm,
        "pytest ms": cold,
        "ratio": cold / warm,
        "crowded / warm": crowded / warm,
    }


def generate(target: Target, _facts: dict[str, Any], client: Client) -> dict[str, Any]:
    stub(client, target)
    end = client.generate(target).wait().progress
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
    for target, facts in targets(options):
        if facts["name"] not in rows:
            with Client(print) as client:
                try:
                    rows[facts["name"]] = measures[options.measure](target, facts, client)
                except LsrError as error:
                    rows[facts["name"]] = {"error": str(error)}
        if options.out:
            options.out.write_text(json.dumps(rows))
        print(
            facts["name"],
            {k: round(v, 2) if type(v) is float else v for k, v in rows[facts["name"]].items()},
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
