"""How one function on the board stands, as frozen data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lsr.board.entry import Entry
from lsr.core.errors import Code
from lsr.core.review import Question, Review
from lsr.session.results import Mode, Progress
from lsr.session.reviewing import review_on_show

State = Literal[
    "waiting", "searching", "testing", "stale", "passed", "unconfirmed", "failed", "error"
]


@dataclass(frozen=True)
class FunctionState:
    id: str
    name: str
    path: Path
    line: int  # From 1, or 0 if that is not known.
    mode: Mode
    state: State
    # Why it has no verdict, or what else to know before accepting it; or "".
    message: str
    code: Code | None
    progress: Progress
    review: Review
    # Whether it offers another body than the file has.
    has_body: bool
    # How many tests its answers make that are not saved yet.
    answers: int
    # Its tests run beside other new bodies; and the plan that makes them is still under way.
    is_one_of_several: bool
    is_in_a_plan: bool


def state_of(entry: Entry, kept_questions: tuple[Question, ...]) -> FunctionState:
    """`kept_questions` are for an entry without a session."""
    session = entry.session
    is_running = session is not None and session.last_run.is_under_way
    progress = Progress("searching" if is_running else "finished")
    review = Review(questions=kept_questions, is_outdated=True)
    error = entry.error
    if session:
        progress = session.progress(progress.phase)
        review = review_on_show(session)
        error = error or session.last_run.error
    message = str(error) if error else entry.remark
    if entry.is_overtaken and not message:
        message = f"You have written another body for {entry.subject.name} since."
    if entry.is_a_choice and not message:
        message = "The fault may lie in another function, so read this fix with care."
    return FunctionState(
        id=entry.subject.key,
        name=entry.subject.name,
        path=entry.subject.path,
        line=entry.line,
        mode=entry.mode,
        state=_state(entry, progress, has_error=error is not None),
        message="" if is_running else message,
        code=error.code if error else None,
        progress=progress,
        review=review,
        has_body=entry.program is not None,
        answers=len(
            [
                each
                for each in review.questions
                if each.answer in ("right", "wrong") and not each.is_saved
            ]
        ),
        is_one_of_several=bool(entry.batch) and not entry.stands_alone,
        is_in_a_plan=entry.job is not None,
    )


def _state(entry: Entry, progress: Progress, *, has_error: bool) -> State:
    run = entry.session.last_run if entry.session else None
    if run and run.is_under_way:
        return "searching" if run.writes else "testing"
    if progress.verified:
        return "passed"
    best = progress.best
    if entry.job and (best is None or best.verdict.share < 1):
        return "waiting"
    if has_error:
        return "error"
    if progress.is_stale or (best is None and (entry.finished or entry.needs_a_retest)):
        return "stale"
    return "unconfirmed" if best and best.verdict.unconfirmed else "failed"
