"""Public task sets, each task laid out as the small workspace that a user would have."""

import gzip
import hashlib
import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from lsr.api import LsrError, Mode
from lsr.api.measuring import is_python, tested_function, tests_in_check
from lsr.bench.exercism import FolderTask, documented_stubs, one_function_exercises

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
        if part == "hidden":
            # As data, since pytest would take seconds to rewrite these suites' assertions.
            (folder / "hidden.dat").write_text(self.hidden, encoding="utf-8")
            tests = ["exec(open('hidden.dat', encoding='utf-8').read(), dict(globals()))"]
        else:
            tests = list(self.public)
        (folder / "test_solution.py").write_text(self._test_file(tests), encoding="utf-8")
        solution = folder / "solution.py"
        solution.write_text(self.reference if part == "reference" else self.stub, encoding="utf-8")
        return solution

    def _test_file(self, tests: list[str]) -> str:
        lines = [*self.test_imports, "from solution import *", f"from solution import {self.name}"]
        for number, test in enumerate(tests, 1):
            lines += ["", "", f"def test_{number}():", f"    {test}"]
        return "\n".join(lines) + "\n"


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
    hidden = f"{row['test']}\n\ncheck({name})\n"
    solution = row.get("canonical_solution")
    reference = row["prompt"] + solution if solution else ""
    return Task(task_id, name, stub, public, hidden, reference=reference)


def _humaneval(data: Path) -> Iterator[Task]:
    visible = _rows(data / "ldb_humaneval_visible.jsonl")
    public = {row["task_id"]: row["given_tests"] for row in visible}
    for row in _rows(data / "HumanEvalPlus-OriginFmt.jsonl.gz"):
        yield _from_prompt(row["task_id"], row, public[row["task_id"]])


def _humanevalfix(data: Path) -> Iterator[Task]:
    originals = {task.id: task for task in _humaneval(data)}
    for row in _rows(data / "humanevalpack_python.jsonl"):
        _, _, number = row["task_id"].partition("/")
        original = originals[f"HumanEval/{number}"]
        yield Task(
            id=f"HumanEvalFix/{number}",
            name=row["entry_point"],
            stub=row["prompt"].lstrip("\n") + row["buggy_solution"],
            public=tests_in_check(row["test"], row["entry_point"]),
            hidden=original.hidden,
            mode="fix",
            reference=original.reference,
        )


def _codecontests(data: Path) -> Iterator[Task]:
    for row in _rows(data / "lpw_codecontests_functions.jsonl"):
        yield _from_prompt(
            f"CodeContests/{row['task_id']}", row, row["given_tests"], "from typing import *\n\n\n"
        )


def _mbpp(data: Path) -> Iterator[Task]:
    for row in _rows(data / "MbppPlus-OriginFmt.jsonl.gz"):
        # MBPP gives no signature: take the tested function's from the reference, and nothing else.
        function = tested_function(row["code"], row["test_list"][0])
        docstring = row["prompt"].strip().replace("\\", "\\\\").replace('"""', "'''")
        yield Task(
            id=f"Mbpp/{row['task_id']}",
            name=function.name,
            stub=f'def {function.name}({function.parameters}):\n    """{docstring}\n    """\n',
            public=tuple(test.strip() for test in row["test_list"]),
            hidden=row["test"],
            test_imports=tuple(row["test_imports"]),
            reference=row["code"],
        )


_SETS: dict[str, Callable[[Path], Iterator[Task]]] = {
    "humaneval": _humaneval,
    "humanevalfix": _humanevalfix,
    "mbpp": _mbpp,
    "codecontests": _codecontests,
}
_EXERCISM_SETS = {"exercism": one_function_exercises, "exercism-stubs": documented_stubs}
_SPLITS = {"tune": slice(0, None, 2), "report": slice(1, None, 2), "all": slice(None)}


def load_tasks(
    data: Path, sets: list[str], split: str, on_skip: Callable[[str], None] = lambda _: None
) -> list[Task | FolderTask]:
    """In a fixed shuffle with the sets taking turns, so that any first N are a fair sample."""
    names = [*_SETS, *_EXERCISM_SETS]
    if unknown := set(sets) - set(names):
        raise LsrError(f"There is no task set {unknown.pop()!r}", f"choose from {', '.join(names)}")
    shuffled = [
        sorted(_set(name, data, _SPLITS[split], on_skip), key=_place_in_the_shuffle)
        for name in sets
    ]
    return [task for turn in itertools.zip_longest(*shuffled) for task in turn if task]


def _set(
    name: str, data: Path, split: slice, on_skip: Callable[[str], None]
) -> Iterator[Task | FolderTask]:
    if name in _EXERCISM_SETS:
        return _EXERCISM_SETS[name](data, split, on_skip)
    return filter(_is_usable, list(_SETS[name](data))[split])


def _place_in_the_shuffle(task: Task | FolderTask) -> bytes:
    return hashlib.sha256(task.id.encode()).digest()


def _is_usable(task: Task) -> bool:
    tests = [f"def test():\n    {test}" for test in task.public]
    return bool(tests) and all(map(is_python, [task.stub, *tests]))
