"""Whether to refine a near miss, and which, or to write something new. Results decide.

Each is worth a guess at its chance, times how often that way has beaten the best body so far.
"""

from collections import Counter
from dataclasses import dataclass

from lsr.core.verdict import Verdict
from lsr.search.pool import Candidate, Pool

_OF_A_NEW_BODY = 0.25
# Of refining a body that passes no case, and how much more for one that passes all but a few.
_OF_ANY_BODY = 0.1
_OF_A_NEAR_MISS = 0.45
# What is left of that after each refinement of a body that fails in the same way.
_AFTER_A_TRY = 0.25
# With so many cases a reward counts half. With few, it says little, and climbing fits by chance.
_FEW_CASES = 3
# After so many tries without a gain, a way is worth half as much.
_PATIENCE_WITH_NEW_BODIES = 12
_PATIENCE_WITH_REFINING = 4
_MOST_NEAR_MISSES = 32
_MOST_TRIES = 4


@dataclass
class _Record:
    patience: int
    tries: int = 0
    gains: int = 0

    @property
    def factor(self) -> float:
        return (self.patience + 2 * self.gains) / (self.patience + self.tries)


class Choice:
    def __init__(self, pool: Pool, *, uses_rewards: bool) -> None:
        self._pool = pool
        self._uses_rewards = uses_rewards
        self._writing = _Record(_PATIENCE_WITH_NEW_BODIES)
        self._refining = _Record(_PATIENCE_WITH_REFINING)
        self._remind_at = 2
        # Each near miss, with the tries that it inherits from the body that it is no better than.
        self._near_misses: dict[Candidate, int] = {}
        self._tries = Counter[int]()  # By the way in which a body fails.
        self._fewest_failures: int | None = None

    def note_a_verdict(self, candidate: Candidate, refined_from: Candidate | None) -> None:
        failures = _failures(candidate)
        if self._fewest_failures is not None and failures < self._fewest_failures:
            (self._refining if refined_from else self._writing).gains += int(self._uses_rewards)
        if self._fewest_failures is None or failures < self._fewest_failures:
            self._fewest_failures = failures
        inherited = 0
        if refined_from and self._uses_rewards and failures >= _failures(refined_from):
            inherited = self._tries_of(refined_from)
        self._near_misses[candidate] = inherited
        if len(self._near_misses) > _MOST_NEAR_MISSES:
            del self._near_misses[min(self._near_misses, key=self._chance_of)]

    def note_a_new_body(self) -> None:
        self._writing.tries += 1

    def note_a_refinement(self, near_miss: Candidate) -> int:
        """Gives how many there have been before, of a body that fails in this way."""
        self._refining.tries += 1
        way = _way_of_failing(near_miss)
        self._tries[way] += 1
        # Of bodies that fail alike, another is taken next.
        self._near_misses[near_miss] = self._near_misses.pop(near_miss, 0)
        return self._tries[way] - 1

    def forget_verdicts(self) -> None:
        self._tries.clear()
        self._fewest_failures = None
        self._near_misses = {}

    def near_miss_to_refine(self, *, may_write: bool) -> Candidate | None:
        """None if a new body is worth more. Unless it `may_write` one, any near miss will do."""
        best = self._best_near_miss()
        if best is None or not may_write:
            return best
        refining = self._chance_of(best) * self._refining.factor
        return best if refining > _OF_A_NEW_BODY * self._writing.factor else None

    def is_time_to_remind(self) -> bool:
        """Each reminder waits until the number of new bodies has doubled."""
        if self._writing.tries < self._remind_at:
            return False
        self._remind_at = 2 * self._writing.tries + 2
        return True

    def _best_near_miss(self) -> Candidate | None:
        if self._pool.best:
            self._near_misses.setdefault(self._pool.best, 0)
        return max(filter(self._chance_of, self._near_misses), key=self._chance_of, default=None)

    def _chance_of(self, candidate: Candidate) -> float:
        if not (candidate.attempt and candidate.is_current and candidate.body):
            return 0.0
        verdict = candidate.attempt.verdict
        tries = self._tries_of(candidate)
        if candidate.passes or verdict.only_waits or tries >= _MOST_TRIES:
            return 0.0
        cases = _count_of_cases(verdict)
        reward = verdict.reward if self._uses_rewards else 0.5
        nearness = reward * cases / (cases + _FEW_CASES)
        return (_OF_ANY_BODY + _OF_A_NEAR_MISS * nearness) * _AFTER_A_TRY**tries

    def _tries_of(self, candidate: Candidate) -> int:
        return max(self._tries[_way_of_failing(candidate)], self._near_misses.get(candidate, 0))


def _count_of_cases(verdict: Verdict) -> int:
    return sum(len(test.cases) or 1 for test in verdict.tests)


def _failures(candidate: Candidate) -> int:
    verdict = candidate.attempt.verdict if candidate.attempt else Verdict()
    # A body that does not compile fails a whole table in one go.
    return len(verdict.failing_cases) if verdict.reward else 2**31


def _way_of_failing(candidate: Candidate) -> int:
    verdict = candidate.attempt.verdict if candidate.attempt else Verdict()
    return verdict.way_of_failing
