"""All the results that await the user. Any thread may ask how they stand."""

import contextlib
import dataclasses
import threading
import time
import uuid
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from lsr.board.entry import Entry, KeptResult
from lsr.board.overlay import Parts
from lsr.board.states import FunctionState, state_of
from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.core.layers import load_settings
from lsr.core.review import Question
from lsr.core.settings import Settings
from lsr.plan.jobs import Job
from lsr.plan.work import Work
from lsr.plan.written import Written, written_in
from lsr.review.answers.answers import Answers
from lsr.review.questions import Questions
from lsr.session.resources import Resources
from lsr.session.results import Mode
from lsr.session.session import Session
from lsr.session.target import Target, module_of
from lsr.source.function import Module
from lsr.workspace.keeping import Keeping, Subject


class Board:
    def __init__(self, resources: Resources, *, keeps_bodies: bool) -> None:
        self.resources = resources
        self.keeps_bodies = keeps_bodies
        self._keeping = Keeping(KeptResult, "results", resources.notify, is_on_disk=keeps_bodies)
        self._entries: dict[str, Entry] = {}
        self._lock = threading.RLock()
        # While some are being accepted, each of them is tested beside only these.
        self._together: Collection[Entry] = ()
        # The plans that are under way, each with the name of its batch.
        self._plans: dict[Work, str] = {}

    @property
    def entries(self) -> list[Entry]:
        """In the order in which they came."""
        return sorted(self._entries.values(), key=lambda entry: entry.came_at)

    def entry(self, key: str) -> Entry:
        if found := self._entries.get(key):
            return found
        raise LsrError("That result is no longer there", "search for its function again")

    def add(self, session: Session) -> Entry:
        """One function's search, which is tested on the files as the user has them."""
        with self._lock:
            entry = self._entry_for(session.subject, session.target.root, session.mode)
            is_a_new_review = session.is_review and session is not entry.session
            if is_a_new_review and entry.has_a_body_for(session.function):
                raise LsrError(
                    f"{session.subject.name} has a new body among the results",
                    "accept or discard that first",
                )
            entry.take_on(session, session.target)
            entry.job = None
            entry.stands_alone = True
            entry.is_a_choice = False
            entry.take_charge()
            return entry

    def add_written(
        self, targets: Sequence[Target], since: str | None, cancel: Cancel
    ) -> tuple[list[Entry], list[Written]]:
        """The present bodies, to review; and what cannot be tested. A new body keeps its place."""
        entries = []
        left_out = []
        for written in written_in(targets, self.resources.buffers, since, cancel):
            if written.error or written.function is None:
                left_out.append(written)
                continue
            subject = Subject.of(written.target.path, written.function)
            with self._lock:
                entry = self._entry_for(subject, written.target.root, "fix")
            if not (entry.job or entry.has_a_body_for(written.function)):
                session = Session(self.resources, written.target, "fix")
                session.review_the_present_body()
                session.callers = () if session.answers.expectations else written.callers
                entry = self.add(session)
                entry.needs_a_retest = True
            entries.append(entry)
        return entries, left_out

    @contextlib.contextmanager
    def following(self, work: Work) -> Iterator[list[Entry]]:
        """A plan's functions come on the board as it finds them. The list is filled at its end."""
        entries: list[Entry] = []
        earlier = (self._entries.get(job.subject.key) for job in work.turns.scope.jobs)
        batch = next((each.batch for each in earlier if each and each.batch), uuid.uuid4().hex)

        def on_session(job: Job) -> None:
            assert job.session
            with self._lock:
                self._entry_of(job, work).take_on(job.session, job.target)

        work.turns.on_session = on_session
        with self._lock:
            self._plans[work] = batch
        try:
            yield entries
        finally:
            with self._lock:
                entries += self._take_over(work)
                del self._plans[work]
            self.update()

    def _entry_of(self, job: Job, work: Work) -> Entry:
        entry = self._entry_for(job.subject, job.target.root, job.mode)
        if entry.job is not job:
            entry.hand_over_to(job)
        # Fixes of which one is to be chosen must not be tested beside each other.
        entry.is_a_choice = job in work.choices
        entry.batch = "" if entry.is_a_choice else self._plans[work]
        entry.created = tuple(work.turns.texts.created)
        return entry

    def _take_over(self, work: Work) -> list[Entry]:
        jobs = work.jobs
        entries = [self._entry_of(job, work) for job in jobs]
        for entry in self.entries:
            entry.note_the_offer()
            if entry.job and entry not in entries and entry.batch == self._plans[work]:
                self.remove(entry)  # It has turned out to need nothing.
        for entry, job in zip(entries, jobs, strict=True):
            if entry.session is None and entry.finished is None:
                entry.remark = job.message or f"{job.name} did not get its turn."
            entry.needs_a_retest = entry.session is None and entry.finished is not None
            entry.take_charge()
        return entries

    def restore(self, folder: Path) -> None:
        """Put back what was left unsaved at or below the folder. All of it is stale."""
        answers = self.resources.answers
        with self._lock:
            for subject in (*self._keeping.subjects_in(folder), *answers.subjects_in(folder)):
                kept = self._keeping.get(subject) or answers.get(subject)
                if subject.key in self._entries or kept is None:
                    continue
                entry = self._entry_for(subject, kept.root, "fix")
                entry.needs_a_retest = True
                if entry.to_keep() is None:
                    self.remove(entry)
                    continue
                with contextlib.suppress(LsrError):  # Its retest will say it.
                    self.configure(entry, load_settings(kept.root, self.resources.notify))
        self.tidy()

    def configure(self, entry: Entry, settings: Settings) -> None:
        entry.target = dataclasses.replace(entry.target, settings=settings)
        if entry.session and not entry.job:
            entry.session.retarget(dataclasses.replace(entry.session.target, settings=settings))

    def _entry_for(self, subject: Subject, root: Path, mode: Mode) -> Entry:
        if subject.key not in self._entries:
            kept = self._keeping.get(subject)
            latest = max((each.came_at for each in self._entries.values()), default=0)
            new = KeptResult(root, mode, came_at=max(time.time_ns(), latest + 1))
            entry = Entry(self.resources, subject, kept or new, self._parts_for)
            entry.last_kept = kept
            self._entries = {**self._entries, subject.key: entry}
        return self._entries[subject.key]

    def remove(self, entry: Entry) -> None:
        """With its finished body. Its answers stay."""
        with self._lock:
            self._entries = {key: each for key, each in self._entries.items() if each is not entry}
            self._keep(entry, None)

    def _keep(self, entry: Entry, kept: KeptResult | None) -> None:
        """Only news is written, and a body that another process has found is never written over."""
        stored = self._keeping.get(entry.subject)
        is_anothers = stored is not None and stored.finished and stored != entry.last_kept
        if kept != entry.last_kept and (not is_anothers or (kept and kept.finished)):
            self._keeping.put(entry.subject, kept)
            entry.last_kept = kept

    def remove_if_empty(self, key: str) -> None:
        entry = self._entries.get(key)
        if entry and not (entry.job or entry.program or entry.to_keep()):
            self.remove(entry)

    def discard(self, entry: Entry) -> None:
        """With its answers too."""
        self.resources.answers.put(entry.subject, None)
        self.remove(entry)

    def update(self) -> None:
        """Take note of what the searches have found, and keep it on disk."""
        with self._lock:
            for work in self._plans:
                for job in work.jobs:
                    self._entry_of(job, work)
            for entry in self.entries:
                entry.note_the_offer()
                self._keep(entry, entry.to_keep())

    def states(self) -> list[FunctionState]:
        self.update()
        return [state_of(entry, self._kept_questions(entry)) for entry in self.entries]

    def _kept_questions(self, entry: Entry) -> tuple[Question, ...]:
        if entry.session:
            return ()
        resources = self.resources
        answers = Answers(resources.answers, entry.subject, entry.target.root, resources.notify)
        questions = Questions(answers)
        questions.show(entry.rows)
        return questions.listed({})

    def tidy(self) -> None:
        """Look at the functions as the user has them. A body that is in its file is done with."""
        modules: dict[Path, Module] = {}
        self.update()
        for entry in self.entries:
            session = entry.session
            if entry.job or (session and session.last_run.is_under_way):
                continue
            path = entry.subject.path
            with contextlib.suppress(LsrError):  # It is in mid-edit, or its retest will say it.
                if path not in modules:
                    modules[path] = module_of(entry.target, self.resources.buffers)
                is_taken = entry.look_at(modules[path])
                if is_taken and not (entry.has_answers or (session and session.is_review)):
                    self.remove(entry)

    def look(self) -> None:
        """At the disk."""
        for entry in self.entries:
            if entry.session is None:
                entry.needs_a_retest = entry.needs_a_retest or entry.error is not None
            elif not entry.job:
                with contextlib.suppress(LsrError):  # Its retest will say it.
                    entry.session.tracker.look()

    @contextlib.contextmanager
    def only_beside_each_other(self, entries: Collection[Entry]) -> Iterator[None]:
        self._together = entries
        try:
            yield
        finally:
            self._together = ()

    def _parts_for(self, entry: Entry) -> Parts:
        if entry in self._together:
            group = list(self._together)
        elif entry.stands_alone:
            group = []
        else:
            batch = (each for each in self.entries if entry.batch and each.batch == entry.batch)
            group = [entry, *(each for each in batch if not each.is_overtaken)]
        created = dict.fromkeys(new for each in group for new in each.created)
        others = (each for each in group if each is not entry)
        return Parts(
            tuple(created), {each: each.finished.program for each in others if each.finished}
        )
