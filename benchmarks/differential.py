"""Compares `lsr check` with real projects' own full test runs, and times it against them.

FOLDER holds the unpacked source releases of differential.toml; environments are made beside them.
`truth` picks the functions and runs the suites on a copy. `check` and `cost` then run LSR. Each
step keeps its rows in FOLDER, and resumes from them.
"""

import argparse
import contextlib
import itertools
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
from unittest import mock

from lsr import Client, Program, Settings, Target
from lsr.core.cancel import NEVER
from lsr.judge.confirm.confirmation import Confirmation
from lsr.session.target import basis_of, function_of
from lsr.source.edit import module_with
from lsr.source.function import Function, Module
from lsr.source.mutants import mutants

Row = dict[str, Any]
FUNCTIONS_EACH = 6
# Some suites have flaky tests, so a body fails only if it fails so many runs.
TRIES = 3
FUNCTIONS_TIMED = 2
MUTANTS_EACH = 2
MOST_BYTES = 6 << 30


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
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES)),
            )
        except subprocess.TimeoutExpired:
            return {"the suite hangs"}
        pattern = r"(?m)^(?:(?:SUB)?FAILED\S*|ERROR:?|FAIL:) (\w.*?)(?: - .*)?$"
        failed = set(re.findall(pattern, done.stdout.decode(errors="replace")))
        if done.returncode and not failed:
            return {"the suite does not run"}
        return failed

    def rows(self, step: str) -> list[Row]:
        file = Path(f"{self.root}.{step}.jsonl")
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def add(self, step: str, row: Row) -> None:
        shown = {name: value for name, value in row.items() if name != "bodies"}
        print(self.root.name, shown, flush=True)
        with Path(f"{self.root}.{step}.jsonl").open("a") as file:
            file.write(json.dumps(row) + "\n")


def called_functions(project: Project) -> list[tuple[Path, Function]]:
    """By cProfile, so that LSR has no say in which functions it is judged on."""
    with project.copy() as copy:
        project.run(copy, ["-m", "cProfile", "-o", "profile", *project.command])
        calls = pstats.Stats(str(copy / "profile")).stats  # type: ignore[attr-defined]
    called = {(file, line) for file, line, _name in calls}
    package = project.root / project.facts["package"]
    paths = [path.relative_to(project.root) for path in package.rglob("*.py")]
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
    with project.copy() as copy:
        known = project.run(copy, project.command)
        seconds = median_seconds(lambda: project.run(copy, project.command), 1)
    # A failure more than the known ones settles it.
    stop = [f"--maxfail={len(known) + 1}"] if "pytest" in project.command else []
    words = project.command + stop
    chosen = itertools.islice(with_mutants(functions, rng), done, FUNCTIONS_EACH)
    for path, function, bodies in chosen:
        passes = [True]  # The function's own body comes first.
        for body in bodies:
            with project.copy() as copy:
                text, _ = module_with(function, Program(body))
                (copy / path).write_text(text)
                runs = (project.run(copy, words, 4 * seconds + 20) for _ in range(TRIES))
                passes.append(any(failing <= known for failing in runs))
        row = {
            "target": f"{path}:{function.node.lineno}",
            "name": function.qualname,
            "bodies": [function.body, *bodies],
            "passes": passes,
            "failing": len(known),
        }
        project.add("truth", row)


def with_mutants(
    functions: list[tuple[Path, Function]], rng: random.Random
) -> Iterator[tuple[Path, Function, list[str]]]:
    for path, function in functions:
        bodies = mutants(function)
        if len(bodies) >= MUTANTS_EACH:
            yield path, function, rng.sample(bodies, MUTANTS_EACH)


def tree(root: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() if path.is_file() else b"" for path in root.rglob("*")}


def check(project: Project) -> None:
    done = len(project.rows("check"))
    for known in project.rows("truth")[done:]:
        before = tree(project.root)
        answers = [check_body(project, known["target"], body) for body in known["bodies"]]
        row = {
            "name": known["name"],
            "truth": known["passes"],
            "untouched": tree(project.root) == before,
            "status": [answer["status"] for answer in answers],
            "message": [answer["message"] for answer in answers],
            "seconds": [answer["seconds"] for answer in answers],
            "not_run": [len(answer["not_run"]) for answer in answers],
        }
        project.add("check", row)


def check_body(project: Project, target: str, body: str) -> Row:
    """The JSON of `lsr check`, with the seconds that it took."""
    environment = project.facts.get("environment", {})
    command = [sys.executable, "-m", "lsr", "check", target, "--body", "/dev/stdin", "--json"]
    command += ["--python", project.python]
    command += [f"--exclude={name}" for name in project.facts.get("exclude", [])]
    command += [f"--allow-env={name}" for name in environment]
    began = time.perf_counter()
    done = subprocess.run(
        command,
        input=body.encode(),
        cwd=project.root,
        env=os.environ | environment,
        capture_output=True,
    )
    return {**json.loads(done.stdout), "seconds": time.perf_counter() - began}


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
    settings = Settings(python=project.python, allow_env=tuple(environment))
    exclude = tuple(project.facts.get("exclude", []))
    listing = "--collect-only" if "pytest" in project.command else "-knone"
    project.run(project.root, [*project.command, listing])
    for known in project.rows("truth")[len(project.rows("cost")) : FUNCTIONS_TIMED]:
        path, line = known["target"].split(":")
        target = Target(project.root / path, int(line), project.root, settings, (), exclude)
        with mock.patch.dict(os.environ, environment), Client() as client:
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
    if not costs:
        return
    for top, bottom in (("new", "warm"), ("confirm", "whole")):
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
    if options.step in steps:
        for project in projects:
            steps[options.step](project)
    report(projects)


if __name__ == "__main__":
    main()
