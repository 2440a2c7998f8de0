"""Reviewing a session's offer: examples, the user's answers, and rivals to compare it with."""

import contextlib
from typing import get_args

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.core.review import Answer, Example, Review
from lsr.core.verdict import Program
from lsr.model.holder import identity_of
from lsr.prompt.gathering import importable_for
from lsr.review.examples.choosing import Row, compared
from lsr.review.examples.trials import trials_of
from lsr.review.reviewing import refuse_an_unsteady_outcome, review_of
from lsr.search.strategy import Strategy
from lsr.session.judges import judge_for
from lsr.session.offer import Offer
from lsr.session.session import Session

_RIVAL_TOKENS = 300
_RIVAL_SECONDS = 8.0
_ENOUGH_RIVALS = 3


class Reviewing:
    """Nothing here replaces the offer."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._resources = session.resources
        self._rows: dict[str, Row] = {}
        # The parent of the tokens of the work that is under way.
        self._under_way = Cancel()

    def cancel(self) -> None:
        """Stop what is under way. What starts later is not affected."""
        stopped = self._under_way
        self._under_way = Cancel()
        stopped.set()

    def review(self, cancel: Cancel = NEVER) -> Review:
        session = self._session
        cancel = self._under_way.or_when(cancel.is_set)
        with self._resources.turn:
            offer = session.verified_offer()
            if offer is None:
                return Review(note="Only a body that passes its tests gets examples.")
            try:
                review, rows = review_of(
                    session.suite(cancel),
                    offer.program,
                    self._rivals_of(offer),
                    session.answers.waved,
                    is_fix=session.mode == "fix",
                )
            except Stopped:
                return Review(note="Cancelled.")
            self._rows |= {row.example.call: row for row in rows}
            return review

    def compare(self, call: str) -> Example:
        row = self._row(call)
        with self._resources.turn:
            offer = self._session.verified_offer()
            rivals = self._rivals_of(offer) if offer else []
            if rivals:
                with trials_of(self._session.suite(NEVER), rivals[0]) as trials:
                    row = compared(row, trials, rivals)
                self._rows[call] = row
        return row.example

    def answer(self, call: str, answer: Answer, value: str) -> None:
        session = self._session
        row = self._row(call)
        if answer not in get_args(Answer):
            raise LsrError(f"There is no answer {answer!r}", "choose right, wrong or skip")
        with self._resources.turn:
            suite = session.suite(NEVER)
            if answer == "right" and session.offer:
                refuse_an_unsteady_outcome(
                    row, suite, session.offer.program, self._resources.notify
                )
            session.answers.add(row, answer, value, suite, self._resources.notify)

    def seek_rivals(self, cancel: Cancel) -> bool:
        """Search on for a moment, with the tree as it stands. Whether another body has passed."""
        session = self._session
        cancel = self._under_way.or_when(cancel.is_set)
        with self._resources.turn:
            offer = session.verified_offer()
            if offer is None or self._resources.is_searching:
                return False
            if not session.trees.writes_with(identity_of(session.target.settings)):
                return False
            known = len(self._rivals_of(offer))
            session.pool.settle_for_the_best()
            with self._resources.claimed_by(cancel), contextlib.suppress(Stopped):
                self._write_rivals(offer, cancel)
            return len(self._rivals_of(offer)) > known

    def _write_rivals(self, offer: Offer, cancel: Cancel) -> None:
        interruption = cancel.or_after(_RIVAL_SECONDS, self._resources.clock)
        strategy = self._strategy(cancel)
        writer = strategy.writer
        writer.cancel = interruption
        writer.token_budget = writer.tokens + _RIVAL_TOKENS
        try:
            while len(self._rivals_of(offer)) < _ENOUGH_RIVALS and not interruption.is_set():
                if strategy.pool.untested:
                    strategy.test(strategy.pool.untested[0])
                elif strategy.is_exhausted:
                    return
                else:
                    strategy.step()
        finally:
            writer.model.stop_writing()

    def _strategy(self, cancel: Cancel) -> Strategy:
        session = self._session
        suite = session.suite(cancel)
        strategy = session.trees.judged_by(judge_for(session, suite, importable_for(suite)))
        strategy.writer.model = self._resources.models.get(session.target.settings, cancel)
        return strategy

    def _rivals_of(self, offer: Offer) -> list[Program]:
        """The other bodies that pass the chosen tests."""
        passes = (each.attempt for each in self._session.pool.candidates if each.passes)
        return [each.program for each in passes if each and each.program != offer.program]

    def _row(self, call: str) -> Row:
        if call not in self._rows:
            raise LsrError("That is no example of this search", "ask for its examples again")
        return self._rows[call]
