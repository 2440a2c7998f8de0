"""Where the tests that hold the user's answers go."""

import ast
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from lsr.core.ids import TestId
from lsr.judge.run.suite import Suite


@dataclass(frozen=True)
class Home:
    path: Path
    test: str  # The dotted name of the one to follow, or of the function with the doctests.
    is_doctest: bool
    has_pytest: bool
    python: Path  # The project's formatter may be beside it.

    def following(self, test: str) -> "Home":
        return replace(self, test=test)

    @property
    def module_name(self) -> str:
        """The last part of it."""
        return self.path.parent.name if self.path.stem == "__init__" else self.path.stem


def home_for(suite: Suite) -> Home:
    """After the last test that names the function, in the file that has most of its tests."""
    runner = suite.runner
    function = suite.function
    cases = [case for case in suite.relevant.cases if case.get("called")] or suite.relevant.cases
    files = Counter(Path(case["path"]) for case in cases)
    fullest_first = [path for path, _ in files.most_common()]
    if found := _test_to_follow(suite, fullest_first, {case["key"] for case in cases}):
        path, key = found
        name = key.qualname
        is_doctest = False
    else:
        path = next(iter(files), runner.path)
        is_doctest = path.suffix != ".py" or ">>>" in function.docstring
        # Reading the file has not found its tests, which may have names of the project's own.
        name = function.qualname if is_doctest or not cases else TestId(cases[0]["key"]).qualname
        if is_doctest and path.suffix == ".py":
            path = runner.path
    worker = runner.worker
    return Home(path, name, is_doctest, bool(worker.hello["pytest"]), worker.python)


def _test_to_follow(suite: Suite, files: list[Path], keys: set[str]) -> tuple[Path, TestId] | None:
    second_best = None
    for path in files:
        for key, node in reversed(list(suite.runner.index.tests_in(path))):
            if key not in keys:
                continue
            if suite.function.name in ast.unparse(node):
                return path, TestId(key)
            if second_best is None:
                second_best = path, TestId(key)
    return second_best
