"""Runs a peer of LSR on Exercism, and writes results that `lsr bench report` reads.

loop      samples from llama-server (`scripts/build_engine.py --server`), which must be on PATH
release   `lsr generate` from another checkout of LSR, which --checkout names
"""

import argparse
import contextlib
import dataclasses
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.loop import SLOTS, Loop
from lsr.bench.exercism import FolderTask
from lsr.bench.origin import machine
from lsr.bench.results import Improvement, RunRecord, append_run, read_runs
from lsr.bench.tasks import load_tasks
from lsr.model.local.cores import default_threads
from lsr.model.store import files
from tests.e2e.support import llama_server

# Writes the function of this name in this file, and fills in the record.
Peer = Callable[[Path, str, RunRecord], RunRecord]


@contextlib.contextmanager
def loop(options: argparse.Namespace) -> Iterator[Peer]:
    def solve(path: Path, name: str, planned: RunRecord) -> RunRecord:
        search = Loop(url, path, name, planned.budget)
        search.run()
        return _ended(planned, search.code, search.seconds, search.tokens, search.candidates)

    flags = ["-np", str(SLOTS), "-kvu", "-c", "8192", "-t", str(default_threads())]
    with llama_server(files.locate(options.model), *flags) as (url, _):
        yield solve


@contextlib.contextmanager
def release(options: argparse.Namespace) -> Iterator[Peer]:
    folders = [str(options.checkout.resolve() / part) for part in ("server", "sandbox")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}

    def solve(path: Path, name: str, planned: RunRecord) -> RunRecord:
        words = [sys.executable, "-m", "lsr", "generate", f"{path.name}::{name}", "--json"]
        words += ["--model", str(files.locate(options.model)), "--budget", str(planned.budget)]
        words += ["--python", sys.executable]
        done = subprocess.run(words, cwd=path.parent, env=environment, capture_output=True)
        answer = json.loads(done.stdout)
        if answer["status"] == "error":
            return dataclasses.replace(planned, seconds=planned.budget, body=answer["message"])
        body = answer["body"] if answer["status"] == "passed" else ""
        return _ended(planned, body, answer["seconds"], answer["tokens"], answer["candidates"])

    yield solve


def _ended(planned: RunRecord, body: str, seconds: float, tokens: int, bodies: int) -> RunRecord:
    """`body` is empty unless it passes."""
    seconds = round(seconds, 3)
    return dataclasses.replace(
        planned,
        public=bool(body),
        hidden=bool(body),
        seconds=seconds,
        tokens=tokens,
        candidates=bodies,
        improvements=(Improvement(seconds, tokens, 1.0),) if body else (),
        body=body,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("peer", choices=["loop", "release"])
    parser.add_argument("--data", type=Path, required=True, help="a checkout of exercism/python")
    parser.add_argument("--out", type=Path, required=True, help="a run resumes from this file")
    parser.add_argument("--sets", choices=["exercism", "exercism-stubs"], required=True)
    parser.add_argument("--budget", type=float, required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--split", default="report")
    parser.add_argument("--tasks", metavar="IDS", help="only these tasks")
    parser.add_argument("--checkout", type=Path)
    options = parser.parse_args()
    # The tasks need none of the plugins of LSR's own tests, which take 1.5 s to load.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options.out.touch()
    done = {run.key for run in read_runs([options.out])}
    with {"loop": loop, "release": release}[options.peer](options) as solve:
        for task in load_tasks(options.data, [options.sets], options.split):
            assert isinstance(task, FolderTask)
            model = Path(options.model).name
            planned = RunRecord(task.id, options.peer, 0, model, options.budget, machine=machine())
            is_wanted = not options.tasks or task.id in options.tasks.split(",")
            if is_wanted and planned.key not in done:
                with tempfile.TemporaryDirectory() as folder:
                    run = solve(task.lay_out(Path(folder).resolve()), task.name, planned)
                append_run(options.out, run)
                print(task.id, run.public, run.seconds, run.candidates, flush=True)


if __name__ == "__main__":
    main()
