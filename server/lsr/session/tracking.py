"""The basis on which a session's verdicts stand, and how the workspace has moved away from it."""

import dataclasses
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from lsr.core.ids import is_within
from lsr.judge.basis import Basis
from lsr.review.answers.answers import Answers
from lsr.review.answers.expectation import Expectation
from lsr.session.target import Target, basis_of
from lsr.workspace.version import unsaved

Buffers = Mapping[Path, str]


class BasisTracker:
    def __init__(self, target: Target, buffers: Callable[[], Buffers], answers: Answers) -> None:
        self.target = target
        self.buffers = buffers
        self.basis: Basis | None = None
        # The files that differed from the basis at the last `look`.
        self.changed: set[Path] = set()
        # Files that never stop changing, such as a log. They count again in the next run.
        self.restless: set[Path] = set()
        self.answers_of_the_basis: tuple[Expectation, ...] = ()
        self.tests_of_the_answers: tuple[str, ...] = ()
        self._answers = answers
        self._looking = threading.Lock()

    @property
    def is_stale(self) -> bool:
        """By the buffers and settings as they are, and the disk as it was at the last `look`."""
        basis = self.basis
        if basis is None:
            return False
        target, buffers = self._with_answers()
        asked = target.tests, target.exclude, target.settings.for_tests()
        return (
            bool(self.changed)
            or (basis.tests, basis.exclude, basis.settings) != asked
            or basis.version.unsaved != unsaved(buffers)
        )

    def look(self) -> Basis:
        """See how the disk differs from the basis. Gives the present state of things."""
        with self._looking:
            now = basis_of(*self._with_answers())
            if self.basis:
                before = self.basis.version
                on_disk = dataclasses.replace(now.version, unsaved=before.unsaved)
                changes = on_disk.changes_from(before)
                self.changed = {path for path in changes if not self.disregards(path)}
        return now

    def rebase(self) -> Basis:
        """Take the present state of things as the basis. If it is the same, so is the object."""
        with self._looking:
            self.answers_of_the_basis = self._answers.expectations
            laid = self._answers.laid_over(self.buffers())
            self.tests_of_the_answers = laid.tests if laid else ()
            now = basis_of(*self._with_answers())
            if self.basis is None or now != self.basis:
                self.basis = now
            self.changed = set()
            return self.basis

    def disregards(self, path: Path) -> bool:
        return not self.restless.isdisjoint(self.blamed_for(path))

    def blamed_for(self, changed: Path) -> set[Path]:
        """What may be restless: never code, but also the folder of a file that came or went."""
        if changed.suffix == ".py":
            return set()
        is_kept = self.basis and changed in self.basis.version.stamps and changed.exists()
        return {changed} if is_kept else {changed, changed.parent}

    def _with_answers(self) -> tuple[Target, Buffers]:
        """The user's answers count as tests in an unsaved buffer."""
        target = self.target
        buffers = self.buffers()
        laid = self._answers.laid_over(buffers)
        if not laid:
            return target, buffers
        if target.tests:
            more = [test for test in laid.tests if not is_within(test, target.tests)]
            target = dataclasses.replace(target, tests=(*target.tests, *dict.fromkeys(more)))
        return target, {**buffers, laid.path: laid.after}
