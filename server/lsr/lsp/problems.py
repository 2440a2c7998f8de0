"""Failing tests as diagnostics on the function, for as long as it stays unchanged."""

from lsprotocol import types

from lsr.api import Verdict
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.editor import Editor


class Problems:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._shown: dict[str, tuple[Anchor, Verdict, str]] = {}

    def show(self, anchor: Anchor, verdict: Verdict, subject: str) -> None:
        self._shown[anchor.uri] = anchor, verdict, subject
        self.document_changed(anchor.uri)

    def document_changed(self, uri: str) -> None:
        if uri not in self._shown:
            return
        anchor, verdict, subject = self._shown[uri]
        document = self._editor.documents.get(uri)
        if document and (function := anchor.find(document)):
            self._publish(
                uri,
                display.diagnostics(
                    verdict, document.line_range(function.node.lineno - 1), subject
                ),
            )
        elif document is None or document.module:
            self.clear(uri)

    def clear(self, uri: str) -> None:
        if self._shown.pop(uri, None):
            self._publish(uri, [])

    def _publish(self, uri: str, found: list[types.Diagnostic]) -> None:
        self._editor.server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, found)
        )
