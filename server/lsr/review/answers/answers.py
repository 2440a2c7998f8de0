"""The user's answers to examples. They count as tests at once, and are saved only on request."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.protocols import Notify
from lsr.core.review import Answer
from lsr.judge.run.suite import Suite
from lsr.review.answers.adding_tests import with_test
from lsr.review.answers.doctests import with_doctest, with_doctest_in_prose
from lsr.review.answers.expectation import Expectation
from lsr.review.answers.home import Home, home_for
from lsr.review.answers.replies import confirming, correcting
from lsr.review.examples.choosing import Row
from lsr.source.function import Module
from lsr.source.text import escaped_for_its_encoding
from lsr.workspace.files import Workspace, stamp_of


@dataclasses.dataclass(frozen=True)
class AnsweredFile:
    """The file that holds the function's tests: as it is, and with the answers."""

    path: Path
    before: str
    after: str
    tests: tuple[str, ...]  # The keys of the tests that hold them.


class Answers:
    def __init__(self) -> None:
        self.expectations: tuple[Expectation, ...] = ()
        # The examples of which the user has said that they do not matter.
        self.waved: list[Row] = []
        self._writer: _TestWriter | None = None
        # The latest file and what it was made from, in one value since several threads ask.
        self._latest: tuple[object, AnsweredFile] | None = None

    def add(self, row: Row, answer: Answer, value: str, suite: Suite, notify: Notify) -> None:
        """It replaces an earlier answer about the same call."""
        if answer == "skip":
            self.waved.append(row)
            return
        if answer == "right":
            wanted = confirming(row)
        else:
            wanted = correcting(row, value.strip(), suite.function)
        wanted = dataclasses.replace(wanted, is_loud="prints" in row.own)
        if not self.expectations:
            home = home_for(suite, notify)
            self._writer = _TestWriter(suite.runner.workspace, home, suite.function.name)
        others = [each for each in self.expectations if each.call != row.call]
        self.expectations = (*others, wanted)

    def laid_over(self, buffers: Mapping[Path, str]) -> AnsweredFile | None:
        """None if there is no answer, or the file cannot be read now."""
        expectations = self.expectations
        writer = self._writer
        if not (expectations and writer):
            return None
        path = writer.home.path
        inputs = (expectations, buffers.get(path), stamp_of(path))
        if self._latest:
            latest_inputs, latest = self._latest
            if latest_inputs == inputs:
                return latest
        try:
            answered = writer.with_all(expectations, buffers)
        except (LsrError, IndexError, SyntaxError):  # It is being edited. No run gets past that.
            return None
        self._latest = inputs, answered
        return answered


@dataclasses.dataclass(frozen=True)
class _TestWriter:
    workspace: Workspace
    home: Home
    subject: str  # The function's name.

    def with_all(
        self, expectations: tuple[Expectation, ...], buffers: Mapping[Path, str]
    ) -> AnsweredFile:
        path = self.home.path
        before = Workspace(self.workspace.root, buffers).text(path)
        text = before
        keys = []
        for wanted in expectations:
            text, test = self._with_one(wanted, text)
            if test:
                keys.append("::".join([self.workspace.relative(path), *test.split(".")]))
        return AnsweredFile(path, before, escaped_for_its_encoding(text), tuple(keys))

    def _with_one(self, wanted: Expectation, text: str) -> tuple[str, str]:
        """The new text, and the dotted name of the test. A doctest has none."""
        home = self.home
        if home.path.suffix != ".py":
            return with_doctest_in_prose(text, wanted), ""
        module = Module(text, home.path.name)
        if home.is_doctest:
            return with_doctest(module.named(home.test), home.module_name, wanted), ""
        return with_test(module, home, self.subject, wanted)
