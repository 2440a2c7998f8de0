"""How many right samples pass through LSR when a server that only chats gives them as replies.

DATA and SAMPLES are as for `benchmarks.junk`. Each sample is one whole `generate`, with the public
tests. OUT gets a line for each, and a run resumes from it.
"""

import argparse
import gzip
import itertools
import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lsr
from lsr.bench.tasks import Task, load_tasks
from tests.model.remote.chatting import chat_server

_SECONDS = 5.0


def _fenced(code: str) -> str:
    return f"```python\n{code}\n```"


def _after_a_thought(code: str, name: str, test: str) -> str:
    idea = _fenced(f"def {name}(*values):\n    return values")
    return f"<think>\nIt's (roughly this:\n{idea}\nNo.\n</think>\n\n{_fenced(code)}"


def _among_prose(code: str, name: str, test: str) -> str:
    return f"Here's `{name}`:\n\n{_fenced(code)}\n\nFor example:\n\n{_fenced(test)}\nThat's all."


def _with_its_use(code: str, name: str, test: str) -> str:
    return _fenced(f'{code}\n\n\nif __name__ == "__main__":\n    {test}\n    print({name})')


_SHAPES: dict[str, Callable[[str, str, str], str]] = {
    "in a fence": lambda code, *_: _fenced(code),
    "after a thought": _after_a_thought,
    "among prose and fences": _among_prose,
    "with an example of its use": _with_its_use,
    "without a fence": lambda code, *_: f"Sure, here it is:\n\n{code}\n\nIt does as you asked.",
}


def status_of(task: Task, reply: str) -> str:
    with (
        tempfile.TemporaryDirectory() as folder,
        chat_server(lambda _: reply) as (url, _),
        lsr.Client() as client,
    ):
        path = task.lay_out(Path(folder), "public")
        settings = {"remote_url": url, "budget": _SECONDS, "python": sys.executable}
        try:
            return (
                client.generate(lsr.Target.find(f"{path}::{task.name}", **settings)).wait().status
            )
        except lsr.LsrError as error:
            return str(error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("samples", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--limit", type=int, default=300)
    options = parser.parse_args()
    loaded = load_tasks(options.data, ["humaneval", "mbpp"], "report")
    tasks = {task.id: task for task in loaded if isinstance(task, Task)}
    samples = map(json.loads, gzip.decompress(options.samples.read_bytes()).splitlines())
    right = [
        each for each in samples if each["task"] in tasks and each["public"] and each["hidden"]
    ]
    random.Random(0).shuffle(right)
    options.out.touch()
    rows: list[dict[str, Any]] = list(map(json.loads, options.out.read_text().splitlines()))
    planned = list(zip(right[: options.limit], itertools.cycle(_SHAPES)))
    for sample, shape in planned[len(rows) :]:
        task = tasks[sample["task"]]
        status = status_of(task, _SHAPES[shape](sample["code"], task.name, task.public[0]))
        rows.append({"task": task.id, "model": sample["model"], "shape": shape, "status": status})
        with options.out.open("a") as file:
            print(json.dumps(rows[-1]), file=file)
    print(f"{len([row for row in rows if row['status'] == 'passed'])} of {len(rows)} pass")


if __name__ == "__main__":
    main()
