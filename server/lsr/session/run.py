"""One run of a session, with one budget: prepare, search, confirm, offer."""

import contextlib
import dataclasses
from collections.abc import Generator, Iterator
from pathlib import Path

from lsr.core import log
from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.search.strategy import Strategy
from lsr.session.confirming import Confirming
from lsr.session.control import Control, RunOptions
from lsr.session.events import Events
from lsr.session.judges import on_spare_cores
from lsr.session.outcome import result_of
from lsr.session.preparing import Preparing
from lsr.session.results import Progress, Result
from lsr.session.searching import Searching
from lsr.session.session import RunState, Session

# A pass is tested again if things have changed meanwhile, but not for ever.
_MOST_RETESTS = 3
# In seconds. Any server may take so long over a prompt.
_USUAL_SILENCE = 1.0


class Run:
    """Nothing happens until somebody iterates over it, or waits for it."""

    def __init__(self, session: Session, options: RunOptions, within: Cancel | None = None) -> None:
        """`within` is the token of a larger work, which has claimed the model for its runs."""
        self.cancel = Cancel(parent=within)
        self._stands_alone = within is None
        self._session = session
        self._control = Control(session, options, self.cancel)
        self._preparing = Preparing(self._control)
        self._searching = Searching(self._control)
        self._confirming = Confirming(self._control)
        self._events = Events(self._all_events(), session.resources)
        self._was_cancelled = False
        # For each time that the files moved away from a result: what may be to blame.
        self._blamed: list[set[Path]] = []
        if options.writes:
            session.pool.seek(another=options.wants_another)
            session.offer_the_best()

    def _work(self) -> Generator[None, None, None]:
        """Each round is on one basis. It yields whenever there is something to show."""
        while not self.cancel.is_set():
            strategy = yield from self._preparing.prepare()
            if strategy:
                with self._equipped(strategy):
                    yield from self._search_and_confirm(strategy)
            self._session.offer_the_best()
            if not (self._control.edits.has_overtaken or self._needs_a_retest()):
                return

    def _search_and_confirm(self, strategy: Strategy) -> Iterator[None]:
        """Until a body is confirmed and vetted, or nothing more can be done."""
        while True:
            yield from self._searching.search(strategy)
            best = strategy.pool.best
            if best is None or self.cancel.is_set() or self._control.edits.has_overtaken:
                return
            if self._confirming.is_due(best):
                yield from self._confirming.confirm(strategy, best)
            elif best.is_confirmed and best.warnings is None:
                self._confirming.vet(best)
            elif self._searching.may_improve_on(best):
                yield from self._searching.improve(strategy, self._confirming)
            elif not self._searching.reconsider(strategy, is_patient=True):
                return

    @contextlib.contextmanager
    def _equipped(self, strategy: Strategy) -> Iterator[None]:
        """With the budget running, and tests on spare cores. An interruption ends it quietly."""
        control = self._control
        resources = self._session.resources
        writes = control.options.writes
        cores = strategy.writer.model.spare_cores if writes else 0
        control.phase = "searching"
        strategy.is_exhausted = False
        strategy.writer.cancel = control.interruption
        with on_spare_cores(control, strategy.judge, cores) as judge, control.budget.running():
            strategy.judge = judge
            try:
                with resources.models.naming_the_server(), contextlib.suppress(Stopped):
                    yield
                if writes:
                    self._blame_a_failing_server()
            finally:
                if writes and resources.is_claimed_by(self.cancel):
                    with contextlib.suppress(LsrError):  # The run's own error says more.
                        strategy.writer.model.stop_writing()

    def _blame_a_failing_server(self) -> None:
        """Its silence must not pass for a search that has found nothing."""
        remote = self._session.resources.models.remote
        budget = self._control.budget
        if remote and not (budget.left or self._session.pool.is_solved or self.cancel.is_set()):
            remote.raise_if_failing(max(_USUAL_SILENCE, budget.spent / 3))

    def _needs_a_retest(self) -> bool:
        """Whether files have changed that a search does not take up as it goes, such as data."""
        tracker = self._session.tracker
        tracker.look()
        offer = self._session.offer
        if self.cancel.is_set() or offer is None or not self._session.is_stale(offer):
            return False
        has_pass = offer.verdict.share == 1
        if not (has_pass or self._control.budget.left):
            return False
        self._blamed.append({each for path in tracker.changed for each in tracker.blamed_for(path)})
        if len(self._blamed) == _MOST_RETESTS:
            self._disregard(set.intersection(*self._blamed))
            return False
        if has_pass:
            self._control.budget.renew()
        return True

    def _disregard(self, paths: set[Path]) -> None:
        self._session.tracker.restless = paths
        if paths:
            names = ", ".join(sorted(path.name for path in paths)[:3])
            self._session.resources.notify(f"The verdict disregards what keeps changing: {names}.")

    def __iter__(self) -> Iterator[Progress]:
        return iter(self._events)

    def wait(self) -> Result:
        self._events.finish()
        self._session.tracker.look()
        return result_of(self._session, self.progress(), was_cancelled=self._was_cancelled)

    def end(self) -> None:
        """At once, also if nobody iterates over it any more."""
        self.cancel.set()
        self._events.close()
        self._control.phase = "finished"

    def progress(self) -> Progress:
        """As far as the last look at the disk has seen. Any thread may ask."""
        control = self._control
        progress = self._session.progress(control.phase)
        is_waiting = control.phase in ("finding tests", "loading model")
        return dataclasses.replace(
            progress,
            draft="" if progress.best else self._draft(),
            seconds=control.budget.seconds,
            seconds_left=0.0 if is_waiting else control.budget.left,
        )

    def _draft(self) -> str:
        strategy = self._session.trees.strategy
        return (strategy.draft if strategy else "") or self._preparing.first_line

    def _all_events(self) -> Generator[Progress, None, None]:
        session = self._session
        self._log_the_start()
        session.tracker.restless = set()
        state = RunState(self._control.options.writes, is_under_way=True)
        session.last_run = state
        with self._claim(), contextlib.closing(self._work()) as work:
            try:
                for _ in work:
                    yield self.progress()
            except Stopped:
                pass
            except LsrError as error:
                state.error = error
                raise
            finally:
                session.offer_the_best()
                self._control.phase = "finished"
                self._was_cancelled = self.cancel.is_set()
                state.is_under_way = False
        session.tracker.look()
        end = self.progress()
        log.event(
            "run ended",
            end.program.body,
            seconds=round(end.seconds, 2),
            verified=end.verified,
            candidates=end.candidates,
            tokens=end.tokens,
        )
        yield end

    def _claim(self) -> contextlib.AbstractContextManager[None]:
        if self._stands_alone:
            return self._session.resources.claimed_by(self.cancel)
        return contextlib.nullcontext()

    def _log_the_start(self) -> None:
        settings = self._session.target.settings
        log.event(
            "run",
            self._session.function.qualname,
            mode=self._session.mode,
            remote=bool(settings.remote_url),
            strategy=settings.strategy,
            budget=settings.budget,
            batch=settings.batch,
            backend=settings.backend,
            fork=settings.fork,
        )
