"""What a session would change in the user's files, and saving it: the offer, and the answers."""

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
    if not session.answers.expectations:
        return []
    laid = session.answers.laid_over(session.tracker.buffers())
    if not laid:
        raise LsrError("The file for your answers' tests cannot be read now", "mend it first")
    return [Change.between(laid.path, laid.before, laid.after)]


def write_answers(session: Session) -> None:
    write_all(answered_changes_of(session))
    forget_answers(session)


def write(session: Session) -> None:
    """Only an offer that passes the tests as they are now."""
    if not session.verified_offer():
        raise _refusal(session)
    write_all(changes_of(session))
    forget_answers(session)


def forget_answers(session: Session) -> None:
    session.answers.expectations = ()


def _refusal(session: Session) -> LsrError:
    offer = session.offer
    name = session.function.qualname
    if offer and session.is_stale(offer):
        return LsrError(
            f"The workspace changed during the search, so {session.target.path} was left alone",
            "run again or apply the diff by hand",
        )
    if offer and offer.verdict.unconfirmed:
        why = offer.verdict.qualifications()
        return LsrError(f"{name} is not confirmed, so it was not written.{why}")
    return LsrError(f"No body of {name} passes its tests", "keep searching")
