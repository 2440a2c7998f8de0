"""Finding, one after another, the calls that show the most that has not been shown yet."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from lsr.core.verdict import Program
from lsr.review.examples.calls import Call
from lsr.review.examples.inputs import Inputs
from lsr.review.examples.points import (
    CHANGED_BY_THE_FIX,
    IN_DOUBT,
    Point,
    PointKind,
    doubts_among,
    weight_of,
)
from lsr.review.examples.sameness import distinct, is_same
from lsr.review.examples.traits import traits_of
from lsr.review.examples.trials import Trials
from lsr.source.edit import compile_error
from lsr.source.mutants import neighbours
from lsr_sandbox.messages import Gave

_MOST_MUTANTS = 30
_LONGEST_CALL = 400
# A call up to this length is made smaller only if its outcome is in doubt.
_SHORT = 60
_SHRINKS = 3
_MOST_SMALLER = 25
_NOTABLE_OUTCOMES = ("True", "False", "None", "0", "-1", "''", "[]")


@dataclass(frozen=True)
class _OtherBody:
    program: Program
    # What a call shows if this body gives something else.
    point: Point
    gave: dict[Call, Gave] = field(default_factory=dict)


class Chooser:
    """It runs the body, its rivals and its mutants on the inputs, and compares them."""

    def __init__(
        self,
        trials: Trials,
        inputs: Inputs,
        rivals: Sequence[Program],
        waved: Mapping[Call, Gave],
        old: Program | None,
    ) -> None:
        """`waved` has the calls that do not matter to the user. `old` is the body before a fix."""
        self._trials = trials
        self._inputs = inputs
        self._rivals = _numbered("rival", [old, *rivals] if old else rivals)
        self._old = self._rivals[0] if old else None
        self._mutants = _numbered("mutant", _mutants_of(trials))
        self._gave: dict[Call, Gave] = {}
        # For each call whose outcome can be shown, what it shows that the tests do not.
        self._points: dict[Call, frozenset[Point]] = {}
        self._taken = {*inputs.tested, *waved}
        self._shown_points: set[Point] = set()
        self._shown_outcomes: set[str] = set()
        # An exception that does not matter is not asked about again, with whatever input.
        self._waved_errors = {gave["text"] for gave in waved.values() if "error" in gave}

        untested = [call for call in inputs.untested if len(call.shown) <= _LONGEST_CALL]
        outcomes = self._run([*inputs.tested, *untested, *waved])
        self._tested_points = self._points_of_the_tests()
        self._mutants = [each for each in self._mutants if each.point not in self._tested_points]
        self._note_points(outcomes)
        for call in waved:
            self._shown_points.update(self._points.get(call, ()))

    def choose(self) -> tuple[Call, frozenset[Point]] | None:
        """The most telling input that is left, made small, and what is new in it."""
        calls = [call for call in self._points if self._is_open(call)]
        if not calls:
            return None
        call = max(calls, key=self._merit)
        self._taken.add(call)
        points = (self._points[call] - self._shown_points) or self._points[call]
        call = self._shrunk(call, points)
        self._taken.add(call)
        self._shown_points |= self._points[call]
        self._shown_outcomes.add(self._gave[call]["text"])
        return call, points & self._points[call]

    def outcomes(self, call: Call) -> tuple[Gave, ...]:
        """The body's, and the different ones of its rivals."""
        others = [rival.gave[call] for rival in self._rivals if call in rival.gave]
        return distinct([self._gave[call], *others])

    def outcome_before(self, call: Call) -> str:
        """Such as "gave 3", if the old body's differs."""
        old = self._old.gave.get(call) if self._old else None
        if not old or "is_unreadable" in old or is_same(old, self._gave[call]):
            return ""
        if "error" in old:
            return f"raised {old['text'].split()[-1]}"
        return f"gave {old['text']}"

    def _run(self, calls: Sequence[Call]) -> dict[Call, Gave]:
        """Notes what each body gives, and returns the outcomes of the one under review."""
        others = [*self._rivals, *self._mutants]
        programs = [self._trials.program, *(other.program for other in others)]
        own, *theirs = self._trials.outcomes(programs, calls, exact=1 + len(self._rivals))
        self._gave.update(own)
        for other, outcomes in zip(others, theirs, strict=True):
            other.gave.update(outcomes)
        return own

    def _points_of_the_tests(self) -> set[Point]:
        """A rival has passed the tests, so they cannot have settled it."""
        tested = [call for call in self._inputs.tested if call in self._gave]
        points = {point for call in tested for point in self._points_of(call)}
        for mutant in self._mutants:
            if any(call not in mutant.gave for call in tested):  # It would hang a test.
                points.add(mutant.point)
        return {point for point in points if point.kind != "rival"}

    def _note_points(self, outcomes: Mapping[Call, Gave]) -> None:
        for call, gave in outcomes.items():
            if "is_unreadable" not in gave:
                self._points[call] = self._points_of(call) - self._tested_points

    def _points_of(self, call: Call) -> frozenset[Point]:
        own = self._gave[call]
        points = {Point("line", line) for line in own.get("lines", ())}
        points.update(Point("trait", each) for each in traits_of(call, self._inputs.hints.marks))
        if "error" in own:
            points.add(Point("raises", own["text"]))
        if own["text"] in _NOTABLE_OUTCOMES:
            points.add(Point("trait", own["text"]))
        if call in self._inputs.documented:
            # Only the first such call gets the larger weight.
            points.update([Point("documented", ""), Point("trait", call)])
        for other in (*self._rivals, *self._mutants):
            if call in other.gave and not is_same(own, other.gave[call]):
                points.add(other.point)
        return frozenset(points)

    def _is_open(self, call: Call) -> bool:
        gave = self._gave[call]
        if call in self._taken or gave["text"] in self._waved_errors:
            return False
        return not ("error" in gave and gave["text"] in self._shown_outcomes)

    def _merit(self, call: Call) -> tuple[float, ...]:
        points = self._points[call]
        outcome = self._gave[call]["text"]
        is_new = outcome not in self._shown_outcomes
        weight = weight_of(points - self._shown_points)
        if is_new and self.outcome_before(call):
            weight += CHANGED_BY_THE_FIX
        changes_nothing = call.then and outcome in call.shown
        if changes_nothing and self._shown_outcomes and weight < IN_DOUBT:
            weight = -1  # Only the first row may show that.
        return weight, is_new, weight_of(points), -len(call.shown)

    def _shrunk(self, call: Call, points: frozenset[Point]) -> Call:
        doubts = doubts_among(points)
        # Where no outcome is in doubt, the length of an input is what may expose a fault.
        if not doubts and len(call.shown) <= _SHORT:
            return call
        for _ in range(_SHRINKS):
            smaller = self._smaller(call, doubts or points)
            if smaller is None:
                break
            call = smaller
        return call

    def _smaller(self, call: Call, points: frozenset[Point]) -> Call | None:
        """It must still show these points, and raise only if the call did."""
        error = self._gave[call].get("error")
        candidates = self._inputs.variations.smaller(call)[:_MOST_SMALLER]
        if unknown := [each for each in candidates if each not in self._gave]:
            self._note_points(self._run(unknown))
        for each in candidates:
            if each not in self._points or not self._is_open(each):
                continue
            if self._gave[each].get("error") == error and points <= self._points[each]:
                return each
        return None


def _numbered(kind: PointKind, programs: Collection[Program]) -> list[_OtherBody]:
    return [_OtherBody(program, Point(kind, number)) for number, program in enumerate(programs)]


def _mutants_of(trials: Trials) -> list[Program]:
    bodies = neighbours(trials.program.body)
    chosen = random.Random(0).sample(bodies, min(len(bodies), _MOST_MUTANTS))
    compiling = [body for body in chosen if not compile_error(trials.function, body)]
    return [Program(body, trials.program.imports) for body in compiling]
