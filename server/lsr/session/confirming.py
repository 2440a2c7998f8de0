"""A run's third phase, for a body that passes the chosen tests: screen, tidy, confirm and vet it.

None of it counts against the budget.
"""

import dataclasses
from collections.abc import Iterator

from lsr.core.verdict import Attempt, Program
from lsr.review.formatting.polish import Polish
from lsr.review.vetting.objections import junk_objection
from lsr.review.vetting.old_body import OldBody
from lsr.search.pool import Candidate
from lsr.search.strategy import Strategy
from lsr.session.control import Control


class Confirming:
    def __init__(self, control: Control) -> None:
        self._control = control
        self._session = control.session
        self._old: OldBody | None = None

    def is_due(self, candidate: Candidate) -> bool:
        """A run that leaves the whole suite to a later one still screens its pass."""
        has_work = self._control.options.confirms or not candidate.is_screened
        return candidate.awaits_confirmation and has_work

    def confirm(self, strategy: Strategy, candidate: Candidate) -> Iterator[None]:
        control = self._control
        confirms = control.options.confirms
        with control.beside_the_budget("confirming" if confirms else None):
            if strategy.writer.rollouts and control.options.writes:
                strategy.writer.model.stop_writing()
            yield from control.show()
            if not self._screen(strategy, candidate):
                return
            self._tidy(strategy, candidate)
            if confirms:
                self._run_the_suite(strategy, candidate)

    def confirm_if_better(
        self, strategy: Strategy, contender: Candidate, best: Candidate
    ) -> Iterator[None]:
        with self._control.beside_the_budget():
            if self._screen(strategy, contender):
                self._find_warnings(contender)
        if contender.passes and contender.flaws < best.flaws:
            yield from self.confirm(strategy, contender)

    def vet(self, candidate: Candidate) -> None:
        with self._control.beside_the_budget():
            self._find_warnings(candidate)

    def _screen(self, strategy: Strategy, candidate: Candidate) -> bool:
        """Whether it is still a pass. Junk is none, nor is a fix that guts the old body."""
        assert candidate.attempt
        if candidate.is_screened:
            return True
        attempt = candidate.attempt
        objection = self._objection_to(candidate, attempt.program)
        if objection:
            verdict = dataclasses.replace(attempt.verdict, objection=objection, unconfirmed=False)
            strategy.reject(candidate, Attempt(attempt.program, verdict))
        candidate.is_screened = not objection
        return candidate.is_screened

    def _objection_to(self, candidate: Candidate, program: Program) -> str:
        function = self._session.function
        if program.body == function.body:
            return ""
        old = self._old_body()
        if objection := junk_objection(old.suite, program):
            return objection
        if function.is_stub:
            return ""
        if not self._session.is_fixing:
            return old.lost_example(program)
        difference = old.compare(program)
        candidate.changed = difference.changed
        candidate.mends_an_example = difference.mends_an_example
        return difference.objection

    def _tidy(self, strategy: Strategy, candidate: Candidate) -> None:
        if candidate.is_tidy or not candidate.attempt:
            return
        pool = strategy.pool
        written = candidate.body
        body = self._polish().tidied(candidate.attempt.program)
        key = strategy.judge.canonical_key(body)
        if body != written and pool.find(key) in (None, candidate):
            attempt = strategy.judge.judge(body, patient=True)
            if attempt.verdict.share == 1:
                pool.reword(candidate, body, key)
                pool.record(candidate, attempt)
                candidate.as_written = written
        candidate.is_tidy = True

    def _run_the_suite(self, strategy: Strategy, candidate: Candidate) -> None:
        """On the tidy form. If that fails, the form in which it was written gets its turn."""
        if candidate is not strategy.pool.best:  # It takes that place only if it is cleaner.
            self._find_warnings(candidate)
        strategy.confirm(candidate)
        written = candidate.as_written
        if written and not candidate.passes:
            candidate.as_written = ""
            strategy.pool.reword(candidate, written, strategy.judge.canonical_key(written))
            strategy.pool.invalidate()

    def _find_warnings(self, candidate: Candidate) -> None:
        assert candidate.attempt
        if candidate.warnings is None:
            candidate.warnings = self._polish().warnings(candidate.attempt.program)

    def _old_body(self) -> OldBody:
        suite = self._session.suite(self._control.interruption)
        if self._old is None or self._old.suite is not suite:
            self._old = OldBody(suite)
        return self._old

    def _polish(self) -> Polish:
        suite = self._session.suite(self._control.interruption)
        return Polish(suite, self._session.resources.notify)
