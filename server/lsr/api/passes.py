"""What a run does with a body that passes the chosen tests: tidy, screen, confirm and vet it."""

import dataclasses

from lsr.api.polish import Polish
from lsr.api.state import State
from lsr.core.protocols import ShouldStop
from lsr.core.review import BodyWarning
from lsr.core.verdict import Attempt, Program
from lsr.judge.old_body import OldBody
from lsr.judge.suite import Suite
from lsr.judge.vetting import junk_objection
from lsr.search.base import Strategy
from lsr.search.pool import Candidate

REPLACES = BodyWarning("replaces", 1, "The present body already passes these tests.")
# Passes after so many programs are wrong about twice as often as first ones.
_LATE = 6
# Tokens and seconds to spend on a body that uses all its parameters, or on a fix that changes less.
_A_LITTLE_MORE = 100, 3.0


def warnings_of(state: State) -> tuple[BodyWarning, ...]:
    best = state.pool.best
    if not (best and best.is_confirmed):
        return ()
    late = f"It passed only after {best.number} others had been tried, so it may fit by chance."
    is_late = best.number >= _LATE and state.mode == "generate"
    replaces = state.replaces_a_pass and best.body != state.function.body
    return *(best.warnings or ()), *[BodyWarning("late", 1, late)] * is_late, *[REPLACES] * replaces


def replaces_a_pass(suite: Suite, body: str) -> bool:
    function = suite.function
    return not function.is_stub and body != function.body and suite.check(None).is_pass


def objection_to(old: OldBody, program: Program) -> str:
    """Why a body that passes the chosen tests has failed all the same, or ""."""
    function = old.suite.function
    if program.body == function.body:
        return ""
    return junk_objection(old.suite, program) or (
        "" if function.is_stub else old.lost_example(program)
    )


class Passes:
    def __init__(self, state: State, should_stop: ShouldStop) -> None:
        self._state, self._should_stop = state, should_stop
        self._old: OldBody | None = None

    def note_the_present_body(self) -> None:
        """Before any token is spent on replacing it."""
        state, was_known = self._state, self._state.replaces_a_pass
        is_new = state.mode == "generate" and not state.function.is_stub
        state.replaces_a_pass = is_new and replaces_a_pass(state.suite(self._should_stop), "")
        if state.replaces_a_pass and not (was_known or state.pool.candidates):
            state.resources.notify(f"{state.function.qualname} already passes its tests.")

    def is_due(self, candidate: Candidate) -> bool:
        """For `confirm`. A run on many stubs leaves the whole suite to its end."""
        return candidate.awaits_confirmation and (self._state.confirms or not candidate.is_screened)

    def confirm(self, strategy: Strategy, candidate: Candidate) -> None:
        """In its tidy form, unless only the form in which it was written passes."""
        if not self.screen(strategy, candidate):
            return
        self._tidy(strategy, candidate)
        if not self._state.confirms:
            return
        if candidate is not self._state.pool.best:  # It takes that place only if it is cleaner.
            self.vet(candidate)
        strategy.confirm(candidate)
        if candidate.as_written and not candidate.passes:
            written, candidate.as_written = candidate.as_written, ""
            strategy.pool.reword(candidate, written, strategy.judge.canonical_key(written))
            strategy.pool.invalidate()

    def screen(self, strategy: Strategy, candidate: Candidate) -> bool:
        """Whether it is still a pass. Junk is none, nor is a fix that guts the old body."""
        assert candidate.attempt
        if candidate.is_screened:
            return True
        old, program = self._old_body(), candidate.attempt.program
        objection = junk_objection(old.suite, program) if self._is_new(program) else ""
        if not objection and self._is_new(program) and not self._state.function.is_stub:
            objection = self._compare(old, candidate, program)
        if objection:
            verdict = dataclasses.replace(
                candidate.attempt.verdict, objection=objection, unconfirmed=False
            )
            strategy.reject(candidate, Attempt(program, verdict))
        candidate.is_screened = not objection
        return candidate.is_screened

    def vet(self, candidate: Candidate) -> None:
        assert candidate.attempt
        if candidate.warnings is None:
            candidate.warnings = self._polish().warnings(candidate.attempt.program)

    def calls_for_more(self, best: Candidate) -> bool:
        is_new = best.is_confirmed and best is not self._state.looked_beyond
        return is_new and any(self.allowance(best))

    def allowance(self, best: Candidate) -> tuple[int, float]:
        """Tokens and seconds for a better pass. A fix inherits its warnings."""
        is_flawed = best.changed if self._state.mode == "fix" else best.ignores_a_parameter
        return _A_LITTLE_MORE if is_flawed else (0, 0.0)

    def _is_new(self, program: Program) -> bool:
        return program.body != self._state.function.body

    def _compare(self, old: OldBody, candidate: Candidate, program: Program) -> str:
        if self._state.mode != "fix":
            return old.lost_example(program)
        difference = old.compare(program)
        candidate.changed, candidate.mends_an_example = (
            difference.changed,
            difference.mends_an_example,
        )
        return difference.objection

    def _tidy(self, strategy: Strategy, candidate: Candidate) -> None:
        if candidate.is_tidy or not candidate.attempt:
            return
        pool, judge, written = strategy.pool, strategy.judge, candidate.body
        body = self._polish().tidied(candidate.attempt.program)
        key = judge.canonical_key(body)
        if body != written and pool.find(key) in (None, candidate):
            attempt = judge.judge(body, patient=True)
            if attempt.verdict.share == 1:
                pool.reword(candidate, body, key)
                pool.record(candidate, attempt)
                candidate.as_written = written
        candidate.is_tidy = True

    def _old_body(self) -> OldBody:
        suite = self._state.suite(self._should_stop)
        if self._old is None or self._old.suite is not suite:
            self._old = OldBody(suite)
        return self._old

    def _polish(self) -> Polish:
        return Polish(self._state.suite(self._should_stop), self._state.resources.notify)
