"""The handle on one function's search."""

import dataclasses
import math
import os
from collections.abc import Generator, Iterator
from pathlib import Path

from lsr.api import tree
from lsr.api.results import Progress, Result, Status, TreeNode, summary
from lsr.api.run import Run
from lsr.api.state import State
from lsr.api.target import Target
from lsr.core import log
from lsr.core.errors import LsrError
from lsr.core.verdict import Attempt
from lsr.source.diff import unified_diff
from lsr.source.edit import edits_for
from lsr.source.text import apply_edits
from lsr.workspace.saving import Change, patch_of, write_all


class Search:
    """Iterate over it for a stream of `Progress`, or call `wait`. Nothing runs until then.

    `cancel`, `progress` and `tree` may be called from any thread.
    """

    def __init__(self, state: State, token_budget: float = math.inf, previews: bool = True) -> None:
        self._state, self._token_budget, self._previews = state, token_budget, previews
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

    def diff(self) -> str:
        """The best body as a unified diff, or "" if it changes nothing."""
        name = Path(os.path.relpath(self.target.path)).as_posix()
        texts = [(each.before, apply_edits(each.before, each.edits)) for each in self._changes()]
        return unified_diff({name: texts[0]}) if texts else ""

    def patch(self) -> bytes:
        """The diff in the file's own encoding."""
        return patch_of(self._changes())

    def disregards(self, path: Path) -> bool:
        """Whether the file kept changing during the last run, as a log does."""
        return not self._state.restless.isdisjoint(self._state.blamed_for(path))

    def _changes(self) -> list[Change]:
        best, function = self.progress(disk=False).best, self._state.function
        if best is None or best.program.body == function.body:
            return []
        edits = edits_for(function, best.program)
        return [Change(self.target.path, function.module.original, edits)]

    def write(self) -> None:
        """Save the best body in its file. Refuses one that does not pass the present tests."""
        progress = self.progress()
        best: Attempt | None = progress.best
        if best and progress.is_stale:
            raise LsrError(
                f"The workspace changed during the search, so {self.target.path} was left alone",
                "run again or apply the diff by hand",
            )
        if not (best and progress.verified):
            raise LsrError(f"No body of {self.name} passes its tests", "keep searching")
        write_all(self._changes())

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
