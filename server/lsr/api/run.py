"""One run of a search: its phases, from finding the tests to confirming a pass."""

import contextlib
import math
import threading
import time
from collections.abc import Generator, Iterator
from pathlib import Path

from lsr.api import preparing
from lsr.api.changes import HEARTBEAT_SECONDS, Changes
from lsr.api.clock import Clock
from lsr.api.passes import Passes, warnings_of
from lsr.api.results import Phase, Progress
from lsr.api.state import State
from lsr.api.target import follow
from lsr.core import log
from lsr.core.errors import LsrError, ModelCrashError, Stopped
from lsr.core.protocols import Judge, PromptContext
from lsr.judge.basis import Basis
from lsr.judge.parallel import ParallelJudge
from lsr.model.holder import identity_of
from lsr.model.local.warming import Warming
from lsr.search.base import Strategy
from lsr.search.pool import Candidate
from lsr.search.steps import drive
from lsr.source.lines import reindent

_PREVIEW_SECONDS = 1.5
# After this long without a pass, it is worth asking whether the tests depend on their order.
_RECONSIDER_SECONDS = 3.0
_MOST_RESTARTS = 2
# A pass is tested again if things have changed meanwhile, but not for ever.
_MOST_RETESTS = 3


class Run:
    def __init__(self, state: State, writes: bool, token_budget: float, previews: bool) -> None:
        """Unless it `writes`, it only tests the pool, and needs no model."""
        self.cancel, self.was_cancelled = threading.Event(), False
        self.phase: Phase = "finding tests"
        self._state, self._writes = state, writes
        self._most_tokens = state.tokens + token_budget
        self._target = state.target
        self._previews, self._first_line = previews, ""
        self._clock, self._second_chances = Clock(), 0.0
        self._crashes = 0
        self._changes: Changes | None = None
        self._is_overtaken = False
        self._reconsidered: tuple[Candidate, bool] | None = None
        self._passes = Passes(state, self._should_stop)
        self._looking_until = math.inf

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._target.settings.budget - self._clock.spent)

    def progress(self) -> Progress:
        state = self._state
        best, strategy = state.pool.best, state.strategy
        return Progress(
            self.phase,
            best.attempt if best else None,
            best is not None and (not best.is_current or state.is_stale),
            "" if best else (strategy and strategy.draft) or self._first_line,
            state.pool.judged,
            state.tokens,
            self._clock.seconds,
            0.0 if self.phase in ("finding tests", "loading model") else self.seconds_left,
            warnings_of(state),
        )

    def steps(self) -> Iterator[None]:
        """Yields whenever there is something to show. Ends quietly on a cancel."""
        state = self._state
        state.restless, changes = set(), list[set[Path]]()
        try:
            with contextlib.suppress(Stopped):
                while not self.cancel.is_set():
                    if (yield from self._search_until_changed()):
                        continue
                    state.look()
                    progress = self.progress()
                    has_pass = progress.best and progress.best.verdict.share == 1
                    if self.cancel.is_set() or not (
                        progress.is_stale and (has_pass or self.seconds_left)
                    ):
                        break
                    changes.append({each for p in state.changed for each in state.blamed_for(p)})
                    if len(changes) == _MOST_RETESTS:
                        self._disregard(set.intersection(*changes))
                        break
                    if has_pass:
                        self._clock.renew_budget()
        finally:
            self.phase = "finished"
        state.look()

    def _search_until_changed(self) -> Generator[None, None, bool]:
        """Whether it stopped in order to take up a change."""
        state, is_first = self._state, self._changes is None
        self._target, self._is_overtaken = state.target, False
        basis, self.phase = state.rebase(), "finding tests"
        changes = self._changes = Changes(state, basis)
        try:
            state.function = follow(state.function, state.target, basis.version.unsaved)
            identity = self._writes and identity_of(self._target.settings)
            yield from self._show()
            if is_first and self._preview():
                yield from self._show()
            is_new = self._writes and self._previews and not state.strategy
            warming = state.resources.models.warm_up(self._target.settings) if is_new else None
            context, judge = self._prepare(basis, warming)
        except LsrError as error:
            if is_first or not self._writes or error.code == "function-gone":
                raise
            yield from self._await_mending(error, changes)
            return True
        if self._writes:
            self.phase = "loading model"
            yield from self._show()
            model = state.resources.models.get(self._target.settings, self.cancel.is_set)
            writer = state.writer_for(identity, model, context)
            writer.tokens += warming.tokens if warming else 0
            writer.token_budget = writer.tokens + self._most_tokens - state.tokens
            strategy, spare_cores = state.strategy_for(writer, context, judge), model.spare_cores
        elif state.pool.candidates:
            strategy, spare_cores = state.only_testing(context, judge), 0
        else:
            return False
        self.phase, strategy.is_exhausted = "searching", False
        strategy.writer.should_stop, settings = self._should_stop, self._target.settings
        with (
            preparing.on_spare_cores(
                state.resources, judge, spare_cores, settings, self._should_stop
            ) as strategy.judge,
            self._clock.running(),
        ):
            return (yield from self._search(strategy, changes))

    def _prepare(self, basis: Basis, warming: Warming | None) -> tuple[PromptContext, Judge]:
        state = self._state
        if state.mode == "draft":
            return preparing.without_tests(state.target, basis, state.function)
        parts = state.resources, state.target, basis, state.function
        best = state.pool.best
        if (
            best
            and best.attempt
            and best.is_current
            and not preparing.still_holds(
                state.resources, basis, state.function, best.attempt, self._should_stop
            )
        ):
            state.start_afresh()
        try:
            laid = state.answers.laid_over(state.resources.buffers)
            more = warming, state.mode == "fix", laid.tests if laid else ()
            prepared = preparing.with_tests(*parts, self._should_stop, *more)
            self._passes.note_the_present_body()
            return prepared
        finally:
            if warming:
                warming.stop_reading()

    def _search(self, strategy: Strategy, changes: Changes) -> Generator[None, None, bool]:
        """Whether it stopped in order to take up a change."""
        pool = self._state.pool
        try:
            while True:
                with contextlib.suppress(Stopped):
                    yield from self._write(strategy, changes)
                if isinstance(lanes := strategy.judge, ParallelJudge):
                    for each in [c for c in pool.untested if lanes.has_finished(c.body)]:
                        strategy.test(each)
                best = pool.best
                if self._is_overtaken or self.cancel.is_set() or not best:
                    break
                if self._passes.is_due(best):
                    yield from self._confirm(strategy, best)
                elif best.is_confirmed and best.warnings is None:
                    with self._beside_budget(self.phase):
                        self._passes.vet(best)
                elif self._writes and self._passes.calls_for_more(best):
                    yield from self._look_further(strategy, changes)
                elif not self._reconsider(strategy, is_patient=True):
                    break
        except Stopped:
            pass
        finally:
            if self._writes and self._state.resources.running is self.cancel:
                with contextlib.suppress(LsrError):
                    strategy.writer.model.next_tokens([])  # A server would write on.
        return self._is_overtaken

    def _write(self, strategy: Strategy, changes: Changes) -> Iterator[None]:
        """Until a body passes the chosen tests, or there is no time or nothing left to try."""
        pool, shown = self._state.pool, None
        while not (pool.is_solved or pool.is_blocked or self._should_stop()):
            showing = pool.best and pool.best.attempt, "" if pool.best else strategy.draft
            if (is_due := changes.is_due) and changes.have_settled():
                self._is_overtaken = True
                return
            if showing != shown or is_due:
                shown = showing
                if pool.best and pool.best.passes and not is_due:
                    self._state.look()
                yield from self._show()
            if not self._reconsidered and self._clock.spent > _RECONSIDER_SECONDS:
                self._reconsider(strategy, is_patient=False)
            if not self._step(strategy):
                return

    def _confirm(self, strategy: Strategy, candidate: Candidate) -> Iterator[None]:
        with self._beside_budget("confirming" if self._state.confirms else self.phase):
            if strategy.writer.rollouts and self._writes:
                strategy.writer.model.next_tokens([])  # A server would write on.
            yield from self._show()
            self._passes.confirm(strategy, candidate)

    def _look_further(self, strategy: Strategy, changes: Changes) -> Iterator[None]:
        """For a pass with fewer flaws. The one that there is stays on show meanwhile."""
        pool, tokens, began = self._state.pool, self._state.tokens, self._clock.spent
        with contextlib.suppress(Stopped):
            with self._clock.free():  # Whoever listens may want examples for it first.
                yield from self._show()
            while (best := pool.best) and best.is_confirmed and not self._should_stop():
                most_tokens, seconds = self._passes.allowance(best)
                self._looking_until = began + seconds
                if changes.is_due:
                    self._is_overtaken = changes.have_settled()
                    yield from self._show()
                if most_tokens and (contender := pool.contender):
                    with self._beside_budget(self.phase):
                        if self._passes.screen(strategy, contender):
                            self._passes.vet(contender)
                    if contender.passes and contender.flaws < best.flaws:
                        yield from self._confirm(strategy, contender)
                elif self._state.tokens - tokens >= most_tokens or not self._step(strategy):
                    break
        self._looking_until, self._state.looked_beyond = math.inf, pool.best

    def _reconsider(self, strategy: Strategy, *, is_patient: bool) -> bool:
        """For a best body that fails. Whether the pool has been tested anew."""
        pool, best = strategy.pool, strategy.pool.best
        if (
            pool.is_blocked
            or best is None
            or best.passes
            or not best.is_current
            or (best, is_patient) == self._reconsidered
        ):
            return False
        self._reconsidered = best, is_patient
        with self._beside_budget(self.phase):
            if is_changed := strategy.reconsider(best, is_patient=is_patient):
                strategy.test(pool.untested[0])
        return is_changed

    @contextlib.contextmanager
    def _beside_budget(self, phase: Phase) -> Iterator[None]:
        before, self.phase = self.phase, phase
        try:
            with self._clock.free():
                yield
        finally:
            self.phase = before

    def _step(self, strategy: Strategy) -> bool:
        """Whether there was anything left to do."""
        pool, is_idle = strategy.pool, strategy.is_exhausted or not self._writes
        if pool.untested and is_idle:
            strategy.test(pool.untested[0])
        elif pool.provisional and (is_idle or self._owes_second_chance()):
            began = self._clock.seconds
            strategy.test(pool.provisional[0], patient=True)
            self._second_chances += self._clock.seconds - began
        elif is_idle:
            return False
        else:
            try:
                strategy.step()
            except ModelCrashError as error:
                self._crashes += 1
                if self._crashes > _MOST_RESTARTS:
                    raise
                if self._crashes == 1:
                    self._state.resources.notify(f"{error.cause}; restarting it.")
        return True

    def _owes_second_chance(self) -> bool:
        """A body that missed a short deadline is more often endless than slow, so these wait."""
        first = min(self._target.settings.test_timeout, self._target.settings.budget / 4)
        return self._clock.seconds >= first + 4 * self._second_chances

    def _await_mending(self, error: LsrError, changes: Changes) -> Iterator[None]:
        """An edit in progress has broken the tests. No token is spent until the next one."""
        log.failure(error)
        changes.note_pause_from_now()
        with self._clock.running():
            while not changes.have_settled(in_any_file=True):
                if not self.seconds_left:
                    raise error
                yield from self._show()
                time.sleep(HEARTBEAT_SECONDS)

    def _disregard(self, paths: set[Path]) -> None:
        state = self._state
        state.restless = paths
        if state.restless:
            names = ", ".join(sorted(path.name for path in state.restless)[:3])
            state.resources.notify(f"The verdict disregards what keeps changing: {names}.")

    def _preview(self) -> bool:
        """With the model ready, write a first line before the tests are found."""
        state, models = self._state, self._state.resources.models
        if state.mode != "generate" or state.strategy or not self._writes:
            return False
        if not (self._previews and models.is_warm(self._target.settings)):
            return False
        index = state.resources.index(state.target.root, state.target.path)
        context = preparing.guessed_context(state.target, state.function, index)
        if not (context.tests or ">>>" in context.docstring):
            return False
        writer = state.writer_for(
            identity_of(self._target.settings), models.get(self._target.settings), context
        )
        ends, writer.should_stop = time.monotonic() + _PREVIEW_SECONDS, None
        with contextlib.suppress(ModelCrashError, Stopped):
            line = drive(
                writer.first_line(context), lambda: self.cancel.is_set() or time.monotonic() > ends
            )
            self._first_line = reindent(line)
        return bool(self._first_line)

    def _show(self) -> Iterator[None]:
        yield
        if self.cancel.is_set():  # Another search may have taken the model and the suite over.
            raise Stopped

    def _should_stop(self) -> bool:
        if self._state.is_abandoned():
            self.cancel.set()
        if self.phase == "confirming" and self._changes and self._changes.is_due:
            self._is_overtaken = self._changes.have_settled()
        has_time = self.seconds_left and self._clock.spent <= self._looking_until
        is_late = not (has_time or self._clock.is_free)
        return self.cancel.is_set() or self._is_overtaken or is_late
