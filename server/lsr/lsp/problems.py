"""Failing tests as diagnostics on the function, for as long as it stays unchanged."""

from collections import defaultdict

from lsprotocol import types

from lsr.api import Verdict
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.editor import Editor


class Problems:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        # By document, and by the function's name.
        self._shown = defaultdict[str, dict[str, tuple[Anchor, Verdict, str]]](dict)

    def show(self, anchor: Anchor, verdict: Verdict, subject: str) -> None:
        self._shown[anchor.uri][anchor.name] = anchor, verdict, subject
        self._refresh(anchor.uri)

    def clear(self, anchor: Anchor) -> None:
        if self._shown[anchor.uri].pop(anchor.name, None):
            self._refresh(anchor.uri)

    def document_changed(self, uri: str) -> None:
        if self._shown.get(uri):
            self._refresh(uri)

    def _refresh(self, uri: str) -> None:
        document = self._editor.documents.get(uri)
        found = []
        if document and not document.module:  # The user may well be typing elsewhere.
            return
        for name, (anchor, verdict, subject) in list(self._shown[uri].items()):
            if document and (function := anchor.find(document)):
                where = document.line_range(function.node.lineno - 1)
                found += display.diagnostics(verdict, where, subject)
            else:
                del self._shown[uri][name]
        self._publish(uri, found)

    def _publish(self, uri: str, found: list[types.Diagnostic]) -> None:
        self._editor.server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, found)
        )
