"""Every body that was written for a function, with its verdict. It outlives trees and tests."""

import hashlib
import math
from collections import deque
from dataclasses import dataclass

from lsr.core.review import BodyWarning
from lsr.core.verdict import Attempt

_WORST_FLAWS = math.inf, True


@dataclass(eq=False, slots=True)
class Candidate:
    body: str
    # The latest verdict, which is about the present tests only while `is_current`.
    attempt: Attempt | None = None
    is_current: bool = False
    # How many others were tested before it.
    number: int = 0
    is_tidy: bool = False
    # Its form before it was tidied, until the tidy one has failed.
    as_written: str = ""
    # Whether it is known, on the present tests, to be no junk and to respect the old body.
    is_screened: bool = False
    # For a fix: the share of untested calls whose outcome it changes.
    changed: float = 0.0
    mends_an_example: bool = False
    # None until it has been vetted on the present tests.
    warnings: tuple[BodyWarning, ...] | None = None

    @property
    def ignores_a_parameter(self) -> bool:
        return any(each.kind == "unused" for each in self.warnings or ())

    @property
    def flaws(self) -> tuple[float, bool]:
        """Of two passes, the one with less of these is the better."""
        return self.changed, self.ignores_a_parameter

    @property
    def is_confirmed(self) -> bool:
        return self.passes and self.attempt is not None and self.attempt.verdict.is_pass

    @property
    def reward(self) -> float:
        return self.attempt.verdict.reward if self.attempt and self.is_current else 0.0

    @property
    def passes(self) -> bool:
        """The chosen tests, at least."""
        return self.reward == 1

    @property
    def awaits_confirmation(self) -> bool:
        verdict = self.attempt.verdict if self.attempt and self.passes else None
        return verdict is not None and verdict.unconfirmed and not verdict.gaps


class Pool:
    def __init__(self) -> None:
        self._by_key: dict[bytes, Candidate] = {}
        self.untested: deque[Candidate] = deque()
        self.provisional: deque[Candidate] = deque()
        self.judged = 0
        # What to show. Another body takes its place only by being better.
        self.best: Candidate | None = None
        self._declined: set[Candidate] = set()
        self._wants_another = False
        # The user has chosen the best one, so no other takes its place until the next search.
        self._is_chosen = False

    @property
    def candidates(self) -> list[Candidate]:
        return list(dict.fromkeys(self._by_key.values()))

    @property
    def is_solved(self) -> bool:
        return self.best is not None and self.best.passes and self._is_wanted(self.best)

    @property
    def is_blocked(self) -> bool:
        """Each test waits for another function, so no body can be told from the best."""
        attempt = self.best.attempt if self.best and self.best.is_current else None
        return attempt is not None and attempt.verdict.only_waits and not attempt.verdict.total

    def find(self, canonical_key: str) -> Candidate | None:
        return self._by_key.get(_digest(canonical_key))

    def add(self, body: str, canonical_key: str) -> Candidate:
        key = _digest(canonical_key)
        if key not in self._by_key:
            self._by_key[key] = Candidate(body)
            self.untested.append(self._by_key[key])
        return self._by_key[key]

    def reword(self, candidate: Candidate, body: str, canonical_key: str) -> None:
        """Give it a body that behaves alike. Both then count as known."""
        candidate.body = body
        candidate.warnings = None
        self._by_key.setdefault(_digest(canonical_key), candidate)

    def fold(self, candidate: Candidate, *, into: Candidate) -> None:
        """It is only the other with needless changes, and counts as that from now on."""
        for key, each in self._by_key.items():
            if each is candidate:
                self._by_key[key] = into
        if self.best is candidate:
            self.best = next((each for each in self._ranked() if each.attempt), None)

    @property
    def contender(self) -> Candidate | None:
        """A pass that may be cleaner than the best one."""
        passing = (each for each in self.candidates if each.passes and self._is_wanted(each))
        return next((each for each in passing if each.warnings is None), None)

    def record(self, candidate: Candidate, attempt: Attempt) -> None:
        if candidate.attempt is None:
            candidate.number = self.judged
            self.judged = self.judged + 1
        candidate.attempt = attempt
        candidate.is_current = True
        for queue in (self.untested, self.provisional):
            if candidate in queue:
                queue.remove(candidate)
        if attempt.verdict.provisional:
            self.provisional.append(candidate)
        is_better = self.best is None or self._merit(candidate) > self._merit(self.best)
        if is_better and not self._is_chosen:
            self.best = candidate

    def reject(self, candidate: Candidate, attempt: Attempt) -> None:
        """It has failed after all, so another may be the best again."""
        self.record(candidate, attempt)
        if not self._is_chosen:
            self.best = next(each for each in self._ranked() if each.attempt)

    def invalidate(self) -> None:
        """The tests or the workspace have changed. The best bodies are tested again first."""
        for candidate in self.candidates:
            candidate.is_current = False
            candidate.is_screened = False
            candidate.warnings = None
        self.untested = deque(sorted(self._ranked(), key=lambda each: each is not self.best))
        self.provisional.clear()

    def seek(self, *, another: bool) -> None:
        """With `another`, the passes shown so far no longer end a search. They stay on offer."""
        if another and self.best and self.best.attempt and self.best.attempt.verdict.share == 1:
            self._declined.add(self.best)
        self._wants_another = another
        self._is_chosen = False
        self.best = next((each for each in self._ranked() if each.attempt), None)

    def choose(self, candidate: Candidate) -> None:
        self.best = candidate
        self._wants_another = False
        self._is_chosen = True

    def settle_for_the_best(self) -> None:
        """No other solution is wanted any more, so only a better one can take its place."""
        self._wants_another = False

    def _ranked(self) -> list[Candidate]:
        return sorted(
            self.candidates, key=lambda each: (self._merit(each), each is self.best), reverse=True
        )

    def _is_wanted(self, candidate: Candidate) -> bool:
        return not (self._wants_another and candidate in self._declined)

    def _merit(self, candidate: Candidate) -> tuple[float, ...]:
        if candidate.attempt is None:
            return ()
        verdict = candidate.attempt.verdict
        # Among equal rewards, a wrong answer is nearer the mark than a crash or a placeholder.
        answers = any(test.actual for test in verdict.tests)
        changed, ignores_a_parameter = candidate.flaws if candidate.is_confirmed else _WORST_FLAWS
        return (
            candidate.is_current,
            verdict.reward,
            verdict.share,
            self._is_wanted(candidate),
            -changed,
            not ignores_a_parameter,
            not verdict.is_fragment,
            answers,
        )


def _digest(canonical_key: str) -> bytes:
    return hashlib.blake2b(canonical_key.encode(errors="replace"), digest_size=16).digest()
