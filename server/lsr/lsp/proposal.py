"""What a search proposes, as it applies to the document right now."""

from dataclasses import dataclass

from lsprotocol import types

from lsr.api import Mode, Program, Progress, Search, Verdict
from lsr.api.editing import Function, compiling_start, edits_for
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.messages import SearchProgress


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
        document, function = self.document, self.function
        program = (progress or self.progress).program
        if self.dismissed or not (document and function):
            return []
        body = compiling_start(function, program.body)
        if not body or body == function.body:
            return []
        present = function.module.text.splitlines()
        imports = tuple(line for line in program.imports if line not in present)
        return [document.text_edit(edit) for edit in edits_for(function, Program(body, imports))]

    def snapshot(self) -> SearchProgress:
        """The parameters of `lsr/progress`."""
        progress = self.progress
        verdict = progress.best.verdict if progress.best else Verdict()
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
        }

    async def apply(self) -> bool:
        """For a client that knows only standard LSP."""
        document, edits = self.document, self.edits()
        if not (document and edits and self.progress.verified):
            return False
        self.dismissed = True
        return await self.editor.apply({document: edits}, "Generate function with LSR")
