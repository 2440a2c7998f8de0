"""How a run ended, as a status and in words."""

from lsr.core.review import warned
from lsr.session.offer import Offer
from lsr.session.results import Progress, Result, RunStatus
from lsr.session.session import Session

_MUCH_LONGER = 1.5


def result_of(session: Session, progress: Progress, *, was_cancelled: bool) -> Result:
    status = "cancelled" if was_cancelled else _status_of(session, progress)
    offer = session.offer
    strategy = session.trees.strategy
    name = session.function.distinct_name
    if status == "unverified":
        message = f"This draft of {name} has not been tested."
    elif offer:
        message = _described(session, offer, progress)
    elif was_cancelled:
        message = f"The search for {name} was cancelled."
    elif strategy and (replies := strategy.writer.bodiless_replies):
        message = f"The model's replies had no body for {name}. {replies[-1].why_it_has_no_body}"
    elif 0 < session.target.settings.tokens <= progress.tokens:
        message = (
            f"No whole body for {name} was written in {progress.tokens} tokens; raise `tokens`."
        )
    else:
        message = (
            f"No whole body for {name} was written and tested in {progress.seconds:.0f} s; "
            "raise the budget."
        )
    is_repeat = progress.verified and offer is not None and offer.is_repeat
    return Result(status, message, progress, is_repeat)


def _status_of(session: Session, progress: Progress) -> RunStatus:
    if session.mode == "draft":
        return "unverified"
    if progress.verified:
        return "passed"
    if progress.best is None:
        return "failed"
    if progress.is_stale:
        return "stale" if progress.best.verdict.share == 1 else "failed"
    return "unconfirmed" if progress.best.verdict.unconfirmed else "failed"


def _described(session: Session, offer: Offer, progress: Progress) -> str:
    name = session.function.distinct_name
    verdict = offer.verdict
    tried = f"{progress.candidates} candidate{'' if progress.candidates == 1 else 's'}"
    outcome = verdict.summary()
    if progress.is_stale:
        changed = min(session.tracker.changed, default=None)
        outcome += f" (before a change to {changed.name if changed else 'the workspace'})"
    rest = verdict.qualifications() + about_answers(offer) + warned(offer.warnings)
    if progress.verified and offer.is_repeat:
        return f"No other solution for {name} was found ({tried}); the last one {outcome}.{rest}"
    if verdict.share == 1:
        return f"{name} {outcome} ({tried}, {progress.seconds:.1f} s).{rest}"
    message = f"The best of {tried} for {name} {outcome}"
    if offer.is_the_present_body and verdict.failures:
        message = f"Nothing better than the present body was found. {message}"
    if verdict.confinement:
        return f"{message}: {verdict.confinement}"
    return f"{message}.{rest}{_what_was_cut(session, offer)}"


def about_answers(offer: Offer) -> str:
    """A sentence, with a space before it. They may be from another day, or from the editor."""
    count = len(offer.answers)
    if not count:
        return ""
    if count == 1:
        return " One test is an answer of yours."
    return f" {count} tests are answers of yours."


def _what_was_cut(session: Session, offer: Offer) -> str:
    strategy = session.trees.strategy
    body = offer.attempt.program.body
    if strategy is None:
        return ""
    if reason := strategy.writer.cuts.get(body):
        return f" It is cut short, because {reason}."
    longest = max((each.text.count("\n") for each in strategy.writer.rollouts), default=0)
    if longest > _MUCH_LONGER * max(each.body.count("\n") for each in session.pool.candidates):
        return f" A longer body had {longest} lines when the budget ran out; a larger one may help."
    return ""
