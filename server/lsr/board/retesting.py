"""Testing the board's bodies again, after a change or a restart. It needs no model."""

from collections.abc import Iterable, Iterator

from lsr.board.board import Board
from lsr.board.entry import Entry
from lsr.core import log
from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.judge.confirm.runs import SharedRuns
from lsr.session.control import RunOptions
from lsr.session.reviewing import Reviewing
from lsr.session.run import Run


def is_due(entry: Entry) -> bool:
    session = entry.session
    if entry.job or (session and session.last_run.is_under_way):
        return False
    if entry.needs_a_retest or entry.lacks_its_finished_body:
        return True
    if session is None:
        return False
    if session.tracker.is_stale:
        return True
    offer = session.offer
    if offer is None:  # A search may have been stopped before it tested the finished body.
        return entry.finished is not None and session.last_run.error is None
    if offer is entry.retested:  # What a retest has left unsettled would only be so again.
        return False
    verdict = offer.verdict
    awaits_the_suite = verdict.share == 1 and verdict.unconfirmed and not verdict.gaps
    lacks_examples = verdict.is_pass and session.questions.reviewed is not offer.attempt
    return session.is_stale(offer) or awaits_the_suite or lacks_examples


def retest(
    board: Board, entries: Iterable[Entry], cancel: Cancel, *, reviews: bool = True
) -> Iterator[Entry]:
    """It yields an entry whenever there is something new to show of it."""
    shared = SharedRuns()
    with board.resources.claimed_by(cancel):
        for entry in entries:
            if cancel.is_set():
                return
            entry.needs_a_retest = False
            try:
                yield from _retest_one(
                    entry, RunOptions(writes=False, shared_runs=shared), cancel, reviews=reviews
                )
            except LsrError as error:  # Its state says it.
                log.failure(error)
                entry.error = None if entry.session else error
            entry.retested = entry.session.offer if entry.session else None
            entry.needs_a_retest = cancel.is_set()
            board.update()
            yield entry


def _retest_one(
    entry: Entry, options: RunOptions, cancel: Cancel, *, reviews: bool
) -> Iterator[Entry]:
    session = entry.opened()
    entry.remark = ""
    if entry.finished and entry.lacks_its_finished_body:
        session.pool_a_body(entry.finished.program.body)
    if not session.verified_offer():
        run = Run(session, options, cancel)
        try:
            for _ in run:
                yield entry
        finally:
            run.end()
    if reviews:
        Reviewing(session).review(cancel)
