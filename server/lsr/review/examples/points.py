"""What a call can show that the tests do not, and how much each such point counts."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

PointKind = Literal["rival", "raises", "documented", "line", "mutant", "trait"]


class Point(NamedTuple):
    kind: PointKind
    which: object  # It tells points of one kind apart: a line's number, say.


@dataclass(frozen=True)
class _Reason:
    weight: float
    words: str


# The most telling comes first.
_REASONS: dict[PointKind, _Reason] = {
    "rival": _Reason(1e6, "another passing body gives something else"),
    "raises": _Reason(1e4, "it raises, and no test expects that"),
    "documented": _Reason(5.0, "the docstring shows it, and no test does"),
    "line": _Reason(3.0, "it runs a line that no test runs"),
    "mutant": _Reason(1.0, "a slightly different body passes too, and gives something else"),
    "trait": _Reason(1.0, "no test has an input of this kind"),
}
# A call whose outcome a fix changes comes before all others.
CHANGED_BY_THE_FIX = 1e8
# A call with this weight or more has an outcome that is in doubt.
IN_DOUBT = _REASONS["raises"].weight


def weight_of(points: Collection[Point]) -> float:
    return sum(_REASONS[point.kind].weight for point in points)


def doubts_among(points: Collection[Point]) -> frozenset[Point]:
    return frozenset(point for point in points if _REASONS[point.kind].weight >= IN_DOUBT)


def reason_to_ask(points: Collection[Point]) -> str:
    kinds = {point.kind for point in points}
    for kind, reason in _REASONS.items():
        if kind in kinds:
            return reason.words
    return "no test has this input"
