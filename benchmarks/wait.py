"""The whole wait for a passing program, task by task, for several contenders in turn.

A contender is KIND,MODEL[,MORE]. The first is the baseline.
  command,MODEL            a new `lsr generate`
  warm,MODEL[,NAME=N...]   the API with the model loaded and its cache empty, and these settings
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lsr import Client, Program, Target
from lsr.bench.tasks import Task, load_tasks

# Writes the function in this file within so many seconds. None if nothing has passed.
Solver = Callable[[Path, str, float], Program | None]
Row = dict[str, Any]


@contextlib.contextmanager
def command(model: str) -> Iterator[Solver]:
    def solve(path: Path, name: str, cap: float) -> Program | None:
        words = [sys.executable, "-m", "lsr", "generate", f"{path.name}::{name}", "--json"]
        words += ["--model", model, "--budget", str(cap), "--python", sys.executable]
        with contextlib.suppress(subprocess.TimeoutExpired):
            done = subprocess.run(words, cwd=path.parent, capture_output=True, timeout=cap)
            answer = json.loads(done.stdout)
            if answer["status"] == "passed":
                return Program(answer["body"], tuple(answer["imports"]))
        return None

    yield solve


@contextlib.contextmanager
def warm(model: str, *pairs: str) -> Iterator[Solver]:
    more: dict[str, Any] = {}
    for pair in pairs:
        setting, number = pair.split("=")
        more[setting] = int(number)

    def solve(path: Path, name: str, cap: float) -> Program | None:
        settings: dict[str, Any] = {"model": model, "budget": cap, "python": sys.executable, **more}
        target = Target.find(f"{path}::{name}", **settings)
        client._resources.models.get(target.settings).forget()
        end = client.generate(target).wait().progress
        return end.program if end.verified else None

    with Client() as client:
        any_target = Target.find(f"{__file__}::warm", model=model, **more)
        client._resources.models.get(any_target.settings)
        yield solve


def attempt(task: Task, solve: Solver, cap: float) -> Row:
    with tempfile.TemporaryDirectory() as shown, tempfile.TemporaryDirectory() as hidden:
        path = task.lay_out(Path(shown).resolve(), "public")
        began = time.perf_counter()
        program = solve(path, task.name, cap)
        seconds = time.perf_counter() - began
        if program is None or seconds > cap:
            time.sleep(0.3)  # What was killed is still ending.
            return {"seconds": cap, "public": False, "hidden": False}
        path = task.lay_out(Path(hidden).resolve(), "hidden")
        target = Target.find(f"{path}::{task.name}", python=sys.executable, test_timeout=10)
        with Client() as client:
            is_right = client.check(target, program).verdict.is_pass
    return {"seconds": round(seconds, 2), "public": True, "hidden": is_right}


def report(rows: list[Row], contenders: list[str], tasks: list[str]) -> None:
    by_key = {(row["contender"], row["task"]): row for row in rows}
    first = [by_key[contenders[0], task] for task in tasks]
    for contender in contenders:
        own = [by_key[contender, task] for task in tasks]
        pairs = list(zip(first, own, strict=True))
        public = len([row for row in own if row["public"]])
        hidden = len([row for row in own if row["hidden"]])
        print(f"{contender} {public} public {hidden} hidden")
        for title, rule in (("all", lambda _: True), ("either passes", any), ("both pass", all)):
            chosen = [pair for pair in pairs if rule(row["public"] for row in pair)]
            old = statistics.mean(theirs["seconds"] for theirs, _ in chosen)
            new = statistics.mean(ours["seconds"] for _, ours in chosen)
            print(f"  {title} ({len(chosen)}): {new:.2f} s, {old / new:.2f} times as fast")


def label_of(contender: str) -> str:
    """Without this machine's folders."""
    return ",".join(os.path.basename(part) for part in contender.split(","))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, help="as for `lsr bench run`")
    parser.add_argument("out", type=Path, help="rows are kept here, and a run resumes from them")
    parser.add_argument("contenders", nargs="+")
    parser.add_argument("--split", default="report")
    parser.add_argument("--limit", type=int, default=40)
    parser.add_argument("--cap", type=float, default=20)
    options = parser.parse_args()
    # The tasks need none of the plugins of LSR's own tests, which take 1.5 s to load.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    loaded = load_tasks(options.data, ["humaneval", "mbpp"], options.split)
    tasks = [task for task in loaded if isinstance(task, Task)][: options.limit]
    options.out.touch()
    rows = [json.loads(line) for line in options.out.read_text().splitlines()]
    kinds = {"command": command, "warm": warm}
    with contextlib.ExitStack() as stack:
        solvers: dict[str, Solver] = {}
        for task in tasks:
            for contender in options.contenders:
                key = {"contender": label_of(contender), "task": task.id}
                if any(key.items() <= row.items() for row in rows):
                    continue
                if contender not in solvers:
                    kind, *details = contender.split(",")
                    solvers[contender] = stack.enter_context(kinds[kind](*details))
                rows.append(key | attempt(task, solvers[contender], options.cap))
                with options.out.open("a") as file:
                    print(json.dumps(rows[-1]), file=file)
    report(rows, list(map(label_of, options.contenders)), [task.id for task in tasks])


if __name__ == "__main__":
    main()
