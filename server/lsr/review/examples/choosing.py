"""The few examples that say most about what a pass leaves open."""

from collections.abc import Sequence
from dataclasses import replace

from lsr.core.verdict import Program
from lsr.review.examples.calls import Call
from lsr.review.examples.chooser import Chooser, Novelty
from lsr.review.examples.evidence import Evidence
from lsr.review.examples.inputs import UNSTEADY, CannotVaryError, Inputs, inputs_for
from lsr.review.examples.rows import Row
from lsr.review.examples.trials import Trials

_MOST_RIVALS = 4
_INPUTS = 200
_MOST_UNSTEADY = 3


def rows_for(
    trials: Trials,
    shown: Sequence[Row],
    *,
    rivals: Sequence[Program] = (),
    old: Program | None = None,
    count: int,
    count_in_doubt: int = 0,
) -> list[Row]:
    """The rows on show with this body's outcomes, and then up to `count` new ones.

    Up to `count_in_doubt` more follow, on which the rivals or the `old` body of a fix differ.
    Raises `CannotVaryError` if there is none to show.
    """
    for row in shown:
        trials.origins |= row.origins
    try:
        inputs = inputs_for(trials, _INPUTS)
    except CannotVaryError:
        if not shown:
            raise
        return brought_up_to_date(shown, trials, rivals)
    evidence = Evidence(trials, inputs.documented, rivals[:_MOST_RIVALS], old)
    chooser = Chooser(inputs, evidence, [row.call for row in shown])
    new: list[Row] = []
    unsteady = 0
    while len(new) < count + count_in_doubt and unsteady < _MOST_UNSTEADY:
        choice = chooser.choose()
        if choice is None:
            break
        call, novelty = choice
        if len(new) >= count and not novelty.is_in_doubt:
            break
        if trials.alone(call).get("text") != evidence.seen[call].own["text"]:
            unsteady += 1
            continue
        chooser.note_as_shown(call, novelty)
        new.append(_row_of(call, novelty, inputs, trials))
    rows = [
        row.with_outcomes(evidence.seen.get(row.call), trials.origins) for row in (*shown, *new)
    ]
    if unsteady and not rows:
        raise CannotVaryError(UNSTEADY)
    if not (rows or any(call in evidence.seen for call in inputs.untested)):
        raise CannotVaryError("each input that LSR tried took too long, or gave too much to show")
    return rows


def brought_up_to_date(rows: Sequence[Row], trials: Trials, rivals: Sequence[Program]) -> list[Row]:
    for row in rows:
        trials.origins |= row.origins
    evidence = Evidence(trials, {}, rivals[:_MOST_RIVALS], None)
    evidence.gather([row.call for row in rows])
    return [row.with_outcomes(evidence.seen.get(row.call), trials.origins) for row in rows]


def own_row(call: Call, trials: Trials, rivals: Sequence[Program]) -> Row:
    """For a call that the user has written. Its outcome is empty if it has none to show."""
    row = Row(call, trials.expression(call), "you asked")
    [row] = brought_up_to_date([row], trials, rivals)
    if not row.own:  # Its values may be invalid, as a 30th of February is.
        return row
    try:
        inputs = inputs_for(trials, 0, needs_untested=False)
    except CannotVaryError:
        return row
    edges = inputs.variations.edges_of(call)
    tested = {edge for each in inputs.tested for edge in inputs.variations.edges_of(each)}
    if new := [edge for edge in edges if edge not in tested]:
        best = max(new, key=lambda edge: edges[edge].weight)
        return replace(row, title=inputs.variations.worded(best))
    return row


def _row_of(call: Call, novelty: Novelty, inputs: Inputs, trials: Trials) -> Row:
    title = inputs.variations.worded(novelty.edge) if novelty.edge else ""
    if title:
        reason = f"no test has {title}"
    elif novelty.raises:
        reason = "no test expects this error"
    elif novelty.lines:
        reason = "it runs a line that no test runs"
    elif novelty.mutants:
        reason = "a slightly different body passes too, and gives something else"
    else:
        reason = "no test has this input"
    return Row(call, trials.expression(call), reason, title)
