"""Changing files through the editor, so that one undo takes a change back."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from lsprotocol import types

from lsr.api import LsrError
from lsr.api.files import edits_between
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.messages import ChangedFile

Edits = Mapping[Document, list[types.TextEdit]]
# Each file's text before and after.
TextPairs = Mapping[Path, tuple[str, str]]


async def apply_edits(editor: Editor, edits: Edits, label: str) -> bool:
    """Whether the editor has taken them."""
    params = types.ApplyWorkspaceEditParams(_workspace_edit(editor, edits), label)
    answer = await asyncio.shield(editor.server.workspace_apply_edit_async(params))
    return answer.applied


async def apply_texts(editor: Editor, texts: TextPairs, label: str) -> bool:
    """As one edit, and not at all if a file has changed meanwhile."""
    edits = {}
    for path, (before, after) in texts.items():
        document = editor.document_at(path, before)
        if document.text != before:
            return False
        edits[document] = [document.text_edit(edit) for edit in edits_between(before, after)]
    return await apply_edits(editor, edits, label)


def changed_files(editor: Editor, texts: TextPairs) -> list[ChangedFile]:
    return [
        ChangedFile(uri=editor.document_at(path, before).uri, text=after, isNew=not path.exists())
        for path, (before, after) in texts.items()
    ]


def _workspace_edit(editor: Editor, edits: Edits) -> types.WorkspaceEdit:
    new = [each.uri for each in edits if each.path and not each.path.exists()]
    workspace = editor.server.client_capabilities.workspace
    if workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes:
        creations = [types.CreateFile(uri) for uri in new]
        changes = [_versioned(document, edits[document]) for document in edits]
        return types.WorkspaceEdit(document_changes=[*creations, *changes])
    if new:
        raise LsrError(f"This editor cannot create {new[0]}", "make it, and run again")
    return types.WorkspaceEdit(changes={document.uri: edits[document] for document in edits})


def _versioned(document: Document, edits: list[types.TextEdit]) -> types.TextDocumentEdit:
    """With the version, the client itself refuses an edit that arrives too late."""
    name = types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
    return types.TextDocumentEdit(name, edits)
