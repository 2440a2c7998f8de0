"""The user's side of a review. None of it waits for a search, which may be another function's."""

import contextlib
import re
from collections.abc import Iterator
from typing import get_args

from lsr.core.cancel import NEVER
from lsr.core.errors import LsrError
from lsr.core.review import Answer, Example
from lsr.judge.confirm.hashing import may_follow_hashes
from lsr.judge.run.suite import Suite
from lsr.review.answers.answers import Given
from lsr.review.answers.home import Home, home_for
from lsr.review.answers.own_calls import call_from
from lsr.review.answers.replies import confirming, correcting
from lsr.review.effects import reads_the_clock
from lsr.review.examples.choosing import own_row
from lsr.review.examples.rows import Row
from lsr.review.examples.trials import trials_of
from lsr.review.reviewing import refuse_if_it_follows_hashes
from lsr.session.session import Session
from lsr.session.target import follow


def answer(session: Session, call: str, reply: Answer, value: str, outcome: str | None) -> None:
    """`outcome` is the one that the user has seen, if that is known."""
    row = session.questions.row_to_answer(call)
    if reply not in get_args(Answer):
        raise LsrError(f"There is no answer {reply!r}", "choose right, wrong or skip")
    is_about_the_outcome = reply == "right" or (reply == "wrong" and not value.strip())
    if is_about_the_outcome and outcome not in (None, row.example.outcome):
        raise LsrError(f"Now {row.example.worded}", "answer that again", "bad-answer")
    expectation = None
    if reply == "right":
        expectation = confirming(row)
        _refuse_an_unsteady_outcome(session, row)
    elif reply == "wrong":
        is_a_change = row not in session.questions.open_rows
        expectation = correcting(row, value.strip(), session.function, is_a_change=is_a_change)
    session.answers.add(Given(row, reply, expectation), _home_of(session))


def withdraw(session: Session, call: str) -> None:
    session.answers.remove([session.questions.row_to_answer(call).call])


def ask(session: Session, code: str) -> Example:
    """Add a call that the user has written, with what the body on offer gives for it."""
    offer = session.offer
    if offer is None:
        raise LsrError("There is no body to try that on", "search for one first")
    with _own_suite(session) as suite, trials_of(suite, offer.program) as trials:
        trials.seeds()  # It learns where the names in the tests' values come from.
        call, origins = call_from(code, suite.function, trials.origins)
        trials.origins |= origins
        row = own_row(call, trials, session.rivals)
    if not row.own:
        raise LsrError(
            f"{call.shown} fails before it reaches {session.function.name}, takes too long, "
            "or gives too much to show",
            "correct it, or make it smaller",
            "bad-answer",
        )
    if not row.own.get("lines") and not session.function.node.decorator_list:
        raise LsrError(f"That does not run {session.function.name}", "call it", "bad-answer")
    known = {each.call: each for each in session.questions.rows}
    if call not in known:
        session.questions.show([row])
    return known.get(call, row).example


def _refuse_an_unsteady_outcome(session: Session, row: Row) -> None:
    reviewed = session.questions.reviewed or (session.offer.attempt if session.offer else None)
    if reviewed is None:
        return
    target = session.target
    # Only numbers are sure to have the same hash in every run.
    values = row.call.shown.replace(session.function.name, "") + row.example.outcome
    has_more_than_numbers = re.search(r"['A-Za-z]", values)
    index = session.resources.index(target.root, target.path)
    if has_more_than_numbers and may_follow_hashes(index, target.path, reviewed.program):
        with _own_suite(session) as suite:
            refuse_if_it_follows_hashes(row, suite, reviewed.program)
    if reads_the_clock(reviewed.program.body):
        session.resources.notify(
            "The body reads the clock, so a test of an example may fail on another day."
        )


def _home_of(session: Session) -> Home:
    if home := session.answers.home or session.questions.home:
        return home
    with _own_suite(session) as suite:
        return home_for(suite)


@contextlib.contextmanager
def _own_suite(session: Session) -> Iterator[Suite]:
    """On the files as they are now, in the sandbox that checks use."""
    resources = session.resources
    with resources.check_turn:
        basis = session.tracker.look()
        function = follow(session.function, session.target, basis.version.unsaved)
        yield resources.check_suites.prepare(basis, function, NEVER).suite
