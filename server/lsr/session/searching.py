"""A run's second phase: step the strategy until a body passes the chosen tests."""

import contextlib
import math
from collections.abc import Iterator

from lsr.core.errors import ModelCrashError, Stopped
from lsr.judge.parallel import ParallelJudge
from lsr.search.pool import Candidate
from lsr.search.strategy import Strategy
from lsr.session.confirming import Confirming
from lsr.session.control import Control

# After this long without a pass, it is worth asking whether the tests depend on their order.
_RECONSIDER_SECONDS = 3.0
_MOST_RESTARTS = 2
# To spend on a body that uses all its parameters, or on a fix that changes less.
_IMPROVING_TOKENS = 100
_IMPROVING_SECONDS = 3.0


class Searching:
    def __init__(self, control: Control) -> None:
        self._control = control
        self._session = control.session
        self._earlier_tokens = control.session.trees.tokens
        self._crashes = 0
        self._second_chance_seconds = 0.0
        # The body whose failure was last looked into, and whether patiently.
        self._reconsidered: tuple[Candidate, bool] | None = None

    def search(self, strategy: Strategy) -> Iterator[None]:
        """Until a body passes, or it is interrupted, or there is nothing left to try."""
        with contextlib.suppress(Stopped):
            yield from self._until_a_pass(strategy)
        if isinstance(strategy.judge, ParallelJudge):
            for candidate in list(strategy.pool.untested):
                if strategy.judge.has_finished(candidate.body):
                    strategy.test(candidate)

    def _until_a_pass(self, strategy: Strategy) -> Iterator[None]:
        control = self._control
        pool = strategy.pool
        shown: object = None
        while not (pool.is_solved or pool.is_blocked or control.interruption.is_set()):
            to_show = pool.best.attempt if pool.best else strategy.draft
            is_heartbeat = control.edits.is_due
            if is_heartbeat:
                control.edits.look()
            elif to_show != shown and pool.best and pool.best.passes:
                self._session.tracker.look()  # A pass is never shown on files that have changed.
            if control.edits.has_overtaken:
                return
            if is_heartbeat or to_show != shown:
                shown = to_show
                yield from control.show()
            if not self._reconsidered and control.budget.spent > _RECONSIDER_SECONDS:
                self.reconsider(strategy, is_patient=False)
            if not self._step(strategy):
                return

    def may_improve_on(self, best: Candidate) -> bool:
        is_new = best.is_confirmed and best is not self._session.looked_beyond
        return self._control.options.writes and is_new and self._is_flawed(best)

    def improve(self, strategy: Strategy, confirming: Confirming) -> Iterator[None]:
        """Look a little further, for a pass with fewer flaws. The present one stays on show."""
        budget = self._control.budget
        with contextlib.suppress(Stopped), budget.at_most(_IMPROVING_SECONDS):
            with budget.free():  # Whoever listens may want examples for it first.
                yield from self._control.show()
            yield from self._until_flawless(strategy, confirming)
        self._session.looked_beyond = strategy.pool.best

    def _until_flawless(self, strategy: Strategy, confirming: Confirming) -> Iterator[None]:
        control = self._control
        pool = strategy.pool
        most_tokens = self._session.trees.tokens + _IMPROVING_TOKENS
        while (best := pool.best) and best.is_confirmed and self._is_flawed(best):
            control.interruption.raise_if_set()
            if control.edits.is_due:
                control.edits.look()
                yield from control.show()
            if contender := pool.contender:
                yield from confirming.confirm_if_better(strategy, contender, best)
            elif self._session.trees.tokens >= most_tokens or not self._step(strategy):
                return

    def _is_flawed(self, best: Candidate) -> bool:
        """A fix inherits its warnings, so only what it changes counts against it."""
        return bool(best.changed) if self._session.mode == "fix" else best.ignores_a_parameter

    def reconsider(self, strategy: Strategy, *, is_patient: bool) -> bool:
        """Ask whether the best body fails by the way of testing. Whether that way has changed."""
        pool = strategy.pool
        best = pool.best
        if pool.is_blocked or best is None or best.passes or not best.is_current:
            return False
        if self._reconsidered == (best, is_patient):
            return False
        self._reconsidered = best, is_patient
        with self._control.beside_the_budget():
            is_changed = strategy.reconsider(best, is_patient=is_patient)
            if is_changed:
                strategy.test(pool.untested[0])
        return is_changed

    def _step(self, strategy: Strategy) -> bool:
        """Whether there was anything left to do."""
        pool = strategy.pool
        is_idle = strategy.is_exhausted or not self._control.options.writes
        if pool.untested and is_idle:
            strategy.test(pool.untested[0])
        elif pool.provisional and (is_idle or self._owes_a_second_chance()):
            began = self._control.budget.seconds
            strategy.test(pool.provisional[0], patient=True)
            self._second_chance_seconds += self._control.budget.seconds - began
        elif is_idle:
            return False
        else:
            self._note_the_time_left(strategy)
            self._step_past_crashes(strategy)
        return True

    def _note_the_time_left(self, strategy: Strategy) -> None:
        """At the pace of this run so far."""
        budget = self._control.budget
        tokens = self._session.trees.tokens - self._earlier_tokens
        is_known = tokens > 0 and budget.spent > 0
        strategy.writer.tokens_in_time = (
            budget.left * tokens / budget.spent if is_known else math.inf
        )

    def _step_past_crashes(self, strategy: Strategy) -> None:
        try:
            strategy.step()
        except ModelCrashError as error:
            self._crashes += 1
            if self._crashes > _MOST_RESTARTS:
                raise
            if self._crashes == 1:
                self._session.resources.notify(f"{error.cause}; restarting it.")

    def _owes_a_second_chance(self) -> bool:
        """A body that missed a short deadline is more often endless than slow, so these wait."""
        settings = self._control.settings
        first = min(settings.test_timeout, settings.budget / 4)
        return self._control.budget.seconds >= first + 4 * self._second_chance_seconds
