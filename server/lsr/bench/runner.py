"""Runs the product's own `generate` on a task, then scores its answer on the hidden tests."""

import contextlib
import functools
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lsr.api import Attempt, LsrError, Program, Progress, Search, Settings, Target
from lsr.api.measuring import MeasuringClient
from lsr.bench.exercism import FolderTask
from lsr.bench.origin import machine, revision
from lsr.bench.projects import Exercise
from lsr.bench.results import Improvement, RunRecord, Stage
from lsr.bench.tasks import Part, Task
from lsr.bench.user import stages_of
from lsr.bench.variants import Variant

AnyTask = Task | FolderTask | Exercise
_HIDDEN_SECONDS = 10.0


class _Trace:
    """What a search has done so far, as a record tells it."""

    def __init__(self, show: Callable[[Progress], None]) -> None:
        self._show = show
        self.last: Progress | None = None
        # A body counts only once it has failed, or the whole suite has confirmed it.
        self.best: Attempt | None = None
        self.improvements: list[Improvement] = []
        self.examples_after: float | None = None
        self._improved_at = 0.0

    def follow(self, search: Search, *, times_examples: bool) -> Progress:
        """Runs it, and gives its last event."""
        for progress in search:
            self._note(progress)
            self._show(progress)
            is_settled = progress.verified and progress.phase != "confirming"
            if times_examples and is_settled and self.examples_after is None:
                search.review()
                self.examples_after = round(time.monotonic() - self._improved_at, 3)
        assert self.last, "Every run has a last event."
        return self.last

    def _note(self, progress: Progress) -> None:
        self.last = progress
        best = progress.best
        if best is None or best is self.best or best.verdict.unconfirmed:
            return
        self.best = best
        self._improved_at = time.monotonic()
        seconds = round(progress.seconds, 3)
        self.improvements.append(Improvement(seconds, progress.tokens, best.verdict.share))


class Bench:
    def __init__(
        self,
        settings: Settings,
        notify: Callable[[str], None],
        record: Path | None,
        answers: int = 0,
    ) -> None:
        self.client = MeasuringClient(notify, record)
        self._settings = settings
        self._answers = answers
        # Those of one task, whose tests stay found and warm from one run to the next.
        self._task: Task | FolderTask | None = None
        self._targets: dict[Part, Target] = {}
        self._folders = contextlib.ExitStack()
        self._passes_hidden = functools.lru_cache(maxsize=64)(self._score)

    def planned(self, task: AnyTask, variant: Variant, seed: int) -> RunRecord:
        """The record of a run, without its outcome."""
        return RunRecord(
            task=task.id,
            strategy=variant.label,
            seed=seed,
            model=_model_name(self._settings),
            budget=self._settings.budget,
            token_budget=self._settings.tokens,
            revision=revision(),
            machine=machine(),
            answers=self._answers,
        )

    def run(
        self, task: AnyTask, variant: Variant, seed: int, show: Callable[[Progress], None]
    ) -> RunRecord:
        planned = self.planned(task, variant, seed)
        search = self._search(task, variant, seed)
        trace = _Trace(show)
        try:
            end = trace.follow(search, times_examples=self._answers > 0)
        except LsrError as error:
            was_finding_tests = trace.last is not None and trace.last.phase == "finding tests"
            if not was_finding_tests or error.code == "interpreter":
                raise  # Not the task's fault: stop, so that a rerun resumes here.
            return replace(planned, error=str(error))
        # A project or an exercise has no hidden tests: its whole suite has confirmed the pass.
        is_right = end.verified
        if trace.best and isinstance(task, Task):
            is_right = self._passes_hidden(task, trace.best.program)
        return replace(
            planned,
            public=end.verified,
            hidden=is_right,
            seconds=round(end.seconds, 3),
            tokens=end.tokens,
            candidates=end.candidates,
            improvements=tuple(trace.improvements),
            body=trace.best.program.body if trace.best else "",
            stages=self._answer_examples(search, task),
            examples_after=trace.examples_after,
        )

    def close(self) -> None:
        self.client.close()
        self._folders.close()

    def _search(self, task: AnyTask, variant: Variant, seed: int) -> Search:
        if isinstance(task, Exercise):
            target = task.target
            self.client.set_buffers({target.path: task.text})
        else:
            target = self._target(task, "public")
            self.client.set_buffers({})
        settings = replace(target.settings, strategy=variant.strategy)
        target = replace(target, settings=settings)
        return self.client.cold_search(target, variant.parameters, seed, task.mode)

    def _answer_examples(self, search: Search, task: AnyTask) -> tuple[Stage, ...]:
        if not (self._answers and isinstance(task, Task)):
            return ()
        reference = functools.partial(self.client.outcome_of, self._target(task, "reference"))
        is_right = functools.partial(self._passes_hidden, task)
        return stages_of(search, self._answers, reference, is_right)

    def _score(self, task: Task, program: Program) -> bool:
        return self.client.passes(self._target(task, "hidden"), program)

    def _target(self, task: Task | FolderTask, part: Part) -> Target:
        if task != self._task:
            self._task = task
            self._targets.clear()
            self._folders.close()
        if part not in self._targets:
            self._targets[part] = self._lay_out(task, part)
        return self._targets[part]

    def _lay_out(self, task: Task | FolderTask, part: Part) -> Target:
        folder = self._folders.enter_context(tempfile.TemporaryDirectory(prefix="lsr-task-"))
        root = Path(folder).resolve()
        settings = self._settings
        if isinstance(task, FolderTask):
            return Target(task.lay_out(root), task.name, root, settings)
        if part == "hidden":
            settings = replace(settings, test_timeout=_HIDDEN_SECONDS)
        return Target(task.lay_out(root, part), task.name, root, settings, ("test_solution.py",))


def _model_name(settings: Settings) -> str:
    return f"remote:{settings.remote_model}" if settings.remote_url else Path(settings.model).name
