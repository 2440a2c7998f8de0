"""One function on the board: its search, and the latest body of it that has passed."""

import ast
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsr.board.overlay import Overlay, Parts
from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.plan.jobs import Job
from lsr.plan.missing import Missing
from lsr.review.examples.rows import Row
from lsr.session.definitions import text_of
from lsr.session.offer import Offer
from lsr.session.resources import Resources
from lsr.session.results import Mode
from lsr.session.session import Session
from lsr.session.target import Target, module_of
from lsr.session.tracking import Buffers
from lsr.source.function import Function, Module
from lsr.source.text import parse
from lsr.workspace.keeping import Subject


@dataclass(frozen=True)
class Finished:
    """A body that has passed, and the function as it was then."""

    program: Program
    heading: str
    old_body: str

    def __post_init__(self) -> None:
        parse(self.program.body)  # It may come from a damaged file.


@dataclass(frozen=True)
class KeptResult:
    """What it takes to put an entry back after a restart. No verdict is among it."""

    root: Path
    mode: Mode
    tests: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    finished: Finished | None = None
    rows: tuple[Row, ...] = ()
    batch: str = ""
    created: tuple[Missing, ...] = ()
    is_a_choice: bool = False
    came_at: int = 0  # In nanoseconds. It keeps the entries in their order.


class Entry:
    def __init__(
        self,
        resources: Resources,
        subject: Subject,
        kept: KeptResult,
        parts_for: Callable[["Entry"], Parts],
    ) -> None:
        """`parts_for` gives what is to be laid over the files for an entry's tests."""
        self._resources = resources
        self._overlay = Overlay(resources, lambda: parts_for(self))
        self.subject = subject
        self.target = Target(
            subject.path,
            subject.identity.qualname,
            kept.root,
            tests=kept.tests,
            exclude=kept.exclude,
        )
        self.mode = kept.mode
        self.came_at = kept.came_at
        self.finished = kept.finished
        self.rows = kept.rows
        # The bodies of one batch come from one plan, and are tested beside each other.
        self.batch = kept.batch
        # It is tested on the user's own texts, although the rest of its batch sees its body.
        self.stands_alone = False
        self.created = kept.created
        # A fix of another function would mend the same test.
        self.is_a_choice = kept.is_a_choice
        # What this process has last read from the disk or written there.
        self.last_kept: KeptResult | None = None
        self.session: Session | None = None
        # While it is set, a plan is in charge of the session.
        self.job: Job | None = None
        # Why it has no body, until its next run.
        self.remark = ""
        self.error: LsrError | None = None
        self.line = 0
        # The user has written another body since the finished one was found.
        self.is_overtaken = False
        # The offer with which its last retest ended.
        self.retested: Offer | None = None
        self.needs_a_retest = False

    @property
    def program(self) -> Program | None:
        """The body to show, unless that is the one in the file."""
        offer = self.session.offer if self.session else None
        if offer is None:
            return self.finished.program if self.finished else None
        return None if offer.is_the_present_body else offer.program

    @property
    def has_answers(self) -> bool:
        kept = self._resources.answers.get(self.subject)
        return kept is not None and any(each.expectation for each in kept.given)

    def has_a_body_for(self, function: Function) -> bool:
        """One that is not in it yet. The user may have taken it only a moment ago."""
        return bool(self.finished) and not self._is_finished_as(function)

    def _is_finished_as(self, function: Function) -> bool:
        return self.finished is not None and _is_alike(function.body, self.finished.program.body)

    def find_in(self, module: Module) -> Function:
        identity = self.subject.identity
        alike = module.with_role(identity.qualname, identity.role)
        if len(alike) <= identity.position:
            cause = f"{self.subject.name} is no longer in {self.subject.path.name}"
            raise LsrError(cause, "put it back, or discard this result", "function-gone")
        return alike[identity.position]

    def take_on(self, session: Session, target: Target) -> None:
        """A new search. It starts with what was found for the same signature and docstring."""
        self.note_the_offer()
        if session is not self.session:
            finished = self.finished
            if finished is None or finished.heading == text_of(session.function).heading:
                session.questions.show(self.rows)
                if finished and session.function.body == finished.old_body:
                    session.pool_a_body(finished.program.body)
        self.mode = session.mode
        self._start_over(session, target, session.function)

    def hand_over_to(self, job: Job) -> None:
        """A plan is in charge, until `take_charge`."""
        self.note_the_offer()
        self.job = job
        self.stands_alone = False
        self._start_over(job.session, job.target, job.function)

    def _start_over(self, session: Session | None, target: Target, function: Function) -> None:
        self.session = session
        self.target = target
        self.line = function.node.lineno
        self.remark = ""
        self.error = None

    def take_charge(self) -> None:
        """From now on its tests see the board's bodies, and no longer a plan's."""
        self.job = None
        if self.session:
            self._overlay.renewed()
            self.session.tracker.buffers = self._buffers
            self.session.retarget(self.target)

    def opened(self) -> Session:
        """Its session, which a restored entry gets on first use."""
        if self.job and self.session is None:
            raise LsrError(
                f"{self.subject.name} is waiting for its turn", "try again after the run"
            )
        buffers = self._overlay.renewed()
        if self.session is None:
            line = self.find_in(module_of(self.target, buffers)).node.lineno
            target = dataclasses.replace(self.target, locator=line)
            session = Session(self._resources, target, self.mode, buffers=self._buffers)
            session.questions.show(self.rows)
            if self.finished:
                session.pool_a_body(self.finished.program.body)
            elif not session.function.is_stub:
                session.review_the_present_body()
            self.session = session
        self.error = None
        return self.session

    def _buffers(self) -> Buffers:
        if self.session and self.session.last_run.is_under_way:
            return self._overlay.renewed()
        return self._overlay.unless_outdated()

    def note_the_offer(self) -> None:
        session = self.session
        if session is None:
            return
        self.rows = tuple(session.questions.unsaved_rows)
        offer = session.offer
        if offer is None or offer.verdict.share < 1 or offer.is_the_present_body:
            return
        if self.finished is None or self.finished.program != offer.program:
            self.finished = Finished(
                offer.program, text_of(offer.function).heading, offer.function.body
            )
            self.is_overtaken = False

    @property
    def lacks_its_finished_body(self) -> bool:
        """A new search has ended without a pass, so the one from before it is still the best."""
        session = self.session
        if session is None or self.finished is None:
            return False
        has_a_pass = session.offer is not None and session.offer.verdict.share == 1
        return not has_a_pass and not session.has_pooled(self.finished.program.body)

    def look_at(self, module: Module) -> bool:
        """At the function as the user has it. Whether the user has taken the body on offer."""
        function = self.find_in(module)
        self.line = function.node.lineno
        if self._is_finished_as(function):
            self.finished = None
            return True
        is_changed = self.finished is not None and function.body != self.finished.old_body
        self.is_overtaken = is_changed and not function.is_stub
        offer = self.session.offer if self.session else None
        if offer is None or (offer.is_the_present_body and self.finished):
            return False
        return _is_alike(function.body, offer.program.body)

    def to_keep(self) -> KeptResult | None:
        if not (self.finished or self.has_answers):
            return None
        target = self.target
        return KeptResult(
            target.root,
            self.mode,
            target.tests,
            target.exclude,
            self.finished,
            self.rows,
            self.batch,
            self.created,
            self.is_a_choice,
            self.came_at,
        )


def _is_alike(first: str, second: str) -> bool:
    """An editor may format a body as it takes it."""
    try:
        return first == second or ast.dump(parse(first)) == ast.dump(parse(second))
    except SyntaxError:
        return False
