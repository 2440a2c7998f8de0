"""The examples that are on show for one function. None moves or vanishes; new ones come last."""

import threading
from collections.abc import Iterable, Mapping

from lsr.core.errors import LsrError
from lsr.core.review import Question
from lsr.core.verdict import Attempt
from lsr.review.answers.answers import Answers, Given
from lsr.review.answers.home import Home
from lsr.review.examples.calls import Call
from lsr.review.examples.rows import Row


class Questions:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._rows: dict[Call, Row] = {}
        # The answers whose tests have been saved since, each with the lines of its test.
        self._saved: dict[Call, tuple[Given, str]] = {}
        self._lock = threading.Lock()
        # Whose outcomes the rows have, why there are none, and where a test of one would go.
        self.reviewed: Attempt | None = None
        self.note = ""
        self.home: Home | None = None

    @property
    def rows(self) -> list[Row]:
        """An answer from an earlier search, or from another process, brings its row along."""
        given = self._answers.given
        with self._lock:
            for each in given:
                self._rows.setdefault(each.row.call, each.row)
            return list(self._rows.values())

    @property
    def unsaved_rows(self) -> list[Row]:
        """A later search has the others among its tests, and must not ask them again."""
        return [row for row in self.rows if row.call not in self._saved]

    @property
    def open_rows(self) -> list[Row]:
        answered = {*self._saved, *(each.row.call for each in self._answers.given)}
        return [row for row in self.rows if row.call not in answered]

    def show(self, rows: Iterable[Row]) -> None:
        """Each takes the place of the one with its call, or else goes to the end."""
        with self._lock:
            self._rows.update((row.call, row) for row in rows)

    def row_to_answer(self, expression: str) -> Row:
        for row in self.rows:
            if row.expression != expression:
                continue
            if row.call in self._saved:
                raise LsrError("That answer is saved as a test", "change the test", "bad-answer")
            return row
        raise LsrError("That is no example of this search", "ask for its examples again")

    def note_as_saved(self, tests: Mapping[Call, str]) -> None:
        """These are in the test file now, and no longer answers to keep."""
        self.show(self.rows)
        for given in self._answers.given:
            if given.row.call in tests:
                self._saved[given.row.call] = given, tests[given.row.call]
        self._answers.remove(list(tests))

    def listed(self, tests: Mapping[Call, str]) -> tuple[Question, ...]:
        """`tests` has the lines that the unsaved answers add."""
        answered = {
            each.row.call: (each, tests.get(each.row.call, "")) for each in self._answers.given
        }
        answered |= self._saved
        questions = []
        for row in self.rows:
            if row.call not in answered:
                questions.append(Question(row.example))
                continue
            given, test = answered[row.call]
            claim = given.expectation.worded if given.expectation else "does not matter"
            questions.append(
                Question(row.example, given.answer, claim, test, row.call in self._saved)
            )
        return tuple(questions)
