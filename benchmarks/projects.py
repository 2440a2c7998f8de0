"""Rewrites functions of real projects from stubs.

LIST is JSON: {"projects": [{name, version, requires, install, tests, targets}]}, each target with
its path, name and tests. FOLDER holds each project's unpacked source release as NAME-VERSION;
the environments are made beside them.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lsr import Client, LsrError, Program, Settings, Target
from lsr.api.target import function_of
from lsr.source.edit import module_with
from lsr.source.function import Module

STUB = Program("raise NotImplementedError\n")


def environment_for(root: Path, project: dict[str, Any]) -> Path:
    python = Path(f"{root}-env/bin/python")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        editable = ["-e", root] if project.get("install") == "editable" else []
        subprocess.run(
            [python, "-m", "pip", "install", "-q", *project["requires"], *editable], check=True
        )
    return python


def targets(options: argparse.Namespace) -> Iterator[tuple[Target, dict[str, Any]]]:
    for project in json.loads(options.list.read_text())["projects"]:
        root = options.folder.resolve() / f"{project['name']}-{project['version']}"
        python = environment_for(root, project)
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


def generate(target: Target, client: Client) -> dict[str, Any]:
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
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("list", type=Path)
    parser.add_argument("folder", type=Path)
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
                    rows[facts["name"]] = generate(target, client)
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
