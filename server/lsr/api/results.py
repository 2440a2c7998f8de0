"""The handle on all the results that await the user, for one function or many."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from lsr.api.plan import Plan
from lsr.api.search import Search
from lsr.board.accepting import Accepting, changes_of
from lsr.board.board import Board
from lsr.board.retesting import is_due, retest
from lsr.board.states import FunctionState
from lsr.core.cancel import NEVER, Cancel
from lsr.core.settings import Settings
from lsr.session.control import RunOptions
from lsr.session.session import Session
from lsr.session.target import Target
from lsr.workspace.saving import diff_of, texts_of


class Acceptance:
    """The accepted bodies that pass together, with their answers' tests. Nothing is written yet."""

    def __init__(self, accepting: Accepting) -> None:
        self._accepting = accepting
        self.ids = [entry.subject.key for entry in accepting.entries]
        # Why each of the others was left out.
        self.refusals = [each.message for each in accepting.refusals]
        needed = (entry.subject.key for each in accepting.refusals for entry in each.needs)
        # The ids of other results, together with which those may pass.
        self.needs = list(dict.fromkeys(needed))

    @property
    def is_stale(self) -> bool:
        return self._accepting.is_stale

    def texts(self) -> dict[Path, tuple[str, str]]:
        """Each file that would change, before and after."""
        return texts_of(self._accepting.changes)

    def write(self) -> None:
        """Save them all. Refuses if the workspace has changed, or any file cannot be written."""
        self._accepting.write()

    def note_as_written(self) -> None:
        """For a caller that has put the `texts` in place by itself, as an editor does."""
        self._accepting.note_as_written()


class Results:
    """Each function's result has an `id`. A finished body stays until it is accepted or dropped."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._searches: dict[Session, Search] = {}

    @property
    def keeps_bodies(self) -> bool:
        return self._board.keeps_bodies

    def add(self, search: Search) -> str:
        """Before its first run, so that it starts with what was found earlier. Gives its id."""
        self._searches[search._session] = search
        return self._board.add(search._session).subject.key

    @contextlib.contextmanager
    def following(self, plan: Plan) -> Iterator[list[str]]:
        """Run the plan within this. Afterwards, the list holds the ids of its functions."""
        ids: list[str] = []
        entries = []
        try:
            with self._board.following(plan._work) as entries:
                yield ids
        finally:
            ids += [entry.subject.key for entry in entries]

    def add_written(
        self, targets: Sequence[Target], *, changed: str | None = None, cancel: Cancel = NEVER
    ) -> tuple[list[str], list[str]]:
        """The present bodies, as `Client.check_all` finds them. They have yet to be tested.

        Gives their ids, and a message for each function or file that cannot be tested.
        """
        entries, left_out = self._board.add_written(targets, changed, cancel)
        return [each.subject.key for each in entries], [str(each.error) for each in left_out]

    def restore(self, folder: Path) -> None:
        """Bring back what any client has left unsaved at or below this folder."""
        self._board.restore(folder.resolve())

    def states(self) -> list[FunctionState]:
        """How each stands. It runs nothing, keeps what is new on disk, and any thread may ask."""
        sessions = [entry.session for entry in self._board.entries]
        for session in list(self._searches):
            if session not in sessions:
                self._searches.pop(session, None)
        return self._board.states()

    def search(self, result: str) -> Search:
        """To answer its examples, or to search on."""
        session = self._board.entry(result).opened()
        if session not in self._searches:
            self._searches[session] = Search(session, RunOptions(writes=False))
        return self._searches[session]

    def targets(self) -> dict[str, Target]:
        return {entry.subject.key: entry.target for entry in self._board.entries}

    def configure(self, result: str, settings: Settings) -> None:
        self._board.configure(self._board.entry(result), settings)

    def look(self) -> None:
        """See what has changed on disk."""
        self._board.look()

    def tidy(self) -> None:
        """Remove the results whose bodies the user has put in the files."""
        self._board.tidy()

    def due(self) -> list[str]:
        """The ids of those that have to be tested again."""
        return [entry.subject.key for entry in self._board.entries if is_due(entry)]

    def retest(self, ids: Sequence[str], cancel: Cancel = NEVER) -> Iterator[str]:
        """Test these and find their examples. It yields an id whenever that one has news."""
        entries = [entry for entry in self._board.entries if entry.subject.key in ids]
        return (entry.subject.key for entry in retest(self._board, entries, Cancel(parent=cancel)))

    def texts(self, ids: Sequence[str]) -> dict[Path, tuple[str, str]]:
        """Each file that their bodies and answers would change, whether they pass or not."""
        return texts_of(changes_of(self._board, list(map(self._board.entry, ids))))

    def diff(self, ids: Sequence[str]) -> str:
        return diff_of(changes_of(self._board, list(map(self._board.entry, ids))))

    def accept(self, ids: Sequence[str], cancel: Cancel = NEVER) -> Acceptance:
        """It tests them again, unless they have passed beside exactly each other."""
        entries = list(map(self._board.entry, ids))
        return Acceptance(Accepting(self._board, entries, Cancel(parent=cancel)))

    def drop_if_empty(self, result: str) -> None:
        """If it has no body and no answer."""
        self._board.remove_if_empty(result)

    def drop(self, result: str, *, answers: bool = True) -> None:
        """Forget its body, and with `answers` those too."""
        entry = self._board.entry(result)
        if answers:
            self._board.discard(entry)
        else:
            self._board.remove(entry)
