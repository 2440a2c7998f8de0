"""What a run does with a body that passes the chosen tests: tidy it, confirm it, and vet it."""

from lsr.api.polish import Polish
from lsr.api.state import State
from lsr.core.protocols import ShouldStop
from lsr.core.review import GRAVE, BodyWarning
from lsr.judge.suite import Suite
from lsr.search.base import Strategy
from lsr.search.pool import Candidate

REPLACES = BodyWarning("replaces", 1, "The present body already passes these tests.")
# Passes after so many programs are wrong about twice as often as first ones.
_LATE = 6
# Tokens and seconds to spend on a cleaner body, after a mild warning and after a grave one.
_A_LITTLE, _A_LOT = (100, 3.0), (600, 10.0)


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


class Passes:
    def __init__(self, state: State, should_stop: ShouldStop) -> None:
        self._state, self._should_stop = state, should_stop

    def note_the_present_body(self) -> None:
        """Before any token is spent on replacing it."""
        state, was_known = self._state, self._state.replaces_a_pass
        is_new = state.mode == "generate" and not state.function.is_stub
        state.replaces_a_pass = is_new and replaces_a_pass(state.suite(self._should_stop), "")
        if state.replaces_a_pass and not (was_known or state.pool.candidates):
            state.resources.notify(f"{state.function.qualname} already passes its tests.")

    def confirm(self, strategy: Strategy, candidate: Candidate) -> None:
        """In its tidy form, unless only the form in which it was written passes."""
        pool, judge, written = self._state.pool, strategy.judge, candidate.body
        if not candidate.is_tidy and candidate.attempt:
            body = self._polish().tidied(candidate.attempt.program)
            key = judge.canonical_key(body)
            if body != written and pool.find(key) in (None, candidate):
                attempt = judge.judge(body, patient=True)
                if attempt.verdict.share == 1:
                    pool.reword(candidate, body, key)
                    pool.record(candidate, attempt)
            candidate.is_tidy = True
        if candidate is not pool.best:  # It takes that place only if it is cleaner.
            self.vet(candidate)
        strategy.confirm(candidate)
        if candidate.body != written and not candidate.passes:
            pool.reword(candidate, written, judge.canonical_key(written))
            pool.invalidate()

    def vet(self, candidate: Candidate) -> None:
        assert candidate.attempt
        if candidate.warnings is None:
            candidate.warnings = self._polish().warnings(candidate.attempt.program)

    def calls_for_more(self, best: Candidate) -> bool:
        is_new = best.is_confirmed and best is not self._state.looked_beyond
        return is_new and any(self.allowance(best))

    def allowance(self, best: Candidate) -> tuple[int, float]:
        """Tokens and seconds for a cleaner body. A fix inherits its mild warnings."""
        if best.gravity >= GRAVE and best.body != self._state.function.body:
            return _A_LOT
        return _A_LITTLE if best.gravity and self._state.mode == "generate" else (0, 0.0)

    def _polish(self) -> Polish:
        return Polish(self._state.suite(self._should_stop), self._state.resources.notify)
