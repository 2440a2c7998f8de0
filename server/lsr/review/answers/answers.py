"""The user's answers about one function. They count as tests at once, and are saved on request."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.protocols import Notify
from lsr.core.review import Answer
from lsr.review.answers.expectation import Expectation
from lsr.review.answers.home import Home
from lsr.review.answers.writing import AnsweredFile, TestWriter
from lsr.review.examples.calls import Call
from lsr.review.examples.rows import Row
from lsr.workspace.files import stamp_of
from lsr.workspace.keeping import Keeping, Subject


@dataclass(frozen=True)
class Given:
    row: Row
    answer: Answer
    expectation: Expectation | None  # None if it does not matter.


@dataclass(frozen=True)
class KeptAnswers:
    root: Path
    home: Home
    given: tuple[Given, ...]


class Answers:
    """They belong to the function and not to a search, so each search of it sees the same ones."""

    def __init__(
        self, keeping: Keeping[KeptAnswers], subject: Subject, root: Path, notify: Notify
    ) -> None:
        self._keeping = keeping
        self._subject = subject
        self._root = root
        self._notify = notify
        self._writer: TestWriter | None = None
        # The latest file and what it was made from, in one value since several threads ask.
        self._latest: tuple[object, AnsweredFile] | None = None

    @property
    def given(self) -> tuple[Given, ...]:
        kept = self._keeping.get(self._subject)
        return kept.given if kept else ()

    @property
    def expectations(self) -> tuple[Expectation, ...]:
        return tuple(each.expectation for each in self.given if each.expectation)

    @property
    def home(self) -> Home | None:
        """Where the unsaved tests go. None if there is none, or their file has gone."""
        kept = self._keeping.get(self._subject)
        return kept.home if kept and self.expectations and kept.home.path.is_file() else None

    def add(self, given: Given, home: Home) -> None:
        """It takes the place of an earlier answer about the same call."""
        with self._keeping.lock:
            by_call = {each.row.call: each for each in (*self.given, given)}
            kept = KeptAnswers(self._root, self.home or home, tuple(by_call.values()))
            self._keeping.put(self._subject, kept)

    def move_to(self, home: Home) -> None:
        with self._keeping.lock:
            self._keeping.put(self._subject, KeptAnswers(self._root, home, self.given))

    def remove(self, calls: list[Call]) -> None:
        with self._keeping.lock:
            kept = self._keeping.get(self._subject)
            rest = tuple(each for each in self.given if each.row.call not in calls)
            left = dataclasses.replace(kept, given=rest) if kept and rest else None
            self._keeping.put(self._subject, left)

    def laid_over(self, buffers: Mapping[Path, str]) -> AnsweredFile | None:
        """None if they make no test, or the file cannot be read now."""
        expectations = self.expectations
        home = self.home
        if home is None:
            return None
        inputs = (expectations, home, buffers.get(home.path), stamp_of(home.path))
        if self._latest:
            latest_inputs, latest = self._latest
            if latest_inputs == inputs:
                return latest
        if self._writer is None or self._writer.home != home:
            name = self._subject.identity.qualname
            self._writer = TestWriter(self._root, home, name, self._notify)
        try:
            answered = self._writer.with_all(expectations, buffers)
        except (LsrError, IndexError, SyntaxError):  # It is being edited. No run gets past that.
            return None
        self._latest = inputs, answered
        return answered

    def to_save(self, buffers: Mapping[Path, str]) -> AnsweredFile | None:
        """None only if they make no test."""
        laid = self.laid_over(buffers)
        if self.expectations and not laid:
            cause = "The file or the docstring for your answers' tests cannot be read now"
            raise LsrError(cause, "mend it first, or drop those answers")
        return laid
