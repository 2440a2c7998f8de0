"""Code lenses and code actions. They only read the workspace, and never run it."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types

from lsr.core.errors import LsrError
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.source.function import Function
from lsr.testing.index import Index
from lsr.testing.workspace import Workspace

GENERATE_TITLE = "Generate function with LSR"
_RESCAN_SECONDS = 2.0
Actions = Sequence[types.Command | types.CodeAction]


def _command(title: str, name: str, document: Document, function: Function) -> types.Command:
    position = {"line": function.node.lineno - 1, "character": 0}
    return types.Command(title, name, arguments=[{"uri": document.uri, "position": position}])


class Offers:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._workspaces: dict[Path, tuple[Workspace, float]] = {}

    def workspace(self, root: Path) -> Workspace:
        workspace, scanned = self._workspaces.get(root) or (Workspace(root), 0.0)
        if time.monotonic() - scanned > _RESCAN_SECONDS:
            workspace.rescan()
            self._workspaces[root] = workspace, time.monotonic()
        workspace.buffers = self._editor.buffers()
        return workspace

    async def lenses(self, document: Document) -> list[types.CodeLens]:
        stubs = (
            [each for each in document.module.functions if each.awaits_body]
            if document.module
            else []
        )
        root, path = self._editor.root_of(document), document.path
        if not (stubs and root and path and path.suffix != ".pyi"):
            return []
        workspace = self.workspace(root)
        titles = await asyncio.to_thread(_test_counts, workspace, path, stubs)
        second = "lsr.chooseTests" if self._editor.streams else "lsr.check"
        return [
            types.CodeLens(
                document.line_range(stub.first_line - 1), _command(title, name, document, stub)
            )
            for stub, count in zip(stubs, titles, strict=True)
            for title, name in ((GENERATE_TITLE, "lsr.generate"), (count, second))
        ]

    def actions(self, document: Document, line: int) -> Actions:
        try:
            function = (
                document.module.at_line(line + 1) if document.module and document.path else None
            )
        except LsrError:
            return []
        if function is None:
            return []
        choices = [(GENERATE_TITLE, "lsr.generate")]
        if not function.is_stub:
            choices += [
                ("Fix function with LSR", "lsr.fix"),
                ("Run against workspace tests", "lsr.check"),
            ]
        commands = [_command(title, name, document, function) for title, name in choices]
        text = self._editor.server.client_capabilities.text_document
        if not (text and text.code_action and text.code_action.code_action_literal_support):
            return commands
        kind = types.CodeActionKind.RefactorRewrite
        return [types.CodeAction(command.title, kind, command=command) for command in commands]


def _test_counts(workspace: Workspace, path: Path, stubs: list[Function]) -> list[str]:
    try:
        index = Index(workspace)
        counts = [len(index.known_tests(path, stub)) + (">>>" in stub.docstring) for stub in stubs]
    except LsrError:
        counts = [0] * len(stubs)
    return [
        f"{count} known test{'' if count == 1 else 's'}" if count else "no known tests"
        for count in counts
    ]
