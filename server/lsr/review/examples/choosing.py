"""Choosing the few calls that say most about what a pass leaves open."""

import random
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from lsr.core.review import Example
from lsr.core.verdict import Program
from lsr.judge.run.suite import Suite
from lsr.review.effects import uses_a_set
from lsr.review.examples.calls import Call
from lsr.review.examples.traits import traits_of
from lsr.review.examples.trials import UNSTEADY, CannotVaryError, Trials, under_other_hash_seeds
from lsr.review.examples.variations import Variations
from lsr.review.naming import Origins
from lsr.source.edit import compile_error
from lsr.source.mutants import neighbours
from lsr_sandbox.messages import Gave

MOST_RIVALS = 4
_ROWS = 3
_INPUTS = 120
_MOST_MUTANTS = 30
_SHRINKS = 3
_MOST_SMALLER = 25
_SHORT = 60
_LONGEST_CALL = 400
# What an input can show, the most telling first.
_WEIGHTS = {
    "rival": 1e6,
    "raises": 1e4,
    "documented": 5.0,
    "line": 3.0,
    "mutant": 1.0,
    "trait": 1.0,
}
_CHANGED_BY_THE_FIX = 1e8
_WHY = {
    "rival": "another passing body gives something else",
    "raises": "it raises, and no test expects that",
    "documented": "the docstring shows it, and no test does",
    "line": "it runs a line that no test runs",
    "mutant": "a slightly different body passes too, and gives something else",
    "trait": "no test has an input of this kind",
    "": "no test has this input",
}
_NOTABLE = ("True", "False", "None", "0", "-1", "''", "[]")
Point = tuple[str, object]


@dataclass(frozen=True)
class Row:
    """An example, with what is needed to make a test of it."""

    example: Example
    call: Call
    outcomes: tuple[Gave, ...]  # The body's, and then those of `example.others`.
    origins: Origins
    points: frozenset[Point]


def rows_for(
    trials: Trials, rivals: Sequence[Program], waved: Collection[Row], old: Program | None = None
) -> list[Row]:
    """`waved` rows do not matter to the user. Raises `CannotVaryError` if there is none.

    After a fix, the calls on which the `old` body gives something else come first.
    """
    variations, inputs = trials.inputs(_INPUTS)
    chooser = _Chooser(trials, rivals[:MOST_RIVALS], variations, waved, old)
    chooser.learn([*trials.settled, *(call for call in inputs if len(call.shown) <= _LONGEST_CALL)])
    rows = list[Row]()
    unsteady = 0
    while len(rows) < _ROWS and unsteady < _ROWS and (choice := chooser.next()):
        call, points = choice
        own, *others = chooser.outcomes(call)
        if trials.alone(call).get("text") != own["text"]:
            unsteady += 1
            continue
        kind = next((kind for kind in _WEIGHTS if any(kind == each[0] for each in points)), "")
        texts = tuple(each["text"] for each in others)
        before = chooser.outcome_before(call)
        why = f"before this fix, it {before}" if before else _WHY[kind]
        example = Example(trials.expression(call), own["text"], why, call.shown, texts)
        rows.append(Row(example, call, (own, *others), trials.origins, points))
    if unsteady and not rows:
        raise CannotVaryError(UNSTEADY)
    if not (rows or waved):
        raise CannotVaryError("each input that LSR tried took too long, or gave too much to show")
    return rows


def compared(row: Row, trials: Trials, rivals: Sequence[Program]) -> Row:
    trials.origins |= row.origins
    found = trials.outcomes(rivals[:MOST_RIVALS], [row.call], MOST_RIVALS)
    outcomes = _distinct([*row.outcomes, *(each[row.call] for each in found if each)])
    example = replace(row.example, others=tuple(each["text"] for each in outcomes[1:]))
    return replace(row, example=example, outcomes=outcomes, origins=trials.origins)


def depends_on_a_sets_order(row: Row, suite: Suite, program: Program) -> bool:
    """Then a test of its outcome would pass only now and then."""
    if not (uses_a_set(program.body) and "'" in row.call.shown + row.example.outcome):
        return False
    others = under_other_hash_seeds(suite, program, row.call, row.origins)
    return any(gave and not _is_same(row.outcomes[0], gave) for gave in others)


def _distinct(outcomes: Sequence[Gave]) -> tuple[Gave, ...]:
    found: list[Gave] = []
    for gave in outcomes:
        if "is_unreadable" not in gave and not any(_is_same(gave, each) for each in found):
            found.append(gave)
    return tuple(found)


def _is_same(first: Gave, second: Gave) -> bool:
    return _rounded(first["text"]) == _rounded(second["text"]) or (
        "literal" in first and first["literal"] == second.get("literal")
    )


def _rounded(text: str) -> str:
    if "." not in text or "'" in text:
        return text
    return re.sub(r"\d+\.\d+(e[-+]\d+)?", lambda number: f"{float(number[0]):.9g}", text)


