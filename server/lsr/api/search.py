"""The handle on one function's search."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Generator, Iterator
from pathlib import Path

from lsr.api import tree
from lsr.api.results import Progress, Result, Status, TreeNode, summary
from lsr.api.reviewing import refuse_an_unsteady_outcome, review_of, rivals_in, seek_rivals
from lsr.api.run import Run
from lsr.api.state import State
from lsr.api.target import Target
from lsr.core import log
from lsr.core.errors import LsrError, Stopped
from lsr.core.protocols import ShouldStop
from lsr.core.review import Answer, Example, Review
from lsr.core.verdict import Attempt
from lsr.judge.examples import Row, compared
from lsr.judge.trials import trials_of
from lsr.source.diff import edits_between, unified_diff
from lsr.source.edit import edits_for
from lsr.source.text import apply_edits
from lsr.workspace.saving import Change, patch_of, write_all


class Search:
    """Iterate over it for a stream of `Progress`, or call `wait`. Nothing runs until then.

    `cancel`, `progress` and `tree` may be called from any thread.
    """

    def __init__(self, state: State, token_budget: float = math.inf, previews: bool = True) -> None:
        self._state, self._token_budget, self._previews = state, token_budget, previews
        self._rows: dict[str, Row] = {}
        self._arm(writes=True, another=False)

    @property
    def name(self) -> str:
        """The function's dotted name."""
        return self._state.function.qualname

    @property
    def target(self) -> Target:
        """Assign another to change the settings or the tests. It must name the same file."""
        return self._state.target

    @target.setter
    def target(self, target: Target) -> None:
        if (target.path, target.root) != (self.target.path, self.target.root):
            raise LsrError("A search belongs to one function", "start another search")
        self._state.target = target

    def __iter__(self) -> Iterator[Progress]:
        """The rest of the present run. Its last event is "finished", after a cancel too."""
        events, turn = self._events, self._state.resources.turn
        while True:
            with turn:
                progress = next(events, None)
            if progress is None:
                return
            yield progress

    def wait(self) -> Result:
        """Run to the end."""
        run = self._run
        for _ in self:
            pass
        if self._error:
            raise self._error
        progress = self.progress()
        status: Status = "passed" if progress.verified else "failed"
        is_repeat = progress.verified and not self._state.pool.is_solved
        message = summary(self.name, progress, is_repeat, min(self._state.changed, default=None))
        best, present = progress.best, self._state.function.body
        if best and best.program.body == present and best.verdict.failures:
            message = f"Nothing better than the present body was found. {message}"
        if best and best.verdict.unconfirmed and not progress.is_stale:
            status = "unconfirmed"
        if run.was_cancelled:
            status = "cancelled"
            message = message if progress.best else f"The search for {self.name} was cancelled."
        elif self._state.mode == "draft":
            status, message = "unverified", f"This draft of {self.name} has not been tested."
        elif progress.is_stale and progress.best and progress.best.verdict.share == 1:
            status = "stale"
        return Result(status, message, progress, is_repeat)

    def cancel(self) -> None:
        """End the present run soon. Nothing that it has written is lost."""
        self._run.cancel.set()

    def resume(self, *, another: bool = False) -> "Search":
        """Begin a new run, with a new budget and the present files. Returns this search.

        It ends at once if a body still passes, unless `another` asks for a different one.
        """
        return self._arm(writes=True, another=another)

    def retest(self) -> "Search":
        """Begin a run that only tests what is written, and needs no model. Returns this search."""
        return self._arm(writes=False, another=False)

    def progress(self, *, disk: bool = True) -> Progress:
        """How things stand now. Without `disk` it is quick, and may miss a file's last change."""
        if disk:
            self._state.look()
        return self._run.progress()

    @property
    def has_changed(self) -> bool:
        """Whether anything has changed since the last run, as far as `progress` has seen."""
        return self._state.is_stale

    @property
    def bodies(self) -> list[str]:
        """Every whole body written so far, the oldest first."""
        return [candidate.body for candidate in self._state.pool.candidates]

    def tree(self) -> list[TreeNode]:
        """The lines, parents first. Of a large tree, the first 1,500 and the best path."""
        return tree.listed(self._state)

    def take(self, node: int) -> None:
        """End the run, and put the program of this line of the tree in place of the best."""
        candidate = tree.candidate_at(self._state, node)
        self._end_run()
        self._state.pool.choose(candidate)

    def review(self) -> Review:
        """Up to three calls that the tests do not settle, with what the passing body gives."""
        state = self._state
        with state.resources.turn, contextlib.suppress(Stopped):
            if not (progress := self.progress()).verified:
                return Review(note="Only a body that passes its tests gets examples.")
            parts = progress.program, rivals_in(state), state.answers.waved
            suite = state.suite(self._run.cancel.is_set)
            review, rows = review_of(suite, *parts, is_fix=state.mode == "fix")
            self._rows |= {row.example.call: row for row in rows}
            return review
        return Review(note="Cancelled.")

    def seek_rivals(self, should_stop: ShouldStop = lambda: False) -> bool:
        """Search on for a few seconds, for other passing bodies. Whether any was found.

        `review` then prefers the calls on which they disagree.
        """
        state, cancel = self._state, self._run.cancel
        with state.resources.turn:
            if state.resources.is_searching or not self.progress().verified:
                return False
            known, state.resources.running = len(rivals_in(state)), cancel
            try:
                seek_rivals(state, lambda: cancel.is_set() or should_stop())
            finally:
                if state.resources.running is cancel:
                    state.resources.running = None
            return len(rivals_in(state)) > known

    def compare(self, call: str) -> Example:
        """The example with this `call`, and with the outcomes of all rivals found so far."""
        state, row = self._state, self._row(call)
        with state.resources.turn:
            if self.progress().verified and (rivals := rivals_in(state)):
                with trials_of(state.suite(lambda: False), rivals[0]) as trials:
                    row = self._rows[call] = compared(row, trials, rivals)
        return row.example

    def answer(self, call: str, answer: Answer, value: str = "") -> None:
        """Answer the example with this `call`. "right" and "wrong" add a test, for the next run.

        With "wrong", `value` is one of the example's `others`, an expression, `raises ValueError`,
        or "" for anything but its outcome.
        """
        state, row = self._state, self._row(call)
        if answer not in ("right", "wrong", "skip"):
            raise LsrError(f"There is no answer {answer!r}", "choose right, wrong or skip")
        with state.resources.turn:
            suite, notify = state.suite(lambda: False), state.resources.notify
            if answer == "right":
                refuse_an_unsteady_outcome(row, suite, self.progress().program, notify)
            state.answers.add(row, answer, value, suite, notify)

    def _row(self, call: str) -> Row:
        if call not in self._rows:
            raise LsrError("That is no example of this search", "ask for its examples again")
        return self._rows[call]

    @property
    def answers(self) -> int:
        """How many tests the answers have made that are not saved yet."""
        return len(self._state.answers.expectations)

    def texts(self, with_body: bool = True) -> dict[Path, tuple[str, str]]:
        """Each file that the best body and the answers would change, before and after."""
        return {
            c.path: (c.before, apply_edits(c.before, c.edits)) for c in self._changes(with_body)
        }

    def forget_answers(self) -> None:
        """They are saved, or not wanted."""
        self._state.answers.expectations = ()

    def diff(self) -> str:
        """The best body and the answers' tests as a unified diff, or "" if they change nothing."""
        named = (
            (Path(os.path.relpath(path)).as_posix(), pair) for path, pair in self.texts().items()
        )
        return unified_diff(dict(named))

    def patch(self) -> bytes:
        """The diff in the file's own encoding."""
        return patch_of(self._changes())

    def disregards(self, path: Path) -> bool:
        """Whether the file kept changing during the last run, as a log does."""
        return not self._state.restless.isdisjoint(self._state.blamed_for(path))

    def _changes(self, with_body: bool = True) -> list[Change]:
        best, function = self.progress(disk=False).best, self._state.function
        laid = self._state.answers.laid_over(self._state.resources.buffers)
        if self.answers and not laid:
            raise LsrError("The file for your answers' tests cannot be read now", "mend it first")
        path, texts = self.target.path, {laid.path: (laid.before, laid.after)} if laid else {}
        if with_body and best and best.program.body != function.body:
            edits, before = edits_for(function, best.program), function.module.original
            if not texts:
                return [Change(path, before, edits)]
            texts[path] = texts.get(path, [before])[0], apply_edits(before, edits)
        return [Change(p, pair[0], edits_between(*pair)) for p, pair in texts.items()]

    def write_answers(self) -> None:
        """Save only the answers' tests, which may well fail."""
        write_all(self._changes(with_body=False))
        self.forget_answers()

    def write(self) -> None:
        """Save the best body, and the answers' tests. Refuses one that does not pass them all."""
        progress = self.progress()
        best: Attempt | None = progress.best
        if best and progress.is_stale:
            raise LsrError(
                f"The workspace changed during the search, so {self.target.path} was left alone",
                "run again or apply the diff by hand",
            )
        if best and best.verdict.unconfirmed:
            why = best.verdict.qualifications()
            raise LsrError(f"{self.name} is not confirmed, so it was not written.{why}")
        if not (best and progress.verified):
            raise LsrError(f"No body of {self.name} passes its tests", "keep searching")
        write_all(self._changes())
        self.forget_answers()

    def _arm(self, writes: bool, another: bool) -> "Search":
        if hasattr(self, "_run"):
            self._end_run()
        if writes:
            self._state.pool.seek(another)
        self._error: BaseException | None = None
        self._run = Run(self._state, writes, self._token_budget, self._previews)
        self._events = self._events_of(self._run)
        return self

    def _end_run(self) -> None:
        self.cancel()
        with self._state.resources.turn:
            self._events.close()
        self._run.phase = "finished"

    def _events_of(self, run: Run) -> Generator[Progress, None, None]:
        resources, settings = self._state.resources, self.target.settings
        if resources.running and not run.cancel.is_set():
            resources.running.set()  # A client has one model, and so one run at a time.
        resources.running = resources.running if run.cancel.is_set() else run.cancel
        facts = dataclasses.asdict(settings)
        shown = {name: facts[name] for name in ("strategy", "budget", "batch", "backend", "fork")}
        log.event(
            "run", self.name, mode=self._state.mode, remote=bool(settings.remote_url), **shown
        )
        try:
            for _ in run.steps():
                yield run.progress()
        except Exception as error:
            self._error = error
            raise
        finally:
            run.was_cancelled = run.cancel.is_set()
            if resources.running is run.cancel:
                resources.running = None
        end = run.progress()
        counts = {name: getattr(end, name) for name in ("verified", "candidates", "tokens")}
        log.event("run ended", end.program.body, seconds=round(end.seconds, 2), **counts)
        yield end
