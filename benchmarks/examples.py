"""How often the examples expose a wrong body, among models' samples that pass their public tests.

DATA is the folder of `lsr bench run`, and SAMPLES is as for `benchmarks.junk`. It takes the first
wrong sample of each model for each task, and the first right one of each task. The task's
reference solution answers the examples. A wrong body is reviewed a second time, beside the same
model's other passing samples, as after a search. A run resumes from OUT.
"""

import argparse
import contextlib
import functools
import gzip
import json
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.junk import as_stub_and_body
from lsr.api import NEVER, Example, LsrError, Program, Settings, Target
from lsr.api.measuring import MeasuringClient
from lsr.bench.statistics import paired, ratio
from lsr.bench.tasks import Task, load_tasks
from lsr.bench.user import answer_to
from lsr.review.reviewing import review_of
from lsr.session.checking import suite_for
from lsr.source.edit import module_with
from lsr.source.function import Function
from lsr.source.imports import missing_imports

Record = dict[str, Any]
_MOST_RIVALS = 3


@dataclass(frozen=True)
class Chosen:
    sample: Record
    text: str  # Of its module, which has the task's docstring.
    rivals: list[Program]


def chosen_samples(samples: Path, tasks: dict[str, Task]) -> Iterator[Chosen]:
    passing = defaultdict[tuple[str, str], list[Record]](list)
    for line in gzip.decompress(samples.read_bytes()).splitlines():
        sample = json.loads(line)
        if sample["task"] in tasks and sample["public"]:
            passing[sample["task"], sample["model"]].append(sample)
    seen = set()
    for (name, model), own in passing.items():
        for sample in own:
            key = name, "" if sample["hidden"] else model
            if key in seen or not (found := _program_of(tasks[name], sample)):
                continue
            seen.add(key)
            stub, program = found
            others = filter(None, (_program_of(tasks[name], each) for each in own))
            rivals = dict.fromkeys(other for _, other in others if other != program)
            yield Chosen(sample, module_with(stub, program)[0], list(rivals)[:_MOST_RIVALS])


def _program_of(task: Task, sample: Record) -> tuple[Function, Program] | None:
    if not (stub_and_body := as_stub_and_body(task, sample["code"])):
        return None
    stub, body = stub_and_body
    return stub, Program(body, missing_imports(stub, body))


@contextlib.contextmanager
def laid_out(task: Task, text: str) -> Iterator[Target]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        path = task.lay_out(root, "public")
        path.write_text(text, encoding="utf-8")
        line = text[: text.rindex(f"def {task.name}(")].count("\n") + 1
        yield Target(path, line, root, Settings(python=sys.executable), ("test_solution.py",))


def reviewed(client: MeasuringClient, task: Task, chosen: Chosen) -> Record:
    with laid_out(task, chosen.text) as target:
        suite = suite_for(client._resources, target, NEVER)
        suite.warm_up()  # As a search leaves it.
        program = Program(suite.function.body)
        began = time.monotonic()
        alone, note = review_of(suite, program)
        seconds = time.monotonic() - began
        is_compared = chosen.rivals and not chosen.sample["hidden"]
        beside = review_of(suite, program, chosen.rivals)[0] if is_compared else alone
    with laid_out(task, task.reference) as reference:

        @functools.cache
        def answered(example: Example) -> Record:
            answer, _ = answer_to(example, client.outcome_of(reference, example.call))
            return {"example": example.worded, "why": example.why, "answer": answer}

        return {
            "examples": [answered(row.example) for row in alone],
            "beside_rivals": [answered(row.example)["answer"] for row in beside],
            "note": note,
            "seconds": round(seconds, 3),
        }


def share(outcomes: list[bool]) -> str:
    percent = paired([(100 * each, 1) for each in outcomes], ratio)
    return f"{sum(outcomes)} of {len(outcomes)}, {percent:.0f}%"


def report(records: list[Record]) -> None:
    def answers(*, is_right: bool) -> list[list[str]]:
        own = (each for each in records if each["is_right"] == is_right)
        return [[example["answer"] for example in each["examples"]] for each in own]

    wrong = answers(is_right=False)
    right = answers(is_right=True)
    beside = [each["beside_rivals"] for each in records if not each["is_right"]]
    for words, given in (("alone", wrong), ("beside rivals", beside)):
        for count in (1, 3):
            exposed = ["wrong" in each[:count] for each in given]
            print(f"wrong bodies exposed by {count}, {words}:", share(exposed))
    print(
        "right bodies with an input on which the reference fails:",
        share(["skip" in each for each in right]),
    )
    print("right bodies with one on which it differs:", share(["wrong" in each for each in right]))
    print("right bodies with either:", share([bool(set(each) - {"right"}) for each in right]))
    print(
        "examples of right bodies that are either:",
        share([answer != "right" for each in right for answer in each]),
    )
    seconds = sorted(each["seconds"] for each in records)
    print(
        f"seconds: a median {statistics.median(seconds):.2f};",
        share([each <= 1 for each in seconds]),
        "within 1",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("samples", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", choices=["tune", "report", "all"], default="report")
    options = parser.parse_args()
    loaded = load_tasks(options.data, ["humaneval", "mbpp"], options.split)
    tasks = {task.id: task for task in loaded if isinstance(task, Task)}
    options.out.touch()
    records = [json.loads(line) for line in options.out.read_text(encoding="utf-8").splitlines()]
    done = [(each["task"], each["model"], each["is_right"]) for each in records]
    with MeasuringClient(print) as client:
        for chosen in chosen_samples(options.samples, tasks):
            sample = chosen.sample
            if (sample["task"], sample["model"], sample["hidden"]) in done:
                continue
            record = {
                "task": sample["task"],
                "model": sample["model"],
                "is_right": sample["hidden"],
            }
            try:
                record |= reviewed(client, tasks[sample["task"]], chosen)
            except LsrError as error:  # It counts as a body without examples.
                record |= {"examples": [], "beside_rivals": [], "note": error.cause, "seconds": 0}
            records.append(record)
            with options.out.open("a", encoding="utf-8") as file:
                print(json.dumps(record), file=file)
    report(records)


if __name__ == "__main__":
    main()