class _Chooser:
    def __init__(
        self,
        trials: Trials,
        rivals: Sequence[Program],
        variations: Variations,
        waved: Collection[Row],
        old: Program | None,
    ) -> None:
        self._trials = trials
        self._variations = variations
        self._has_old = old is not None
        rivals = [old, *rivals] if old else rivals
        program = trials.program
        function = trials.function
        bodies = neighbours(program.body)
        bodies = random.Random(0).sample(bodies, min(len(bodies), _MOST_MUTANTS))
        mutants = (Program(b, program.imports) for b in bodies if not compile_error(function, b))
        self._exact = 1 + len(rivals)
        self._programs = [program, *rivals, *mutants]
        self._gave: list[dict[Call, Gave]] = [{} for _ in self._programs]
        self._points: dict[Call, frozenset[Point]] = {}
        self._taken = {*trials.settled, *(row.call for row in waved)}
        self._shown: set[Point] = set()
        # An exception that does not matter is not asked about again, with whatever input.
        self._waved = {row.outcomes[0]["text"] for row in waved if "error" in row.outcomes[0]}
        self._waved_calls = [row.call for row in waved]
        self._texts = set[str]()
        self._pinned: set[Point] = set()

    def learn(self, calls: Sequence[Call]) -> None:
        is_first = not self._points
        calls = [*calls, *self._waved_calls] if is_first else calls
        numbers = [n for n in range(len(self._programs)) if ("mutant", n) not in self._pinned]
        found = self._trials.outcomes([self._programs[n] for n in numbers], calls, self._exact)
        for number, outcomes in zip(numbers, found, strict=True):
            self._gave[number] |= outcomes
        if is_first:
            settled = [call for call in self._trials.settled if call in found[0]]
            self._pinned = {point for call in settled for point in self._points_of(call)}
            self._pinned |= {
                ("mutant", n) for n in numbers if any(c not in found[n] for c in settled)
            }
            self._pinned -= {point for point in self._pinned if point[0] == "rival"}
        readable = (call for call in found[0] if "is_unreadable" not in found[0][call])
        self._points |= {call: self._points_of(call) - self._pinned for call in readable}
        for call in self._waved_calls if is_first else ():
            self._shown |= self._points.get(call, set())

    def next(self) -> tuple[Call, frozenset[Point]] | None:
        """The most telling input that is left, made small, and what is new in it."""
        calls = [call for call in self._points if self._is_open(call)]
        if not calls:
            return None
        call = max(calls, key=self._merit)
        self._taken.add(call)
        points = self._points[call] - self._shown or self._points[call]
        call = self._shrunk(call, points)
        self._taken.add(call)
        self._shown |= self._points[call]
        self._texts.add(self._gave[0][call]["text"])
        return call, points & self._points[call]

    def outcomes(self, call: Call) -> tuple[Gave, ...]:
        """The body's, and the different ones of its rivals."""
        return _distinct([each[call] for each in self._gave[: self._exact] if call in each])

    def outcome_before(self, call: Call) -> str:
        """Such as "gave 3", if the old body's differs."""
        old = self._gave[1].get(call) if self._has_old else None
        if not old or "is_unreadable" in old or _is_same(old, self._gave[0][call]):
            return ""
        return f"raised {old['text'].split()[-1]}" if "error" in old else f"gave {old['text']}"

    def _is_open(self, call: Call) -> bool:
        text = self._gave[0][call]["text"]
        is_asked = text in self._waved or ("error" in self._gave[0][call] and text in self._texts)
        return not (is_asked or call in self._taken)

    def _merit(self, call: Call) -> tuple[float, ...]:
        points = self._points[call]
        text = self._gave[0][call]["text"]
        is_new = text not in self._texts
        weight = _weight(points - self._shown)
        if is_new and self.outcome_before(call):
            weight += _CHANGED_BY_THE_FIX
        if self._texts and call.then and text in call.shown and weight < _WEIGHTS["raises"]:
            weight = -1  # It changes nothing, which one row may show.
        return weight, is_new, _weight(points), -len(call.shown)

    def _shrunk(self, call: Call, points: frozenset[Point]) -> Call:
        """It must still show all that it showed, and raise only if it did."""
        error = self._gave[0][call].get("error")
        # Where no outcome is in doubt, the length of an input is what may expose a fault.
        doubts = frozenset(point for point in points if point[0] in ("rival", "raises"))
        points = doubts or points
        for _ in range(_SHRINKS if doubts or len(call.shown) > _SHORT else 0):
            smaller = self._variations.smaller(call)[:_MOST_SMALLER]
            if unknown := [each for each in smaller if each not in self._gave[0]]:
                self.learn(unknown)
            known = (each for each in smaller if each in self._points and self._is_open(each))
            alike = (each for each in known if self._gave[0][each].get("error") == error)
            if not (better := next((each for each in alike if points <= self._points[each]), None)):
                break
            call = better
        return call

    def _points_of(self, call: Call) -> frozenset[Point]:
        own = self._gave[0][call]
        points: list[Point] = [("raises", own["text"])] * ("error" in own)
        points += [("line", line) for line in own.get("lines", ())]
        points += [("documented", ""), ("trait", call)] * (call in self._trials.documented)
        points += [("trait", each) for each in traits_of(call, self._trials.hints.marks)]
        points += [("trait", own["text"])] * (own["text"] in _NOTABLE)
        for number, gave in enumerate(self._gave[1:], 1):
            if call in gave and not _is_same(own, gave[call]):
                points.append(("rival" if number < self._exact else "mutant", number))
        return frozenset(points)


def _weight(points: Collection[Point]) -> float:
    return sum(_WEIGHTS[kind] for kind, _ in points)
