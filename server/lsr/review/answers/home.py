"""Where the tests that hold the user's answers go."""

import ast
import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsr.core.ids import TestId
from lsr.core.protocols import Notify
from lsr.judge.run.suite import Suite
from lsr.review.formatting.tools import Formatting


@dataclass(frozen=True)
class Home:
    path: Path
    test: str  # The dotted name of the one to follow, or of the function with the doctests.
    is_doctest: bool
    has_pytest: bool
    formatted: Callable[[str], str]

    @property
    def module_name(self) -> str:
        """The last part of it."""
        return self.path.parent.name if self.path.stem == "__init__" else self.path.stem


def home_for(suite: Suite, notify: Notify) -> Home:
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
        name = function.qualname
        is_doctest = path.suffix != ".py" or ">>>" in function.docstring
        if is_doctest and path.suffix == ".py":
            path = runner.path
    worker = runner.worker
    formatted = functools.cache(Formatting(worker.root, path, worker.python, notify).formatted)
    return Home(path, name, is_doctest, bool(worker.hello["pytest"]), formatted)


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
