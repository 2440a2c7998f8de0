"""The few examples that say most about what a pass leaves open."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from lsr.core.review import Example
from lsr.core.verdict import Program
from lsr.judge.confirm.hashing import may_follow_hashes
from lsr.judge.run.suite import Suite
from lsr.review.examples.calls import Call
from lsr.review.examples.chooser import Chooser
from lsr.review.examples.hints import Hints
from lsr.review.examples.inputs import UNSTEADY, CannotVaryError, inputs_for
from lsr.review.examples.points import reason_to_ask
from lsr.review.examples.sameness import distinct, is_same
from lsr.review.examples.trials import Trials, under_other_hash_seeds
from lsr.review.naming import Origins
from lsr_sandbox.messages import Gave

_MOST_RIVALS = 4
_ROWS = 3
_INPUTS = 120


@dataclass(frozen=True)
class Row:
    """An example, with what is needed to make a test of it."""

    example: Example
    call: Call
    own: Gave
    others: tuple[Gave, ...]  # These are the outcomes that `example.others` shows.
    origins: Origins


def rows_for(
    trials: Trials, rivals: Sequence[Program], waved: Collection[Row], old: Program | None = None
) -> list[Row]:
    """`waved` rows do not matter to the user. Raises `CannotVaryError` if there is none.

    After a fix, the calls on which the `old` body gives something else come first.
    """
    inputs = inputs_for(trials, Hints(trials.function, trials.program.body), _INPUTS)
    waved_outcomes = {row.call: row.own for row in waved}
    chooser = Chooser(trials, inputs, rivals[:_MOST_RIVALS], waved_outcomes, old)
    rows: list[Row] = []
    unsteady = 0
    while len(rows) < _ROWS and unsteady < _ROWS:
        choice = chooser.choose()
        if choice is None:
            break
        call, points = choice
        own, *others = chooser.outcomes(call)
        if trials.alone(call).get("text") != own["text"]:
            unsteady += 1
            continue
        before = chooser.outcome_before(call)
        why = f"before this fix, it {before}" if before else reason_to_ask(points)
        example = Example(trials.expression(call), own["text"], why, call.shown, _texts(others))
        rows.append(Row(example, call, own, tuple(others), trials.origins))
    if unsteady and not rows:
        raise CannotVaryError(UNSTEADY)
    if not (rows or waved):
        raise CannotVaryError("each input that LSR tried took too long, or gave too much to show")
    return rows


def compared(row: Row, trials: Trials, rivals: Sequence[Program]) -> Row:
    """The row, with the outcomes of these rivals too."""
    trials.origins |= row.origins
    found = trials.outcomes(rivals[:_MOST_RIVALS], [row.call], exact=_MOST_RIVALS)
    theirs = [outcomes[row.call] for outcomes in found if outcomes]
    _, *others = distinct([row.own, *row.others, *theirs])
    example = replace(row.example, others=_texts(others))
    return replace(row, example=example, others=tuple(others), origins=trials.origins)


def depends_on_a_sets_order(row: Row, suite: Suite, program: Program) -> bool:
    """If so, a test of its outcome would pass only now and then."""
    # Of the values that examples have, only text has a hash that differs from run to run.
    has_text = "'" in row.call.shown + row.example.outcome
    if not (has_text and may_follow_hashes(suite.runner.index, suite.runner.path, program)):
        return False
    others = under_other_hash_seeds(suite, program, row.call, row.origins)
    return any(gave and not is_same(row.own, gave) for gave in others)


def _texts(outcomes: Sequence[Gave]) -> tuple[str, ...]:
    return tuple(gave["text"] for gave in outcomes)
