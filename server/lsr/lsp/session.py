"""One search in the editor, and its result as it applies to the document right now."""

import asyncio
import threading
from dataclasses import dataclass, field
from typing import Any

from lsprotocol import types

from lsr.actions.generate import Generation, Progress
from lsr.actions.job import Job
from lsr.core.verdict import Program, Verdict
from lsr.lsp import messages
from lsr.lsp.anchor import Anchor
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.source.edit import compiling_start, edits_for
from lsr.source.function import Function


@dataclass(eq=False)
class Session:
    editor: Editor
    anchor: Anchor
    job: Job
    generation: Generation
    progress: Progress = field(default_factory=lambda: Progress("finding tests"))
    cancel: threading.Event = field(default_factory=threading.Event)
    running: bool = True
    # Once dismissed, it is not shown again; its tree stays, to be searched further.
    dismissed: bool = False

    @property
    def document(self) -> Document | None:
        return self.editor.documents.get(self.anchor.uri)

    @property
    def function(self) -> Function | None:
        return self.anchor.find(self.document)

    @property
    def is_current(self) -> bool:
        """Whether the tests ran on the buffers as they are now."""
        now = self.editor.buffers()
        return all(now.get(path, text) == text for path, text in self.job.buffers.items())

    def edits(self) -> list[types.TextEdit]:
        """The best body so far, then its imports."""
        document, function, program = self.document, self.function, self.progress.program
        if self.dismissed or not (document and function):
            return []
        body = compiling_start(function, program.body)
        if not body or body == function.body:
            return []
        present = function.module.text.splitlines()
        imports = tuple(line for line in program.imports if line not in present)
        return [document.text_edit(edit) for edit in edits_for(function, Program(body, imports))]

    def snapshot(self) -> dict[str, Any]:
        """The parameters of `lsr/progress`."""
        verdict = self.progress.best.verdict if self.progress.best else Verdict()
        return {
            "uri": self.anchor.uri,
            "version": self.document and self.document.version,
            "name": self.anchor.name,
            "state": "dismissed" if self.dismissed else "running" if self.running else "finished",
            "label": messages.label(self.progress, self.generation.mode, self.is_current),
            "verified": verdict.is_pass and self.is_current,
            "passed": verdict.passed,
            "total": verdict.total,
            "candidates": self.progress.candidates,
            "secondsLeft": round(self.progress.seconds_left),
            "edits": self.edits(),
        }

    async def apply(self) -> bool:
        """For a client that knows only standard LSP."""
        document, edits = self.document, self.edits()
        if not (document and edits and self.is_current):
            return False
        self.dismissed = True
        workspace = self.editor.server.client_capabilities.workspace
        edit = types.WorkspaceEdit(changes={document.uri: edits})
        if workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes:
            # With the version, the client itself refuses an edit that arrives too late.
            name = types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
            edit = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(name, edits)])
        params = types.ApplyWorkspaceEditParams(edit, "Generate function with LSR")
        return (await asyncio.shield(self.editor.server.workspace_apply_edit_async(params))).applied
