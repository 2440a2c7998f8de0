"""The user's answers to examples. They count as tests at once, and are saved only on request."""

import ast
import builtins
import dataclasses
import functools
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.protocols import Notify
from lsr.core.review import Answer
from lsr.judge.run.suite import Suite
from lsr.review.answers.adding_tests import Home, with_doctest, with_doctest_in_prose, with_test
from lsr.review.answers.expectation import Expectation
from lsr.review.examples.choosing import Row
from lsr.review.formatting.tools import Formatting
from lsr.source.function import Function, Module
from lsr.source.imports import bound_in, missing_imports, visible_names
from lsr.source.text import escaped_for_its_encoding, parse
from lsr.workspace.files import Workspace, stamp_of
from lsr_sandbox.messages import Gave

_RAISES = re.compile(r"raises?\s+([\w.]+)|([\w.]*(?:Error|Exception))")


@dataclasses.dataclass(frozen=True)
class Laid:
    """The file that holds the function's tests: as it is, and with the answers."""

    path: Path
    before: str
    after: str
    tests: tuple[str, ...]  # The keys of the tests that hold them.


class Answers:
    def __init__(self) -> None:
        self.expectations: tuple[Expectation, ...] = ()
        self.waved: list[Row] = []
        self._place: tuple[Workspace, Path, Home, Function] | None = None
        self._known: tuple[object, Laid] | None = None

    def add(self, row: Row, answer: Answer, value: str, suite: Suite, notify: Notify) -> None:
        if answer == "skip":
            self.waved.append(row)
            return
        wanted = _expectation(row, answer, value.strip(), suite.function)
        wanted = dataclasses.replace(wanted, is_loud="prints" in row.outcomes[0])
        if not self.expectations:
            self._place = _place_for(suite, notify)
        self.expectations = *(each for each in self.expectations if each.call != row.call), wanted

    def laid_over(self, buffers: Mapping[Path, str]) -> Laid | None:
        if not (self.expectations and self._place):
            return None
        workspace, path, home, function = self._place
        key = (self.expectations, buffers.get(path), stamp_of(path))
        known = self._known
        if known and known[0] == key:
            return known[1]
        try:
            text = before = Workspace(workspace.root, buffers).text(path)
            names = []
            for wanted in self.expectations:
                text, name = _with(wanted, text, path, home, function)
                names += [f"{workspace.relative(path)}::{name.replace('.', '::')}"] * bool(name)
        except (LsrError, IndexError, SyntaxError):  # It is being edited. No run gets past that.
            return None
        self._known = key, Laid(path, before, escaped_for_its_encoding(text), tuple(names))
        return self._known[1]


def _with(
    wanted: Expectation, text: str, path: Path, home: Home, function: Function
) -> tuple[str, str]:
    if path.suffix != ".py":
        return with_doctest_in_prose(text, wanted), ""
    module = Module(text, path.name)
    if home.is_doctest:
        return with_doctest(module.named(home.test), home, wanted), ""
    return with_test(module, home, function.name, wanted)


def _place_for(suite: Suite, notify: Notify) -> tuple[Workspace, Path, Home, Function]:
    """After the last test that names the function, in the file that has most of them."""
    runner = suite.runner
    function = suite.function
    worker = suite.runner.worker
    cases = [c for c in suite.relevant.cases if c.get("called")] or suite.relevant.cases
    files = Counter(Path(case["path"]) for case in cases)
    keys = {case["key"] for case in cases}
    tests = []
    for path, _ in files.most_common():
        own = [(key, node) for key, node in runner.index.tests_in(path) if key in keys]
        tests += [(function.name in ast.unparse(node), path, key) for key, node in own[::-1]]
    if tests:
        _, path, key = max(tests, key=lambda test: test[0])
        name = key.partition("::")[2].replace("::", ".")
        is_doctest = False
    else:
        path = next(iter(files), runner.path)
        name = function.qualname
        is_doctest = path.suffix != ".py" or ">>>" in function.docstring
        path = runner.path if is_doctest and path.suffix == ".py" else path
    formatted = functools.cache(Formatting(worker.root, path, worker.python, notify).formatted)
    stem = path.parent.name if path.stem == "__init__" else path.stem
    home = Home(stem, name, is_doctest, bool(worker.hello["pytest"]), formatted)
    return runner.workspace, path, home, function


def _expectation(row: Row, answer: Answer, value: str, function: Function) -> Expectation:
    own, *others = row.outcomes
    if answer == "right":
        return _of_outcome(row, own)
    if not value:
        if "error" in own:
            return Expectation(row.call, "returns", "None", row.origins)
        if "literal" not in own:
            raise LsrError(
                "This needs the right outcome", "give a value or an exception", "bad-answer"
            )
        return Expectation(row.call, "differs", own["literal"], row.origins)
    if picked := next((each for each in others if each["text"] == value), None):
        return _of_outcome(row, picked)
    raised = _RAISES.fullmatch(value)
    if raised and _is_no_exception(raised[1] or raised[2], function):
        raise LsrError(f"{value} names no exception", "write `raises ValueError`", "bad-answer")
    code, origins = _understood(raised[1] or raised[2] if raised else value, row, function)
    if code == own.get("error" if raised else "literal"):
        raise LsrError(
            f"{value} is what the body gives",
            "answer that it is right, or give another",
            "bad-answer",
        )
    return Expectation(row.call, "raises" if raised else "equals", code, origins)


def _is_no_exception(name: str, function: Function) -> bool:
    known = getattr(builtins, name, Exception)
    is_function = any(each.qualname == name for each in function.module.functions)
    return is_function or not (isinstance(known, type) and issubclass(known, BaseException))


def _of_outcome(row: Row, gave: Gave) -> Expectation:
    if "error" in gave:
        return Expectation(row.call, "raises", gave["error"], row.origins)
    if "literal" in gave:
        return Expectation(row.call, "equals", gave["literal"], row.origins)
    return Expectation(row.call, "prints", gave["text"], row.origins)


def _understood(value: str, row: Row, function: Function) -> tuple[str, dict[str, str]]:
    """The user's expression in one line, and where its names come from."""
    remedy = "write it as in Python, with text in quotes, or as `raises ValueError`"
    try:
        compile(value, "<answer>", "eval")  # Parsing alone takes `yield` and `await`.
        tree = parse(value)
    except (SyntaxError, ValueError):
        raise LsrError(f"{value[:80]} is not a Python expression", remedy, "bad-answer") from None
    origins = dict(row.origins)
    for line in missing_imports(Module("def _(): ...", "").functions[0], value):
        origins.setdefault(line.split()[-1], line.split()[1] * line.startswith("from"))
    own = origins.get(function.qualname.partition(".")[0], "")
    origins = dict.fromkeys(bound_in(function.module.tree, enter_scopes=False), own) | origins
    known = {*origins, *bound_in(tree), *visible_names(function)} - {*bound_in(function.node.args)}
    for name in (node.id for node in ast.walk(tree) if isinstance(node, ast.Name)):
        if name not in known:
            raise LsrError(f"There is no name {name}", remedy, "bad-answer")
    return ast.unparse(tree), origins
