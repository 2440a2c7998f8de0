"""A test file with the tests that answers make."""

import functools
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lsr.core.protocols import Notify
from lsr.review.answers.adding_tests import with_test
from lsr.review.answers.doctests import with_doctest, with_doctest_in_prose
from lsr.review.answers.expectation import Expectation
from lsr.review.answers.home import Home
from lsr.review.examples.calls import Call
from lsr.review.formatting.tools import Formatting
from lsr.source.diff import edits_between
from lsr.source.function import Function, Module
from lsr.source.text import escaped_for_its_encoding, with_unix_newlines
from lsr.workspace.files import Workspace


@dataclass(frozen=True)
class AnsweredFile:
    """The file that holds the function's tests: as it is, and with the answers."""

    path: Path
    before: str
    after: str
    tests: tuple[str, ...]  # The keys of the tests that hold them.
    added: Mapping[Call, str]  # The lines of each.


class TestWriter:
    __test__ = False

    def __init__(self, root: Path, home: Home, function: str, notify: Notify) -> None:
        """`function` is a dotted name."""
        self.home = home
        self._root = root
        _, _, self._subject = function.rpartition(".")
        self._formatted = functools.cache(
            Formatting(root, home.path, home.python, notify).formatted
        )

    def with_all(
        self, expectations: Sequence[Expectation], buffers: Mapping[Path, str]
    ) -> AnsweredFile:
        """The tests stand in the order of the answers."""
        path = self.home.path
        workspace = Workspace(self._root, buffers)
        before = workspace.text(path)
        text = before
        follows = self.home.test
        keys = []
        added = {}
        for wanted in expectations:
            longer, test = self._with_one(wanted, text, follows)
            added[wanted.call] = _lines_added(text, longer)
            text = longer
            if test:
                keys.append("::".join([workspace.relative(path), *test.split(".")]))
                follows = test
        return AnsweredFile(path, before, escaped_for_its_encoding(text), tuple(keys), added)

    def _with_one(self, wanted: Expectation, text: str, follows: str) -> tuple[str, str]:
        """The new text, and the dotted name of the test. A doctest has none."""
        home = self.home
        if home.path.suffix != ".py":
            return with_doctest_in_prose(text, wanted), ""
        module = Module(text, home.path.name)
        if home.is_doctest:
            return with_doctest(_documented(module, home.test), home.module_name, wanted), ""
        return with_test(module, home.following(follows), self._subject, wanted, self._formatted)


def _documented(module: Module, name: str) -> Function:
    """A property's getter and setter share a name."""
    namesakes = module.by_name.get(name, [])
    with_examples = (each for each in namesakes if ">>>" in each.docstring)
    return next(with_examples, None) or module.named(name)


def _lines_added(before: str, after: str) -> str:
    """The last stretch of them. Any before it are imports."""
    *_, last = edits_between(before, after)
    return textwrap.dedent(with_unix_newlines(last.text)).strip("\n")
