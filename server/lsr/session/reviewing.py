"""Reviewing a session's offer: its examples, and rivals to compare it with."""

import contextlib

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import Stopped
from lsr.core.review import Example, Review
from lsr.model.holder import identity_of
from lsr.prompt.gathering import importable_for
from lsr.review.answers.home import home_for
from lsr.review.examples.choosing import brought_up_to_date
from lsr.review.examples.trials import trials_of
from lsr.review.reviewing import NOTHING_TO_ASK, review_of
from lsr.search.strategy import Strategy
from lsr.session.judges import judge_for
from lsr.session.session import Session

_RIVAL_TOKENS = 300
_RIVAL_SECONDS = 8.0
_ENOUGH_RIVALS = 3


def review_on_show(session: Session) -> Review:
    """As the last review has left it, with the answers as they are now. It runs nothing."""
    questions = session.questions
    offer = session.offer
    laid = session.answers.laid_over(session.tracker.buffers())
    listed = questions.listed(laid.added if laid else {})
    is_reviewed = offer is not None and offer.attempt is questions.reviewed
    if not (offer and is_reviewed) or session.is_stale(offer):
        return Review(questions=listed, is_outdated=True)
    examples = tuple(each.example for each in listed if not each.answer)
    return Review(examples, "" if examples else questions.note or NOTHING_TO_ASK, listed)


class Reviewing:
    """Nothing here replaces the offer."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._resources = session.resources
        # The parent of the tokens of the work that is under way.
        self._under_way = Cancel()

    def cancel(self) -> None:
        """Stop what is under way. What starts later is not affected."""
        stopped = self._under_way
        self._under_way = Cancel()
        stopped.set()

    def review(self, cancel: Cancel = NEVER) -> Review:
        session = self._session
        questions = session.questions
        cancel = self._under_way.or_when(cancel.is_set)
        with self._resources.turn:
            offer = session.verified_offer()
            if offer is None:
                return self._without_examples("Only a body that passes its tests gets examples.")
            try:
                suite = session.suite(cancel)
                rows, questions.note = review_of(
                    suite,
                    offer.program,
                    session.rivals,
                    questions.rows,
                    unanswered=len(questions.open_rows),
                    is_fix=session.mode == "fix",
                )
            except Stopped:
                return self._without_examples("Cancelled.")
            questions.home = home_for(suite)
            questions.show(rows)
            questions.reviewed = offer.attempt
            return review_on_show(session)

    def _without_examples(self, note: str) -> Review:
        return Review((), note, review_on_show(self._session).questions, is_outdated=True)

    def compare(self, call: str) -> Example:
        session = self._session
        row = session.questions.row_to_answer(call)
        with self._resources.turn:
            offer = session.verified_offer()
            if offer and session.rivals:
                with trials_of(session.suite(NEVER), offer.program) as trials:
                    [compared] = brought_up_to_date([row], trials, session.rivals)
                row = row.with_others_of(compared)
                session.questions.show([row])
        return row.example

    def seek_rivals(self, cancel: Cancel) -> bool:
        """Search on for a moment, with the tree as it stands. Whether another body has passed."""
        session = self._session
        cancel = self._under_way.or_when(cancel.is_set)
        with self._resources.turn:
            if session.verified_offer() is None or self._resources.is_searching:
                return False
            if not session.trees.writes_with(identity_of(session.target.settings)):
                return False
            known = len(session.rivals)
            session.pool.settle_for_the_best()
            with (
                self._resources.claimed_by(cancel),
                self._resources.models.naming_the_server(),
                contextlib.suppress(Stopped),
            ):
                self._write_rivals(cancel)
            return len(session.rivals) > known

    def _write_rivals(self, cancel: Cancel) -> None:
        interruption = cancel.or_after(_RIVAL_SECONDS, self._resources.clock)
        strategy = self._strategy(cancel)
        writer = strategy.writer
        writer.cancel = interruption
        writer.token_budget = writer.tokens + _RIVAL_TOKENS
        try:
            while len(self._session.rivals) < _ENOUGH_RIVALS and not interruption.is_set():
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
