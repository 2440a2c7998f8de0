"""Failing tests as diagnostics on the function, for as long as it stays unchanged."""

from collections import defaultdict
from dataclasses import dataclass

from lsprotocol import types

from lsr.api import Verdict
from lsr.lsp import display
from lsr.lsp.anchor import Anchor
from lsr.lsp.editor import Editor


@dataclass(frozen=True)
class _Shown:
    anchor: Anchor
    verdict: Verdict
    # Who fails the tests, in the diagnostics' words.
    subject: str
    is_stale: bool


class Problems:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        # By document, and by the function's name.
        self._shown: defaultdict[str, dict[str, _Shown]] = defaultdict(dict)

    def show(
        self, anchor: Anchor, verdict: Verdict, subject: str, *, is_stale: bool = False
    ) -> None:
        shown = _Shown(anchor, verdict, subject, is_stale)
        if self._shown[anchor.uri].get(anchor.name) != shown:
            self._shown[anchor.uri][anchor.name] = shown
            self._refresh(anchor.uri)

    def shows(self, anchor: Anchor, verdict: Verdict) -> bool:
        shown = self._shown[anchor.uri].get(anchor.name)
        return shown is not None and shown.verdict is verdict

    def clear(self, anchor: Anchor) -> None:
        if self._shown[anchor.uri].pop(anchor.name, None):
            self._refresh(anchor.uri)

    def document_changed(self, uri: str) -> None:
        if self._shown.get(uri):
            self._refresh(uri)

    def _refresh(self, uri: str) -> None:
        document = self._editor.documents.get(uri)
        if document and not document.source:  # The user may well be typing elsewhere.
            return
        diagnostics = []
        for name, shown in list(self._shown[uri].items()):
            function = shown.anchor.find(document)
            if document and function:
                where = document.line_range(function.def_line - 1)
                diagnostics += display.diagnostics(
                    shown.verdict, where, shown.subject, is_stale=shown.is_stale
                )
            else:
                del self._shown[uri][name]
        params = types.PublishDiagnosticsParams(uri, diagnostics)
        self._editor.server.text_document_publish_diagnostics(params)
