"""Accepting some of the board's bodies. They must pass together, as they would be written."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsr.board.board import Board
from lsr.board.entry import Entry
from lsr.board.retesting import retest
from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError, WaitingError
from lsr.core.ids import FunctionLabel
from lsr.core.verdict import names_of
from lsr.plan.texts import Texts
from lsr.session.saving import UnsavedTests, with_answers
from lsr.session.target import basis_of
from lsr.workspace.saving import Change, write_all
from lsr.workspace.version import Version


def changes_of(
    board: Board, entries: Sequence[Entry], new_stubs_of: Sequence[Entry] = ()
) -> list[Change]:
    """Of the bodies on offer and the answers' tests, whether they pass or not."""
    resources = board.resources
    created = dict.fromkeys(new for entry in (*entries, *new_stubs_of) for new in entry.created)
    bodies = {entry: entry.program for entry in entries if entry.program}
    sessions = [entry.session for entry in entries if entry.session]
    return with_answers(Texts(resources, created).changes(bodies), sessions, resources.buffers)


@dataclass(frozen=True)
class Refusal:
    message: str
    # With these bodies beside it, it might pass.
    needs: list[Entry]


class Accepting:
    """Those that pass are tested again without those that do not, until all that are left do."""

    def __init__(self, board: Board, wanted: Sequence[Entry], cancel: Cancel) -> None:
        self._board = board
        self._wanted = wanted
        self.refusals: list[Refusal] = []
        board.tidy()
        self._versions = self._look()
        self.entries = self._those_that_pass(list(filter(self._may_be_accepted, wanted)), cancel)
        self.changes = changes_of(board, self.entries, new_stubs_of=wanted)
        self._tests = UnsavedTests(entry.session for entry in self.entries if entry.session)

    def _may_be_accepted(self, entry: Entry) -> bool:
        name = entry.subject.name
        if entry.job:
            message = f"The work on {name} is still under way."
        elif not (entry.finished or entry.has_answers):
            message = f"{name} has no new body that passes."
        elif entry.is_a_choice and len([each for each in self._wanted if each.is_a_choice]) > 1:
            message = f"The fix of {name} is one of several for the same test; accept only one."
        elif entry.is_overtaken and len(self._wanted) > 1:
            message = (
                f"You have written another body for {name}; to replace it, accept only this one."
            )
        else:
            return True
        self.refusals.append(Refusal(message, []))
        return False

    def _those_that_pass(self, group: list[Entry], cancel: Cancel) -> list[Entry]:
        while True:
            with self._board.only_beside_each_other(group):
                for _ in retest(self._board, group, cancel, reviews=False):
                    pass
                cancel.raise_if_set()
                failing = [entry for entry in group if not _passes(entry)]
                self.refusals += [self._refusal_of(entry) for entry in failing]
            if not failing:
                return group
            group = [entry for entry in group if entry not in failing]

    def _refusal_of(self, entry: Entry) -> Refusal:
        name = entry.subject.name
        session = entry.session
        error = entry.error or (session.last_run.error if session else None)
        offer = session.offer if session else None
        labels = offer.verdict.waits_for if offer else ()
        if isinstance(error, WaitingError):
            labels = error.labels
        awaited = {
            (entry.target.root / each.file, each.name) for each in map(FunctionLabel, labels)
        }
        others = (
            each for each in self._board.entries if each.finished and each not in self._wanted
        )
        needs = [each for each in others if (each.subject.path, each.subject.name) in awaited]
        if needs:
            together = names_of(each.subject.name for each in needs)
            return Refusal(f"{name} passes only together with {together}.", needs)
        if error or session is None or offer is None:
            return Refusal(str(error or f"{name} has no body yet."), [])
        if session.is_stale(offer):
            return Refusal(f"The files kept changing while {name} was tested.", [])
        return Refusal(f"{name} {offer.verdict.summary()}.{offer.verdict.qualifications()}", [])

    @property
    def is_stale(self) -> bool:
        sessions = [entry.session for entry in self.entries if entry.session]
        return any(
            not any(session.tracker.disregards(path) for session in sessions)
            for before, now in zip(self._versions, self._look(), strict=True)
            for path in now.changes_from(before)
        )

    def write(self) -> None:
        if self.is_stale:
            raise LsrError(
                "The workspace changed meanwhile, so no file was written", "accept again"
            )
        write_all(self.changes)
        self.note_as_written()

    def note_as_written(self) -> None:
        self._tests.note_as_saved()
        for entry in self.entries:
            entry.finished = None
            if not entry.has_answers:
                self._board.remove(entry)

    def _look(self) -> list[Version]:
        targets = {entry.target.root: entry.target for entry in self._wanted}.values()
        return [basis_of(target, self._board.resources.buffers).version for target in targets]


def _passes(entry: Entry) -> bool:
    return entry.session is not None and entry.session.verified_offer() is not None
