"""How often LSR calls a body junk, among models' samples that pass their public tests.

DATA is the folder of `lsr bench run`. SAMPLES is gzipped JSON Lines with `task`, `name`, `code`,
and whether that passes the `public` and the `hidden` tests.
"""

import argparse
import ast
import gzip
import json
from collections import Counter
from pathlib import Path

from lsr.bench.tasks import Task, load_tasks
from lsr.review.vetting.task import calls_in
from lsr.review.vetting.warnings import junk_in
from lsr.source.function import Def, Function, Module
from lsr.source.imports import missing_imports
from lsr.source.names import Names
from lsr.source.text import parse


def as_stub_and_body(task: Task, code: str) -> tuple[Function, str] | None:
    """The sample's module, with the task's docstring and a placeholder in its function."""
    tree = parse(code)
    found = [node for node in tree.body if isinstance(node, Def) and node.name == task.name]
    if not found:
        return None
    node = found[-1]
    docstring = Module(task.stub, "").named(task.name).docstring
    statements = node.body if ast.get_docstring(node) is None else node.body[1:]
    body = ast.unparse(ast.Module(statements, [])) + "\n"
    node.body = [ast.Expr(ast.Constant(docstring)), ast.Pass()]
    above = [each for each in parse(task.stub).body if getattr(each, "name", "") != task.name]
    module = Module(ast.unparse(ast.Module([*above, *tree.body], [])) + "\n", "")
    return module.by_name[task.name][-1], body


def kinds_of_junk(task: Task, function: Function, body: str) -> set[str]:
    imported = {line.split()[-1] for line in missing_imports(function, body)}
    undefined = Names(function).unbound_in(body) - imported
    calls = calls_in(task.name, task.public)
    return {each.kind for each in junk_in(function, body, undefined, calls)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--split", choices=["tune", "report", "all"], default="report")
    parser.add_argument("--show", action="store_true", help="print each body that is called junk")
    options = parser.parse_args()
    loaded = load_tasks(options.data, ["humaneval", "mbpp"], options.split)
    listed = [task for task in loaded if isinstance(task, Task)]
    tasks = {task.id: task for task in listed}
    counts = {"right": Counter[str](), "wrong": Counter[str]()}
    for line in gzip.decompress(options.samples.read_bytes()).splitlines():
        sample = json.loads(line)
        task = tasks.get(sample["task"])
        if task is None or not sample["public"]:
            continue
        stub_and_body = as_stub_and_body(task, sample["code"])
        if stub_and_body is None:
            continue
        stub, body = stub_and_body
        side = "right" if sample["hidden"] else "wrong"
        kinds = kinds_of_junk(task, stub, body)
        counts[side]["all"] += 1
        if kinds:
            counts[side].update(["junk", *kinds])
            if options.show:
                print(f"# {task.id}, {side}: {', '.join(sorted(kinds))}\n{body}")
    for side, count in counts.items():
        junk = count.pop("junk", 0)
        total = count.pop("all")
        print(f"{side}: {junk} of {total} are junk ({junk / total:.2%}); by kind: {dict(count)}")


if __name__ == "__main__":
    main()
