"""The exercises of `lsr bench project`, given to the command line of another release.

python -m benchmarks.released RELEASE_PYTHON <the arguments of `lsr bench project`>

That release cannot lay a text over a file, so each file is changed and put back. Use a copy.
"""

import dataclasses
import json
import subprocess
import sys
from pathlib import Path

from lsr import Program
from lsr.api.measuring import MeasuringClient
from lsr.bench.projects import Exercise
from lsr.bench.results import Run, append_run, read_runs
from lsr.cli.bench import project_exercises
from lsr.cli.main import build_parser


def attempt(python: str, exercise: Exercise, client: MeasuringClient, planned: Run) -> Run:
    target, settings = exercise.target, exercise.target.settings
    words = [python, "-m", "lsr", "generate", f"{target.path}::{target.locator}", "--json"]
    words += [f"--{name}={getattr(settings, name)}" for name in ("model", "budget", "python")]
    words += [f"--exclude={name}" for name in target.exclude] + ["--fix"] * (exercise.mode == "fix")
    original = target.path.read_bytes()
    try:
        target.path.write_text(exercise.text, encoding="utf-8")
        answer = json.loads(subprocess.run(words, cwd=target.root, capture_output=True).stdout)
    finally:
        target.path.write_bytes(original)
    passed, program = answer["status"] == "passed", Program(answer["body"], (*answer["imports"],))
    return dataclasses.replace(
        planned,
        public=passed,
        hidden=passed and client.passes(target, program),
        error=answer["message"] if answer["status"] in ("error", "no-tests") else "",
        **{name: answer[name] for name in ("seconds", "tokens", "candidates", "body")},
    )


def main(python: str, *words: str) -> None:
    options = build_parser().parse_args(["bench", "project", "--budget=20", *words])
    out = Path(options.out)
    done = {run.task for run in read_runs([out])} if out.exists() else set()
    with MeasuringClient(lambda _: None) as client:
        for exercise in project_exercises(client, options):
            if exercise.id not in done:
                settings = exercise.target.settings
                planned = Run(exercise.id, "released", 0, "smollm2-360m", settings.budget)
                append_run(out, run := attempt(python, exercise, client, planned))
                print(run.task, run.error or run.hidden, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
