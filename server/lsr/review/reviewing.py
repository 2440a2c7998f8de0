"""The review of one passing body: its examples, or the reason why it has none."""

from collections.abc import Collection, Sequence

from lsr.core.errors import LsrError
from lsr.core.protocols import Notify
from lsr.core.review import Review
from lsr.core.verdict import Program
from lsr.judge.run.suite import Suite
from lsr.review.effects import reads_the_clock
from lsr.review.examples.choosing import Row, depends_on_a_sets_order, rows_for
from lsr.review.examples.inputs import CannotVaryError
from lsr.review.examples.trials import trials_of
from lsr.source.edit import compile_error
from lsr.source.function import Function


def review_of(
    suite: Suite,
    program: Program,
    rivals: Sequence[Program] = (),
    waved: Collection[Row] = (),
    *,
    is_fix: bool = False,
) -> tuple[Review, list[Row]]:
    """`waved` are the rows of which the user has said that they do not matter."""
    function = suite.function
    old = _old_program(function, program) if is_fix else None
    try:
        if compile_error(function, program.body):
            raise CannotVaryError("its syntax is newer than LSR's own Python")
        with trials_of(suite, program) as trials:
            rows = rows_for(trials, rivals, waved, old)
    except CannotVaryError as reason:
        return Review(note=f"The inputs of {function.qualname} cannot be varied: {reason}."), []
    if not rows:
        return Review(note="Nothing more to ask."), []
    return Review(tuple(row.example for row in rows)), rows


def refuse_an_unsteady_outcome(row: Row, suite: Suite, program: Program, notify: Notify) -> None:
    if depends_on_a_sets_order(row, suite, program):
        raise LsrError(
            "This outcome depends on the order of a set, which differs from run to run",
            "give the order that you want as a wrong answer, or say that it does not matter",
            "bad-answer",
        )
    if reads_the_clock(program.body):
        notify("The body reads the clock, so a test of an example may fail on another day.")


def _old_program(function: Function, new: Program) -> Program | None:
    if function.is_stub or function.body in ("", new.body):
        return None
    if compile_error(function, function.body):
        return None
    return Program(function.body)
