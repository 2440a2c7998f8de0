"""Ways to start a line that no rollout has taken, each with a priority."""

import random
from array import array
from dataclasses import dataclass

from lsr.core.protocols import Feedback, Prompt, Token
from lsr.search.priors import prior
from lsr.search.tokens import Place

# Without it, every seed would take the same deviations.
_NOISE = 0.2


@dataclass(eq=False, slots=True)
class Continuation:
    """Going on greedily, from a prompt or from where a rollout was stopped."""

    start: Prompt | Place
    feedback: Feedback | None
    priority: float


class Deviations:
    """The tokens other than the likeliest at one place."""

    __slots__ = ("_priorities", "feedback", "place", "priority", "weight")

    def __init__(
        self, place: Place, feedback: Feedback | None, weight: float, rng: random.Random
    ) -> None:
        self.place = place
        self.feedback = feedback
        self.weight = weight
        (likeliest, _), *others = place.choices
        line = place.text.rpartition(b"\n")[2]
        skip = len(place.forced)
        self._priorities = array("d", [0])
        self._priorities.extend(
            weight
            * chance
            * prior(line, token.piece[skip:], likeliest.piece[skip:])
            * rng.lognormvariate(0, _NOISE)
            for token, chance in others
        )
        self.priority = max(self._priorities)

    def take(self) -> tuple[Token, float]:
        """The token with the highest priority, which no later call gives, and its weight."""
        number = self._priorities.index(self.priority)
        self._priorities[number] = 0
        self.priority = max(self._priorities)
        token, chance = self.place.choices[number]
        return token, self.weight * chance


Untried = Continuation | Deviations
