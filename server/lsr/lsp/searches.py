"""The editor's one search: running it, and keeping its result in step with the document."""

import dataclasses
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from lsr.actions.generate import Generation, Mode, Progress, outcome_message
from lsr.actions.job import Job
from lsr.actions.lab import Lab
from lsr.core.errors import LsrError
from lsr.core.protocols import Sampling
from lsr.lsp import messages
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.offers import Offers
from lsr.lsp.problems import Problems
from lsr.lsp.session import Session
from lsr.search.tree import Node

# A result is tested again if the user has edited meanwhile, but not for ever.
_MOST_RETESTS = 3


class Searches:
    def __init__(
        self, editor: Editor, model: ModelThread, problems: Problems, offers: Offers
    ) -> None:
        self._offers = offers
        self._editor, self._model, self._problems = editor, model, problems
        self.lab = Lab(editor.warn_once, watch=True)
        self.session: Session | None = None
        self._started = 0

    @property
    def is_running(self) -> bool:
        return self.session is not None and self.session.running

    async def start(
        self, document: Document, job: Job, mode: Mode, token: types.ProgressToken | None
    ) -> dict[str, Any]:
        anchor = Anchor.to(document.uri, job.function())
        old = self.session
        same = old and (old.anchor.uri, old.anchor.heading, old.generation.mode) == (
            anchor.uri,
            anchor.heading,
            mode,
        )
        if old and same and mode == "generate" and old.job.settings == job.settings:
            generation = old.generation  # What it has written is rescored, not written again.
        else:
            generation = Generation(
                self.lab, self._model.engines, mode, Sampling(seed=self._started)
            )
        self._started += 1
        generation.reading = self._offers.workspace(job.root)
        return await self._run(Session(self._editor, anchor, job, generation), token, decline=False)

    async def resume(self, token: types.ProgressToken | None, decline: bool) -> dict[str, Any]:
        """Keep searching in the same tree; with `decline`, for a solution other than the last."""
        old = self.session
        document = self._editor.documents.get(old.anchor.uri) if old else None
        function = old.anchor.find(document, any_body=True) if old else None
        if not (old and document and function):
            raise LsrError("There is no search to go on with; run Generate function with LSR.")
        job = await self._editor.job(document, function.node.lineno - 1)
        job = dataclasses.replace(job, tests=old.job.tests, exclude=old.job.exclude)
        return await self._run(
            Session(self._editor, Anchor.to(document.uri, function), job, old.generation),
            token,
            decline,
        )

    async def _run(
        self, session: Session, token: types.ProgressToken | None, decline: bool
    ) -> dict[str, Any]:
        self.dismiss()
        self.session = session
        self._model.idle_unload = session.job.settings.idle_unload
        self.publish()
        try:
            async with self._editor.progress(
                f"LSR: {session.anchor.name}", token, session.cancel
            ) as report:
                await self._model.run(lambda: self._search(session, report, decline))
                for _ in range(_MOST_RETESTS):
                    if not self._renew_job(session):
                        break
                    await self._model.run(lambda: self._search(session, report, False))
        except BaseException:
            session.dismissed = True
            raise
        finally:
            session.running = False
            if session is self.session:
                self.publish()
        return await self._conclude(session)

    def _search(self, session: Session, report: Callable[[str], None], decline: bool) -> None:
        """On the model's thread."""
        assert self._editor.loop
        if decline and session.generation.search:
            session.generation.search.decline_best()
        for progress in session.generation.run(session.job, session.cancel.is_set):
            self._editor.loop.call_soon_threadsafe(self._show, session, progress, report)

    def _show(self, session: Session, progress: Progress, report: Callable[[str], None]) -> None:
        session.progress = progress
        if session is self.session and not session.dismissed:
            counts = f", {progress.candidates} tried, {progress.seconds_left:.0f} s left"
            label = messages.label(progress, session.generation.mode, True)
            report(label + (counts if progress.phase == "searching" else ""))
            self.publish()

    def _renew_job(self, session: Session) -> bool:
        """If a passing result predates an edit, aim the job at the present text."""
        best, function = session.progress.best, session.function
        if (
            session.cancel.is_set()
            or not (best and best.verdict.is_pass and function)
            or session.is_current
        ):
            return False
        session.job = dataclasses.replace(
            session.job, locator=function.node.lineno, buffers=self._editor.buffers()
        )
        return True

    async def _conclude(self, session: Session) -> dict[str, Any]:
        best, name = session.progress.best, session.anchor.name
        if session.cancel.is_set():
            return {"status": "cancelled", "message": f"The search for {name} was cancelled."}
        if session.generation.mode == "draft":
            return {"status": "unverified", "message": f"This draft of {name} has not been tested."}
        passed, message = (
            bool(best and best.verdict.is_pass),
            outcome_message(name, session.progress),
        )
        if best:
            self._problems.show(session.anchor, best.verdict, "LSR's best attempt")
        function = session.function
        if passed and best and function and best.program.body == function.body:
            self.dismiss()
            message = f"{name} already {best.verdict.summary()}."
        elif passed and not self._editor.streams and not await session.apply():
            message = (
                f"{name} was left alone, because the file changed meanwhile; run the command again."
            )
            return {"status": "stale", "message": message}
        counts = {"passed": best.verdict.passed, "total": best.verdict.total} if best else {}
        return {"status": "passed" if passed else "failed", "message": message, **counts}

    def publish(self) -> None:
        if self.session and self._editor.streams:
            self._editor.server.protocol.notify("lsr/progress", self.session.snapshot())

    def document_changed(self, uri: str) -> None:
        session = self.session
        if not session or session.dismissed:
            return
        document = self._editor.documents.get(uri)
        # While the text does not parse, the user may well be typing elsewhere.
        is_gone = document is None or (document.module and not session.function)
        if uri == session.anchor.uri and is_gone:
            self.dismiss()
        else:
            self.publish()

    def dismiss(self) -> None:
        if self.session and not self.session.dismissed:
            self.session.dismissed = True
            self.session.cancel.set()
            self._problems.clear(self.session.anchor.uri)
            self.publish()

    def node(self, number: int) -> Node:
        search = self.session and self.session.generation.search
        found = (
            next((node for node in search.root.walk() if node.id == number), None)
            if search
            else None
        )
        if found is None:
            raise LsrError("That line belongs to an earlier search; choose another.")
        return found

    def take(self, number: int) -> None:
        """Show a node's program in place of the best one."""
        attempt, old = self.node(number).attempt, self.session
        function = (
            old.anchor.find(self._editor.documents.get(old.anchor.uri), any_body=True)
            if old
            else None
        )
        if not (old and attempt and function):
            raise LsrError(
                "That program can no longer be taken; run Generate function with LSR again."
            )
        self.dismiss()
        progress = dataclasses.replace(old.progress, phase="finished", best=attempt)
        self.session = Session(
            self._editor,
            Anchor.to(old.anchor.uri, function),
            old.job,
            old.generation,
            progress,
            running=False,
        )
        self.publish()
