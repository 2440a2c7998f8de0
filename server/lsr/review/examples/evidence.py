"""What running a call shows: beside the body, with its rivals, its mutants and the old body."""

import ast
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lsr.core.verdict import Program
from lsr.review.examples.calls import Call
from lsr.review.examples.sameness import distinct, is_same
from lsr.review.examples.trials import Trials
from lsr.source.edit import compile_error
from lsr.source.mutants import neighbours
from lsr_sandbox.messages import Gave

_MOST_MUTANTS = 30


@dataclass(frozen=True)
class Seen:
    """Of one call."""

    own: Gave
    # The different outcomes of other passing bodies.
    others: tuple[Gave, ...]
    # That of the body before a fix, and the docstring's, if they differ from its own.
    before: Gave | None
    documented: Gave | None
    # The numbers of the rivals and of the mutants that give something else.
    rivals: frozenset[int]
    mutants: frozenset[int]

    @property
    def lines(self) -> frozenset[int]:
        return frozenset(self.own.get("lines", ()))


class Evidence:
    def __init__(
        self,
        trials: Trials,
        documented: Mapping[Call, str],
        rivals: Sequence[Program],
        old: Program | None,
    ) -> None:
        """`documented` has code for the docstring's outcomes. `old` is the body before a fix."""
        self._trials = trials
        self._documented = documented
        self._old = [old] if old else []
        self._rivals = rivals
        self._mutants = _mutants_of(trials)
        # A call is missing if it takes too long, or its outcome cannot be shown.
        self.seen: dict[Call, Seen] = {}
        self._tried: set[Call] = set()

    def gather(self, calls: Sequence[Call]) -> None:
        calls = [call for call in dict.fromkeys(calls) if call not in self._tried]
        if not calls:
            return
        self._tried.update(calls)
        exact = [self._trials.program, *self._old, *self._rivals]
        own, *rest = self._trials.outcomes([*exact, *self._mutants], calls, exact=len(exact))
        old = rest.pop(0) if self._old else {}
        rivals = rest[: len(self._rivals)]
        mutants = rest[len(self._rivals) :]
        for call, gave in own.items():
            if "is_unreadable" in gave:
                continue
            _, *others = distinct([gave, *(each[call] for each in rivals if call in each)])
            _, *before = distinct([gave, *filter(None, [old.get(call)])])
            self.seen[call] = Seen(
                gave,
                tuple(others),
                before[0] if before else None,
                _if_it_differs(self._documented.get(call, ""), gave),
                _differing(rivals, call, gave),
                _differing(mutants, call, gave),
            )


def _differing(bodies: Sequence[Mapping[Call, Gave]], call: Call, own: Gave) -> frozenset[int]:
    return frozenset(
        number
        for number, each in enumerate(bodies)
        if call in each and not is_same(own, each[call])
    )


def _if_it_differs(code: str, own: Gave) -> Gave | None:
    """A docstring may round a number, and write 2 for 2.0."""
    if not code:
        return None
    documented = Gave(text=code, literal=code)
    if "error" in own:
        return documented
    try:
        actual = ast.literal_eval(own.get("literal", own["text"]))
    except (ValueError, TypeError, SyntaxError):
        return None
    stated = ast.literal_eval(code)
    if isinstance(actual, float) and isinstance(stated, float):
        actual = round(actual, len(code.partition(".")[2]))
    return None if actual == stated or is_same(own, documented) else documented


def _mutants_of(trials: Trials) -> list[Program]:
    bodies = neighbours(trials.program.body)
    chosen = random.Random(0).sample(bodies, min(len(bodies), _MOST_MUTANTS))
    compiling = [body for body in chosen if not compile_error(trials.function, body)]
    return [Program(body, trials.program.imports) for body in compiling]
