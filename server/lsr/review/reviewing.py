"""The examples of one passing body, or the reason why it has none."""

from collections.abc import Sequence

from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.judge.run.suite import Suite
from lsr.review.examples.choosing import rows_for
from lsr.review.examples.inputs import CannotVaryError
from lsr.review.examples.rows import Row
from lsr.review.examples.sameness import is_same
from lsr.review.examples.trials import trials_of, under_other_hash_seeds
from lsr.source.edit import compile_error
from lsr.source.function import Function

NOTHING_TO_ASK = "LSR has found nothing more to ask."
_OPEN_ROWS = 3
# A call on which two bodies differ is added even when there are enough others.
_MOST_OPEN_ROWS = 5


def review_of(
    suite: Suite,
    program: Program,
    rivals: Sequence[Program] = (),
    shown: Sequence[Row] = (),
    *,
    unanswered: int = 0,
    is_fix: bool = False,
) -> tuple[list[Row], str]:
    """The rows on show with this body's outcomes, and then new ones; or else a note on why not."""
    function = suite.function
    count = max(0, _OPEN_ROWS - unanswered)
    try:
        if compile_error(function, program.body):
            raise CannotVaryError("its syntax is newer than LSR's own Python")
        with trials_of(suite, program) as trials:
            rows = rows_for(
                trials,
                shown,
                rivals=rivals,
                old=_old_program(function, program) if is_fix else None,
                count=count,
                count_in_doubt=0 if count else max(0, _MOST_OPEN_ROWS - unanswered),
            )
    except CannotVaryError as reason:
        return [], f"The inputs of {function.distinct_name} cannot be varied: {reason}."
    return rows, "" if unanswered or len(rows) > len(shown) else NOTHING_TO_ASK


def refuse_if_it_follows_hashes(row: Row, suite: Suite, program: Program) -> None:
    """A test of such an outcome would pass only now and then."""
    others = under_other_hash_seeds(suite, program, row.call, row.origins)
    if any(gave and not is_same(row.own, gave) for gave in others):
        raise LsrError(
            "This outcome depends on the order of a set, which differs from run to run",
            "give the order that you want as a wrong answer, or say that it does not matter",
            "bad-answer",
        )


def _old_program(function: Function, new: Program) -> Program | None:
    if function.is_stub or function.body in ("", new.body):
        return None
    if compile_error(function, function.body):
        return None
    return Program(function.body)
