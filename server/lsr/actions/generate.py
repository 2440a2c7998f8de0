"""Search for a function's body, as a stream of events."""

import contextlib
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from lsr.actions.briefing import brief, tests_to_show
from lsr.actions.engines import Engines
from lsr.actions.job import Job
from lsr.actions.lab import Lab, Prepared
from lsr.actions.suggest import first_line
from lsr.core.errors import EngineCrashError, LsrError, NoTestsError, Stopped
from lsr.core.protocols import Brief, Judge, Sampling, Writer
from lsr.core.verdict import Attempt, Program
from lsr.search import strategies
from lsr.search.base import Parameters, Search
from lsr.testing.excerpts import are_independent
from lsr.testing.index import Index
from lsr.testing.judge import DraftJudge, TestJudge
from lsr.testing.worker import ShouldStop
from lsr.testing.workspace import Workspace

Phase = Literal["finding tests", "loading model", "searching", "finished"]
# "fix" starts from the present body; "draft" writes one body and runs no tests.
Mode = Literal["generate", "fix", "draft"]
_HEARTBEAT_SECONDS = 0.25
_MOST_RESTARTS = 2
_PREVIEW_SECONDS = 1.5


@dataclass(frozen=True)
class Progress:
    phase: Phase
    best: Attempt | None = None
    # The first lines, shown until there is a judged program.
    draft: str = ""
    candidates: int = 0
    tokens: int = 0
    seconds: float = 0.0
    seconds_left: float = 0.0

    @property
    def program(self) -> Program:
        return self.best.program if self.best else Program(self.draft)


@dataclass
class Generation:
    """One function's search. Running it again goes on in the same tree."""

    lab: Lab
    engines: Engines
    mode: Mode = "generate"
    sampling: Sampling = field(default_factory=Sampling)
    parameters: Parameters = field(default_factory=Parameters)
    search: Search | None = None
    prepared: Prepared | None = None
    # With it, a first line is written before the tests are found, if the model is ready.
    reading: Workspace | None = None
    token_budget: int = 0
    _scored_with: Prepared | None = None
    _first_line: str = ""
    _early: tuple[Brief, Writer] | None = None

    def run(self, job: Job, cancelled: ShouldStop = lambda: False) -> Iterator[Progress]:
        """Ends with a "finished" event that holds the best program seen, on a cancel too."""
        self.engines.require_model(job.settings)
        began: float | None = None

        def seconds() -> float:
            return 0.0 if began is None else time.monotonic() - began

        def should_stop() -> bool:
            return cancelled() or seconds() >= job.settings.budget

        try:
            yield Progress("finding tests")
            if self._preview(job, should_stop):
                yield Progress("finding tests", draft=self._first_line)
            briefing, judge = self._find_tests(job, should_stop)
            yield Progress("loading model", draft=self._first_line)
            self.engines.get(job.settings)
            began = time.monotonic()
            shown, shown_at = None, 0.0
            for _ in self._steps(job, briefing, judge, should_stop):
                progress = self._progress("searching", job, seconds())
                is_due = seconds() - shown_at > _HEARTBEAT_SECONDS
                if (progress.best, progress.draft) != shown or is_due:
                    shown, shown_at = (progress.best, progress.draft), seconds()
                    yield progress
        except Stopped:
            pass
        finally:
            finished = self._progress("finished", job, seconds())
            if self.search:
                with contextlib.suppress(EngineCrashError):
                    self.search.pause()
        yield finished

    def _preview(self, job: Job, should_stop: ShouldStop) -> bool:
        if not (self.reading and self.mode == "generate" and self.search is None):
            return False
        if not self.engines.is_warm(job.settings):
            return False
        function, index = job.function(), Index(self.reading)
        tests = tests_to_show(job, function, index, None)
        if not (tests or ">>>" in function.docstring):
            return False
        briefing = brief(job, function, index, tests)
        writer = self.engines.get(job.settings).writer(briefing, self.sampling)
        self._early = briefing, writer
        ends = time.monotonic() + _PREVIEW_SECONDS
        self._first_line = first_line(writer, lambda: should_stop() or time.monotonic() > ends)
        return bool(self._first_line)

    def _find_tests(self, job: Job, should_stop: ShouldStop) -> tuple[Brief, Judge]:
        if self.mode == "draft":
            function, index = job.function(), Index(Workspace(job.root, job.buffers))
            return brief(job, function, index, []), DraftJudge(function)
        self.prepared = self.lab.prepare(job, should_stop)
        index, suite = self.prepared.index, self.prepared.suite
        selection, function = suite.selection, suite.function
        if selection.obstacles:
            raise LsrError(selection.obstacles[0])
        if selection.cases and all(case["outcome"] == "skipped" for case in selection.cases):
            raise NoTestsError(
                f"Every test of {function.qualname} is skipped or expected to fail; enable one."
            )
        suite.warm_up()
        tests = tests_to_show(job, function, index, selection)
        judge = TestJudge(suite, tests, are_independent(index, selection, job.path, function))
        return brief(job, function, index, tests), judge

    def _steps(
        self, job: Job, briefing: Brief, judge: Judge, should_stop: ShouldStop
    ) -> Iterator[None]:
        if self.search is None:
            self.search = self._begin(job, briefing, judge)
        elif self.prepared is not self._scored_with:
            yield from self.search.rescore(judge)
        self._scored_with = self.prepared
        self.search.exhausted = False
        crashes = 0
        while not (self.search.solved or self.search.exhausted or should_stop()):
            if 0 < self.token_budget <= self.search.writer.tokens:
                break
            try:
                self.search.step()
            except EngineCrashError as error:
                if (crashes := crashes + 1) > _MOST_RESTARTS:
                    raise
                if crashes == 1:
                    self.engines.notify(f"{str(error).partition(';')[0]}; restarting it.")
                self.search.pause()
            yield

    def _begin(self, job: Job, briefing: Brief, judge: Judge) -> Search:
        engine = self.engines.get(job.settings)
        name = "greedy" if self.mode == "draft" else job.settings.strategy
        if name in strategies.NEED_PROBABILITIES and not engine.gives_probabilities:
            raise LsrError(
                f"{name} needs token probabilities, which a remote engine does not give; use lsr."
            )
        writer, rng = engine.writer(briefing, self.sampling), random.Random(self.sampling.seed)
        if self._early and self._early[0] == briefing:
            writer = self._early[1]
        if self.mode == "fix" and not (function := job.function()).is_stub:
            return strategies.repair(function.body, writer, judge, self.parameters, rng)
        return strategies.create(name, writer, judge, self.parameters, rng)

    def _progress(self, phase: Phase, job: Job, seconds: float) -> Progress:
        search = self.search
        if search is None:
            return Progress(phase)
        draft = "" if search.best else search.draft or self._first_line
        left = max(0.0, job.settings.budget - seconds)
        return Progress(
            phase, search.best, draft, search.candidates, search.writer.tokens, seconds, left
        )


def outcome_message(name: str, progress: Progress) -> str:
    if progress.best is None:
        return (
            f"No whole body for {name} was written in {progress.seconds:.0f} s; raise the budget."
        )
    tried = f"{progress.candidates} candidate{'' if progress.candidates == 1 else 's'}"
    if progress.best.verdict.is_pass:
        return f"{name} {progress.best.verdict.summary()} ({tried}, {progress.seconds:.1f} s)."
    message = f"The best of {tried} for {name} {progress.best.verdict.summary()}"
    reason = progress.best.verdict.confinement
    return f"{message}: {reason}" if reason else f"{message}."
