"""The handle on one function's search."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from lsr.core.cancel import NEVER, Cancel
from lsr.core.review import Answer, Example, Review
from lsr.session import answering, saving, tree_view
from lsr.session.control import RunOptions
from lsr.session.results import Progress, Result, TreeNode
from lsr.session.reviewing import Reviewing, review_on_show
from lsr.session.run import Run
from lsr.session.saving import UnsavedTests
from lsr.session.session import Session
from lsr.session.target import Target
from lsr.workspace.saving import diff_of, patch_of, texts_of


class Search:
    """Iterate over it for a stream of `Progress`, or call `wait`. Nothing runs until then.

    `cancel`, `progress` and `tree` may be called from any thread.
    """

    def __init__(self, session: Session, options: RunOptions) -> None:
        self._session = session
        self._options = options
        self._run = Run(session, options)
        self._reviewing = Reviewing(session)

    @property
    def name(self) -> str:
        """The function's dotted name."""
        return self._session.function.qualname

    @property
    def target(self) -> Target:
        """Assign another to change the settings or the tests. It must name the same file."""
        return self._session.target

    @target.setter
    def target(self, target: Target) -> None:
        self._session.retarget(target)

    def __iter__(self) -> Iterator[Progress]:
        """The rest of the present run. Its last event is "finished", after a cancel too."""
        return iter(self._run)

    def wait(self) -> Result:
        """Run to the end."""
        return self._run.wait()

    def cancel(self) -> None:
        """End the present run, or a review that is under way, soon. Nothing written is lost."""
        self._run.cancel.set()
        self._reviewing.cancel()

    def resume(self, *, another: bool = False) -> "Search":
        """Begin a new run, with a new budget and the present files. Returns this search.

        It ends at once if a body still passes, unless `another` asks for a different one.
        """
        return self._begin(dataclasses.replace(self._options, writes=True, wants_another=another))

    def retest(self) -> "Search":
        """Begin a run that only tests what is written, and needs no model. Returns this search."""
        return self._begin(dataclasses.replace(self._options, writes=False))

    def progress(self, *, disk: bool = True) -> Progress:
        """How things stand now. Without `disk` it is quick, and may miss a file's last change."""
        if disk:
            self._session.tracker.look()
        return self._run.progress()

    @property
    def has_changed(self) -> bool:
        """Whether anything has changed since the last run, as far as `progress` has seen."""
        return self._session.tracker.is_stale

    def disregards(self, path: Path) -> bool:
        """Whether the file kept changing during the last run, as a log does."""
        return self._session.tracker.disregards(path)

    @property
    def bodies(self) -> list[str]:
        """Every whole body written so far, the oldest first."""
        return [candidate.body for candidate in self._session.pool.candidates]

    def tree(self) -> list[TreeNode]:
        """The lines, parents first. Of a large tree, the first 1,500 and the best path."""
        return tree_view.listed(self._session)

    def take(self, node: int) -> None:
        """End the run, and put the program of this line of the tree in place of the best."""
        candidate = tree_view.candidate_at(self._session, node)
        self._end_the_run()
        self._session.take(candidate)

    def review(self) -> Review:
        """Calls that the tests do not settle, with what the passing body gives.

        Those shown before keep their places. New ones follow, until three await an answer.
        """
        return self._reviewing.review()

    @property
    def last_review(self) -> Review:
        """As `review` has left it, with the answers as they are now. It runs nothing."""
        return review_on_show(self._session)

    def seek_rivals(self, cancel: Cancel = NEVER) -> bool:
        """Search on for a few seconds, for other passing bodies. Whether any was found.

        `review` then adds calls on which they disagree.
        """
        return self._reviewing.seek_rivals(cancel)

    def compare(self, call: str) -> Example:
        """The example with this `call`, and with the outcomes of all rivals found so far."""
        return self._reviewing.compare(call)

    def answer(
        self, call: str, answer: Answer, value: str = "", *, outcome: str | None = None
    ) -> None:
        """Answer the example with this `call`, or change its answer. It counts from the next run.

        With "wrong", `value` is one of the example's `others`, an expression, `raises ValueError`,
        or "" for anything but its outcome. With `outcome`, it is refused if that has changed.
        """
        answering.answer(self._session, call, answer, value, outcome)

    def withdraw(self, call: str) -> None:
        """Take the answer to this example back, with its test."""
        answering.withdraw(self._session, call)

    def ask(self, code: str) -> Example:
        """Add a call of your own to the examples. Steps may stand before it, with `;` between."""
        return answering.ask(self._session, code)

    @property
    def answers(self) -> int:
        """How many tests the answers have made that are not saved yet."""
        return len(self._session.answers.expectations)

    def answered_texts(self) -> dict[Path, tuple[str, str]]:
        """Each file that `write_answers` would change, before and after."""
        return texts_of(saving.answered_changes_of(self._session))

    def write_answers(self) -> None:
        """Save only the answers' tests, which may well fail."""
        saving.write_answers(self._session)

    def unsaved_tests(self) -> UnsavedTests:
        """For a caller that saves `texts` or `answered_texts` by itself, and then says so."""
        return UnsavedTests([self._session])

    def forget_answers(self) -> None:
        """Drop all that are not saved."""
        saving.forget_answers(self._session)

    def texts(self) -> dict[Path, tuple[str, str]]:
        """Each file that the best body and the answers would change, before and after."""
        return texts_of(saving.changes_of(self._session))

    def diff(self) -> str:
        """The best body and the answers' tests as a unified diff, or "" if they change nothing."""
        return diff_of(saving.changes_of(self._session))

    def patch(self) -> bytes:
        """The diff in the file's own encoding."""
        return patch_of(saving.changes_of(self._session))

    def write(self) -> None:
        """Save the best body, and the answers' tests. Refuses one that does not pass them all."""
        saving.write(self._session)

    def _begin(self, options: RunOptions) -> "Search":
        self._end_the_run()
        self._run = Run(self._session, options)
        return self

    def _end_the_run(self) -> None:
        self.cancel()
        self._run.end()
