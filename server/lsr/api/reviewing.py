"""Examples for a passing body, and other passing bodies to compare it with."""

import contextlib
import time
from collections.abc import Collection, Sequence

from lsr.api import preparing
from lsr.api.state import State
from lsr.core.errors import LsrError, Stopped
from lsr.core.protocols import Notify, ShouldStop
from lsr.core.review import Review
from lsr.core.verdict import Program
from lsr.judge.examples import Row, depends_on_a_sets_order, rows_for
from lsr.judge.suite import Suite
from lsr.judge.trials import CannotVaryError, trials_of
from lsr.model.holder import identity_of
from lsr.source.edit import compile_error
from lsr.source.effects import reads_the_clock

_RIVAL_TOKENS, _RIVAL_SECONDS, _ENOUGH_RIVALS = 300, 8.0, 3


def review_of(
    suite: Suite,
    program: Program,
    rivals: Sequence[Program] = (),
    waved: Collection[Row] = (),
    *,
    is_fix: bool = False,
) -> tuple[Review, list[Row]]:
    function = suite.function
    has_old = is_fix and not function.is_stub and function.body not in ("", program.body)
    old = Program(function.body) if has_old and not compile_error(function, function.body) else None
    try:
        if compile_error(suite.function, program.body):
            raise CannotVaryError("its syntax is newer than LSR's own Python")
        with trials_of(suite, program) as trials:
            rows = rows_for(trials, rivals, waved, old)
    except CannotVaryError as reason:
        return Review(
            note=f"The inputs of {suite.function.qualname} cannot be varied: {reason}."
        ), []
    return Review(tuple(row.example for row in rows), "Nothing more to ask." * (not rows)), rows


def refuse_an_unsteady_outcome(row: Row, suite: Suite, program: Program, notify: Notify) -> None:
    if depends_on_a_sets_order(row, suite, program):
        raise LsrError(
            "This outcome depends on the order of a set, which differs from run to run",
            "give the order that you want as a wrong answer, or say that it does not matter",
            "bad-answer",
        )
    if reads_the_clock(program.body):
        notify("The body reads the clock, so a test of an example may fail on another day.")


def rivals_in(state: State) -> list[Program]:
    """The other bodies that pass the chosen tests."""
    others = (each for each in state.pool.candidates if each is not state.pool.best)
    return [each.attempt.program for each in others if each.passes and each.attempt]


def seek_rivals(state: State, cancelled: ShouldStop) -> None:
    """Search on for a moment, with the tree as it stands. The best body stays the best."""
    ends, pool, settings = time.monotonic() + _RIVAL_SECONDS, state.pool, state.target.settings

    def should_stop() -> bool:
        return cancelled() or time.monotonic() > ends

    if not (state.basis and state.writes_with(identity_of(settings))):
        return
    with contextlib.suppress(Stopped):
        parts = state.resources, state.target, state.basis, state.function
        strategy = state.judged_by(preparing.with_tests(*parts, cancelled, None)[1])
        writer = strategy.writer
        writer.model = state.resources.models.get(settings, cancelled)
        writer.should_stop, writer.token_budget = should_stop, writer.tokens + _RIVAL_TOKENS
        try:
            while len(rivals_in(state)) < _ENOUGH_RIVALS and not should_stop():
                if strategy.is_exhausted and not pool.untested:
                    break
                strategy.test(pool.untested[0]) if pool.untested else strategy.step()
        finally:
            writer.model.next_tokens([])  # A server would write on.
