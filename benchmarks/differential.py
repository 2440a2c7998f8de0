"""Compares `lsr check` with real projects' own full test runs, and times it against them.

FOLDER holds the unpacked source releases of differential.toml; environments are made beside them.
`truth` picks the functions and runs the suites on a copy. `check` and `cost` then run LSR. Each
step keeps its rows in FOLDER, and resumes from them.
"""

import argparse
import contextlib
import json
import os
import pstats
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsr import Client, Program, Settings, Target
from lsr.core.cancel import NEVER
from lsr.judge.confirm.confirmation import Confirmation
from lsr.session.target import basis_of, function_of
from lsr.source.edit import module_with
from lsr.source.function import Function, Module
from lsr.source.mutants import mutants

Row = dict[str, Any]
FUNCTIONS_EACH = 6
FUNCTIONS_TIMED = 2


@dataclass
class Project:
    root: Path
    facts: dict[str, Any]

    @property
    def python(self) -> str:
        """That of the project's own environment, which is made on first use."""
        python = Path(f"{self.root}-env/bin/python")
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
            editable = ["-e", str(self.root)] if self.facts.get("install") == "editable" else []
            wanted = [*self.facts["requires"], *editable]
            subprocess.run([python, "-m", "pip", "install", "-q", *wanted], check=True)
        return str(python)

    @property
    def command(self) -> list[str]:
        ignored = [f"--ignore={name}" for name in self.facts.get("exclude", [])]
        return [*self.facts.get("command", ["-m", "pytest"]), *ignored]

    @contextlib.contextmanager
    def copy(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(shutil.copytree(self.root, Path(folder).resolve() / self.root.name))

    def run(self, copy: Path, words: list[str], timeout: float = 900) -> set[str]:
        """The tests that fail."""
        path = {"PYTHONPATH": str((copy / self.facts["package"]).parent)}
        try:
            done = subprocess.run(
                [self.python, *words],
                cwd=copy,
                env=os.environ | self.facts.get("environment", {}) | path,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=timeout,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30)),
            )
        except subprocess.TimeoutExpired:
            return {"the suite hangs"}
        pattern = r"(?m)^(?:(?:SUB)?FAILED\S*|ERROR:?|FAIL:) (\w.*?)(?: - .*)?$"
        failed = set(re.findall(pattern, done.stdout.decode(errors="replace")))
        return failed or ({"the suite does not run"} if done.returncode else set())

    def rows(self, step: str) -> list[Row]:
        file = Path(f"{self.root}.{step}.jsonl")
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def add(self, step: str, row: Row) -> None:
        print(self.root.name, {k: v for k, v in row.items() if k != "bodies"}, flush=True)
        with Path(f"{self.root}.{step}.jsonl").open("a") as file:
            file.write(json.dumps(row) + "\n")


def called_functions(project: Project) -> list[tuple[Path, Function]]:
    """By cProfile, so that LSR has no say in which functions it is judged on."""
    with project.copy() as copy:
        project.run(copy, ["-m", "cProfile", "-o", "profile", *project.command])
        calls = pstats.Stats(str(copy / "profile")).stats  # type: ignore[attr-defined]
    called = {place[:2] for place in calls}
    paths = (
        path.relative_to(project.root)
        for path in (project.root / project.facts["package"]).rglob("*.py")
    )
    return [
        (path, function)
        for path in sorted(paths)
        if not re.search("test|migrations", str(path))
        for function in Module((project.root / path).read_text(), "").functions
        if (str(copy / path), function.first_line) in called
    ]


def truth(project: Project) -> None:
    done = len(project.rows("truth"))
    if done == FUNCTIONS_EACH:
        return
    rng = random.Random(0)
    functions = called_functions(project)
    rng.shuffle(functions)
    fit = (
        (path, function, bodies)
        for path, function in functions
        if len(bodies := mutants(function)) > 1
    )
    with project.copy() as copy:
        known = project.run(copy, project.command)
        seconds = median_seconds(lambda: project.run(copy, project.command), 1)
    # A failure more than the known ones settles it.
    stop = [f"--maxfail={len(known) + 1}"] if "pytest" in project.command else []
    for number, (path, function, bodies) in zip(range(FUNCTIONS_EACH), fit, strict=False):
        bodies = rng.sample(bodies, 2)
        passes = [True]
        for body in bodies if number >= done else ():
            with project.copy() as copy:
                (copy / path).write_text(module_with(function, Program(body))[0])
                passes.append(project.run(copy, project.command + stop, 4 * seconds + 20) <= known)
        if number >= done:
            row: Row = {"target": f"{path}:{function.node.lineno}", "name": function.qualname}
            row |= {"bodies": [function.body, *bodies], "passes": passes, "failing": len(known)}
            project.add("truth", row)


