"""What a session would change in the user's files, and saving it: the offer, and the answers."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.session.session import Session
from lsr.source.edit import edits_for
from lsr.workspace.saving import Change, write_all


def changes_of(session: Session) -> list[Change]:
    """Those of the offer and the answers together."""
    answered = answered_changes_of(session)
    offer = session.offer
    if offer is None or offer.is_the_present_body:
        return answered
    path = session.target.path
    body = Change(path, offer.function.module.original, edits_for(offer.function, offer.program))
    if answered and answered[0].path == path:  # The text that was tested has the answers already.
        return [Change.between(path, answered[0].before, body.after)]
    return [*answered, body]


def answered_changes_of(session: Session) -> list[Change]:
    return with_answers([], [session], session.resources.buffers)


def with_answers(
    changes: Iterable[Change], sessions: Iterable[Session], buffers: Mapping[Path, str]
) -> list[Change]:
    """These changes, and on top of them the tests from each session's answers."""
    by_path = {change.path: change for change in changes}
    for session in sessions:
        texts = {**buffers, **{path: change.after for path, change in by_path.items()}}
        if laid := session.answers.to_save(texts):
            before = by_path[laid.path].before if laid.path in by_path else laid.before
            by_path[laid.path] = Change.between(laid.path, before, laid.after)
    return list(by_path.values())


class UnsavedTests:
    """The tests that some sessions' answers make now. More may come while these are saved."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        self._laid = {each: each.answers.laid_over(each.resources.buffers) for each in sessions}

    def note_as_saved(self) -> None:
        for session, laid in self._laid.items():
            if laid:
                session.questions.note_as_saved(laid.added)


def write_with(changes: list[Change], sessions: Iterable[Session]) -> None:
    """`changes` hold the tests of these sessions' answers."""
    tests = UnsavedTests(sessions)
    write_all(changes)
    tests.note_as_saved()


def write_answers(session: Session) -> None:
    write_with(answered_changes_of(session), [session])


def write(session: Session) -> None:
    """Only an offer that passes the tests as they are now."""
    if not session.verified_offer():
        raise _refusal(session)
    if session.is_one_of_several:
        raise LsrError(
            f"{session.function.distinct_name} was tested beside other new bodies",
            "accept it through the results that hold them",
        )
    write_with(changes_of(session), [session])


def forget_answers(session: Session) -> None:
    session.answers.remove([row.call for row in session.questions.rows])


def _refusal(session: Session) -> LsrError:
    offer = session.offer
    name = session.function.distinct_name
    if offer and session.is_stale(offer):
        return LsrError(
            f"The workspace changed during the search, so {session.target.path} was left alone",
            "run again or apply the diff by hand",
        )
    if offer and offer.verdict.unconfirmed:
        why = offer.verdict.qualifications()
        return LsrError(f"{name} is not confirmed, so it was not written.{why}")
    return LsrError(f"No body of {name} passes its tests", "keep searching")
