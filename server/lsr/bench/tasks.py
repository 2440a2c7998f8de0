"""Public task sets, each task laid out as the small workspace that a user would have."""

import ast
import gzip
import hashlib
import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from lsr.api import LsrError, Mode
from lsr.api.measuring import parse

Part = Literal["public", "hidden", "reference"]


@dataclass(frozen=True)
class Task:
    id: str
    name: str
    stub: str
    public: tuple[str, ...]
    hidden: str
    test_imports: tuple[str, ...] = ()
    mode: Mode = "generate"
    reference: str = ""  # A whole module that solves it, if the set has one.

    def lay_out(self, folder: Path, part: Part) -> Path:
        """The stub with its public tests, or with its hidden ones; or the reference. Never two."""
        head = [*self.test_imports, "from solution import *", f"from solution import {self.name}"]
        if part == "hidden":
            # As data, since pytest would take seconds to rewrite these suites' assertions.
            (folder / "hidden.dat").write_text(self.hidden, encoding="utf-8")
            tests = ["exec(open('hidden.dat', encoding='utf-8').read(), dict(globals()))"]
        else:
            tests = list(self.public)
        functions = [
            f"\n\ndef test_{number}():\n    {test}" for number, test in enumerate(tests, 1)
        ]
        (folder / "test_solution.py").write_text(
            "\n".join(head + functions) + "\n", encoding="utf-8"
        )
        (folder / "solution.py").write_text(
            self.reference if part == "reference" else self.stub, encoding="utf-8"
        )
        return folder / "solution.py"


def _rows(path: Path) -> list[dict[str, Any]]:
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        return [json.loads(line) for line in data.splitlines() if line.strip()]
    except (OSError, ValueError, EOFError) as error:
        raise LsrError(
            f"Cannot read {path} ({error})", "docs/benchmarks.md says where to get it"
        ) from None


def _from_prompt(task_id: str, row: dict[str, Any], given: list[str], preamble: str = "") -> Task:
    name = row["entry_point"]
    public = tuple(test.strip().replace("candidate(", f"{name}(") for test in given)
    stub = preamble + row["prompt"].strip("\n").rstrip() + "\n"
    reference = row["prompt"] + solution if (solution := row.get("canonical_solution")) else ""
    return Task(
        task_id, name, stub, public, f"{row['test']}\n\ncheck({name})\n", reference=reference
    )


def _humaneval(data: Path) -> Iterator[Task]:
    public = {
        row["task_id"]: row["given_tests"] for row in _rows(data / "ldb_humaneval_visible.jsonl")
    }
    for row in _rows(data / "HumanEvalPlus-OriginFmt.jsonl.gz"):
        yield _from_prompt(row["task_id"], row, public[row["task_id"]])


def _humanevalfix(data: Path) -> Iterator[Task]:
    hidden = {task.id: task for task in _humaneval(data)}
    for row in _rows(data / "humanevalpack_python.jsonl"):
        number = row["task_id"].partition("/")[2]
        name = row["entry_point"]
        buggy = row["prompt"].lstrip("\n") + row["buggy_solution"]
        public = _statements_of_check(row["test"], name)
        same = hidden[f"HumanEval/{number}"]
        yield Task(
            f"HumanEvalFix/{number}", name, buggy, public, same.hidden, (), "fix", same.reference
        )


def _statements_of_check(source: str, name: str) -> tuple[str, ...]:
    """A test for each assertion, if that is all that `check` holds; else one for the whole."""
    *above, check = (node for node in parse(source).body if not isinstance(node, ast.Expr))
    assert isinstance(check, ast.FunctionDef)
    statements = [each for each in check.body if name in ast.unparse(each)]
    has_only_calls = all(isinstance(each, ast.Assert | ast.Expr) for each in check.body)
    if has_only_calls and all(isinstance(each, ast.Assert) for each in statements):
        return tuple(map(ast.unparse, statements))
    return (ast.unparse(ast.Module([*above, *check.body], [])).replace("\n", "\n    "),)


def _codecontests(data: Path) -> Iterator[Task]:
    for row in _rows(data / "lpw_codecontests_functions.jsonl"):
        yield _from_prompt(
            f"CodeContests/{row['task_id']}", row, row["given_tests"], "from typing import *\n\n\n"
        )


def _mbpp(data: Path) -> Iterator[Task]:
    for row in _rows(data / "MbppPlus-OriginFmt.jsonl.gz"):
        # MBPP gives no signature: take the tested function's from the reference, and nothing else.
        tested = {
            each.id for each in ast.walk(parse(row["test_list"][0])) if isinstance(each, ast.Name)
        }
        defined = [node for node in parse(row["code"]).body if isinstance(node, ast.FunctionDef)]
        node = [each for each in defined if each.name in tested][-1]
        docstring = row["prompt"].strip().replace("\\", "\\\\").replace('"""', "'''")
        stub = f'def {node.name}({ast.unparse(node.args)}):\n    """{docstring}\n    """\n'
        public = tuple(test.strip() for test in row["test_list"])
        yield Task(
            f"Mbpp/{row['task_id']}",
            node.name,
            stub,
            public,
            row["test"],
            tuple(row["test_imports"]),
            reference=row["code"],
        )


_SETS: dict[str, Callable[[Path], Iterator[Task]]] = {
    "humaneval": _humaneval,
    "humanevalfix": _humanevalfix,
    "mbpp": _mbpp,
    "codecontests": _codecontests,
}
_SPLITS = {"tune": slice(0, None, 2), "report": slice(1, None, 2), "all": slice(None)}


def load_tasks(data: Path, sets: list[str], split: str) -> list[Task]:
    """In a fixed shuffle with the sets taking turns, so that any first N are a fair sample."""
    if unknown := set(sets) - set(_SETS):
        raise LsrError(f"There is no task set {unknown.pop()!r}", f"choose from {', '.join(_SETS)}")
    chosen = [filter(_is_usable, list(_SETS[name](data))[_SPLITS[split]]) for name in sets]
    shuffled = [
        sorted(tasks, key=lambda task: hashlib.sha256(task.id.encode()).digest())
        for tasks in chosen
    ]
    return [task for turn in itertools.zip_longest(*shuffled) for task in turn if task]


def _is_usable(task: Task) -> bool:
    try:
        parse(task.stub)
        for test in task.public:
            parse(f"def test():\n    {test}")
    except SyntaxError:
        return False
    return bool(task.public)