def tree(root: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() if path.is_file() else b"" for path in root.rglob("*")}


def check(project: Project) -> None:
    environment = project.facts.get("environment", {})
    flags = [f"--exclude={name}" for name in project.facts.get("exclude", [])]
    flags += [*(f"--allow-env={name}" for name in environment), "--python", project.python]
    for known in project.rows("truth")[len(project.rows("check")) :]:
        before = tree(project.root)
        answers = []
        for body in known["bodies"]:
            command = [sys.executable, "-m", "lsr", "check", known["target"], *flags]
            began = time.perf_counter()
            done = subprocess.run(
                [*command, "--body", "/dev/stdin", "--json"],
                input=body.encode(),
                cwd=project.root,
                env=os.environ | environment,
                capture_output=True,
            )
            answers.append(json.loads(done.stdout) | {"seconds": time.perf_counter() - began})
        row = {
            "name": known["name"],
            "truth": known["passes"],
            "untouched": tree(project.root) == before,
        }
        row |= {
            field: [each[field] for each in answers] for field in ("status", "message", "seconds")
        }
        project.add("check", row | {"not_run": [len(each["not_run"]) for each in answers]})


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def cost(project: Project) -> None:
    """In the project's own folder, which keeps the bytecode of its runs, as a user's does."""
    environment = project.facts.get("environment", {})
    os.environ.update(environment)
    settings = Settings(python=project.python, allow_env=tuple(environment))
    exclude = tuple(project.facts.get("exclude", []))
    listing = "--collect-only" if "pytest" in project.command else "-knone"
    project.run(project.root, [*project.command, listing])
    for known in project.rows("truth")[len(project.rows("cost")) : FUNCTIONS_TIMED]:
        path, line = known["target"].split(":")
        target = Target(project.root / path, int(line), project.root, settings, (), exclude)
        with Client() as client:
            project.add("cost", {"name": known["name"], **_costs(project, client, target)})


def _costs(project: Project, client: Client, target: Target) -> Row:
    function = function_of(target, {})
    suites = client._resources.search_suites
    suite = suites.prepare(basis_of(target, {}), function, NEVER).suite
    suite.warm_up()
    program = Program(f"_ = 0\n{function.body}")
    keys = list(suite.relevant.filter.keys or ())
    if "pytest" not in project.command:
        keys = [re.sub(r"\.py::|::|/", ".", key) for key in keys]
    return {
        "is_fast": suite.is_fast,
        "warm": median_seconds(lambda: suite.verdict(suite.run(program, suite.limits())), 3),
        "new": median_seconds(lambda: project.run(project.root, project.command + keys), 1),
        "whole": median_seconds(lambda: project.run(project.root, project.command), 1),
        "confirm": median_seconds(Confirmation(suite, program).verdict, 1),
    }


def report(projects: list[Project]) -> None:
    checks = [row for project in projects for row in project.rows("check")]
    pairs = [pair for row in checks for pair in zip(row["truth"], row["status"], strict=True)]
    print(f"{len(checks)} functions; trees untouched: {sum(row['untouched'] for row in checks)}")
    for passes, words in ((True, "passes"), (False, "fails")):
        statuses = Counter(status for truth, status in pairs if truth == passes)
        print(f"of {statuses.total()} bodies that the suite {words}: {dict(statuses)}")
    costs = [row for project in projects for row in project.rows("cost")]
    for top, bottom in (("new", "warm"), ("confirm", "whole")) if costs else ():
        ratios = sorted(row[top] / row[bottom] for row in costs)
        times = (statistics.median(row[name] for row in costs) for name in (top, bottom))
        print(
            f"{top} / {bottom}: median {statistics.median(ratios):.3f} "
            f"({ratios[0]:.3f} to {ratios[-1]:.3f}); seconds {[round(each, 3) for each in times]}"
        )


def main() -> None:
    steps = {each.__name__: each for each in (truth, check, cost)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("step", choices=[*steps, "report"])
    parser.add_argument("--only", default="", help="only projects whose name fits this pattern")
    options = parser.parse_args()
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    names = (name for name in listed if re.search(options.only, name))
    projects = [Project(options.folder.resolve() / name, listed[name]) for name in names]
    for project in projects if options.step in steps else ():
        steps[options.step](project)
    report(projects)


if __name__ == "__main__":
    main()
