"""What a search proposes, as it applies to the document right now."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

from lsprotocol import types

from lsr.api import Attempt, Cancel, LsrError, Mode, Program, Progress, Review, Search, Verdict
from lsr.api.editing import Function, compiling_start, edits_for
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.messages import ChangedFile, SearchProgress


@dataclass(eq=False)
class Proposal:
    editor: Editor
    anchor: Anchor
    search: Search
    mode: Mode
    running: bool = True
    is_stopped: bool = False
    is_taken: bool = False
    # Once dismissed, it is not shown again; its search stays, to be resumed.
    dismissed: bool = False
    # Until its run has begun, the search still holds the state of the run before.
    has_begun: bool = False
    # It stays on show although it changes nothing: the user has asked for its examples.
    is_review: bool = False
    review: Review = field(default_factory=Review)
    reviewed: Attempt | None = None
    wants_rivals: bool = True

    def renew_review(self, progress: Progress) -> bool:
        """On the model's thread. Whether there is something new to show."""
        is_due = (
            progress.verified
            and progress.phase != "confirming"
            and progress.best is not self.reviewed
        )
        if is_due and not self.is_stopped:
            self.review = self.search.review()
            self.reviewed = progress.best
        return is_due

    def seek_rivals(self, on_news: Callable[[], object]) -> None:
        """On the model's thread."""

        def is_unwanted() -> bool:
            return not self.wants_rivals or self.dismissed or self.search.has_changed

        with contextlib.suppress(LsrError):  # The next run would say it.
            if (
                not is_unwanted()
                and self.search.seek_rivals(Cancel(is_unwanted))
                and not is_unwanted()
            ):
                self.review = self.search.review()
                on_news()

    def stop(self) -> None:
        self.is_stopped = True
        if self.has_begun and not self.dismissed:  # Else the search may serve a later proposal.
            self.search.cancel()

    @property
    def progress(self) -> Progress:
        """Never a copy that was kept: that could outlive an edit."""
        return self.search.progress(disk=False) if self.has_begun else Progress("finding tests")

    @property
    def document(self) -> Document | None:
        return self.editor.documents.get(self.anchor.uri)

    @property
    def function(self) -> Function | None:
        return self.anchor.find(self.document)

    def edits(self, progress: Progress | None = None) -> list[types.TextEdit]:
        """The best body so far, then its imports."""
        document = self.document
        function = self.function
        program = (progress or self.progress).program
        if self.dismissed or not (document and function):
            return []
        body = compiling_start(function, program.body)
        if not body or body == function.body:
            return []
        return [
            document.text_edit(edit) for edit in edits_for(function, Program(body, program.imports))
        ]

    def snapshot(self) -> SearchProgress:
        """The parameters of `lsr/progress`."""
        progress = self.progress
        verdict = progress.best.verdict if progress.best else Verdict()
        function = self.function
        is_reviewed = progress.verified and progress.best is self.reviewed
        review = self.review if is_reviewed else Review()
        return {
            "uri": self.anchor.uri,
            "version": self.document.version if self.document else None,
            "name": self.anchor.name,
            "state": "dismissed" if self.dismissed else "running" if self.running else "finished",
            "label": display.label(progress, self.mode),
            "verified": progress.verified,
            "passed": verdict.passed,
            "total": verdict.total,
            "candidates": progress.candidates,
            "secondsLeft": round(progress.seconds_left),
            "edits": self.edits(progress),
            "lines": [function.first_line - 1, function.last_line - 1] if function else [],
            "warnings": display.warnings(progress.warnings),
            "examples": display.examples(review),
            "note": review.note,
            "answers": self.search.answers,
        }

    async def apply(self) -> bool:
        """For a client that knows only standard LSP."""
        if self.search.answers:
            self.dismissed = True
            return bool(await self.save_answers(with_body=self.progress.verified))
        document = self.document
        edits = self.edits()
        if not (document and edits and self.progress.verified):
            return False
        self.dismissed = True
        return await self.editor.apply({document: edits}, "Generate function with LSR")

    async def save_answers(self, with_body: bool = False) -> list[ChangedFile]:
        """Their tests go to the editor, as an edit. Gives the files that it has taken."""
        texts = self.search.texts() if with_body else self.search.answered_texts()
        if not (texts and await self.editor.apply_texts(texts, "Add tests with LSR")):
            return []
        self.search.forget_answers()
        return self.editor.changed_files(texts)
