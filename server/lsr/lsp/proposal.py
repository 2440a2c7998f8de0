"""What a search proposes, as it applies to the document right now."""

import contextlib
from dataclasses import dataclass, replace
from typing import Literal

from lsprotocol import types

from lsr.api import Cancel, LsrError, Mode, Progress, Search, Target, Verdict
from lsr.api.files import FunctionText
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.edits import apply_edits, apply_texts
from lsr.lsp.messages import SearchProgress


@dataclass(eq=False)
class Proposal:
    editor: Editor
    anchor: Anchor
    search: Search
    mode: Mode
    is_running: bool = True
    is_stopped: bool = False
    # Once dismissed, it is not shown again; its search stays, to be resumed.
    is_dismissed: bool = False
    # Until its run has begun, the search still holds the state of the run before.
    has_begun: bool = False
    # It stays on show although it changes nothing: the user has asked for its examples.
    is_review: bool = False
    # Its id among the results. A draft has none.
    result: str = ""

    @property
    def progress(self) -> Progress:
        """Never a copy that was kept: that could outlive an edit."""
        return self.search.progress(disk=False)

    @property
    def document(self) -> Document | None:
        return self.editor.documents.get(self.anchor.uri)

    @property
    def function(self) -> FunctionText | None:
        """None if it has changed, or the document is closed or does not parse."""
        return self.anchor.find(self.document)

    def present_anchor(self) -> Anchor | None:
        """For going on. The user may have accepted the body, and an answer's doctest with it."""
        if self.search.answers or self.is_review:
            function = self.anchor.find_by_name(self.document)
        else:
            function = self.anchor.find_with_any_body(self.document)
        return Anchor(self.anchor.uri, function) if function else None

    async def present_target(self) -> Target:
        settings = await self.editor.settings(self.document)
        return replace(self.search.target, settings=settings)

    def stop(self) -> None:
        self.is_stopped = True
        # At any other time, the search may be serving another proposal.
        if self.has_begun and not self.is_dismissed:
            self.search.cancel()

    def renew_review(self, progress: Progress) -> bool:
        """On the model's thread. Whether there is something new to show."""
        is_settled = progress.verified and progress.phase != "confirming"
        is_due = is_settled and self.search.last_review.is_outdated and not self.is_stopped
        if is_due:
            self.search.review()
        return is_due

    def seek_rivals(self, cancel: Cancel) -> None:
        """On the model's thread. The calls on which they differ join the examples."""
        cancel = cancel.or_when(lambda: self.is_dismissed or self.search.has_changed)
        with contextlib.suppress(LsrError):  # The next run would say it.
            if not cancel.is_set() and self.search.seek_rivals(cancel) and not cancel.is_set():
                self.search.review()

    def edits(self, progress: Progress) -> list[types.TextEdit]:
        """The best body so far, then its imports."""
        document = self.document
        function = self.function
        if self.is_dismissed or not (document and document.source and function):
            return []
        edits = document.source.edits_to_show(function, progress.program)
        return [document.text_edit(edit) for edit in edits]

    def snapshot(self) -> SearchProgress:
        """The parameters of `lsr/progress`."""
        progress = self.progress
        verdict = progress.best.verdict if progress.best else Verdict()
        function = self.function
        review = self.search.last_review
        return {
            "uri": self.anchor.uri,
            "version": self.document.version if self.document else None,
            "name": self.anchor.name,
            "state": self._state(),
            "label": display.label(progress, self.mode),
            "verified": progress.verified,
            "passed": verdict.passed,
            "total": verdict.total,
            "candidates": progress.candidates,
            "secondsLeft": round(progress.seconds_left),
            "edits": self.edits(progress),
            "lines": [function.first_line - 1, function.last_line - 1] if function else [],
            "warnings": display.warning_items(progress.warnings),
            "examples": display.example_items(review),
            "result": self.result,
            "questions": display.question_items(review),
            "isOutdated": review.is_outdated,
            "note": review.note,
            "answers": self.search.answers,
        }

    def _state(self) -> Literal["running", "finished", "dismissed"]:
        if self.is_dismissed:
            return "dismissed"
        return "running" if self.is_running else "finished"

    async def apply(self) -> bool:
        """For a client that knows only standard LSP. Whether the editor has taken the edit."""
        progress = self.progress
        if self.search.answers:
            self.is_dismissed = True
            texts = self.search.texts() if progress.verified else self.search.answered_texts()
            tests = self.search.unsaved_tests()
            is_applied = await apply_texts(self.editor, texts, "Add tests with LSR")
            if is_applied:
                tests.note_as_saved()
            return is_applied
        document = self.document
        edits = self.edits(progress)
        if not (document and edits and progress.verified):
            return False
        self.is_dismissed = True
        return await apply_edits(self.editor, {document: edits}, "Generate function with LSR")
