"""Code lenses and code actions. They only read the workspace, and never run it."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types

from lsr.api import LsrError
from lsr.api.editing import Function
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor

GENERATE_TITLE = "Generate function with LSR"
_ROOT_SECONDS = 10.0
Actions = Sequence[types.Command | types.CodeAction]


def _command(title: str, name: str, document: Document, function: Function) -> types.Command:
    position = {"line": function.node.lineno - 1, "character": 0}
    return types.Command(title, name, arguments=[{"uri": document.uri, "position": position}])


class CodeLenses:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        # Finding a root lists folders, which is too much for each keystroke.
        self._root: tuple[str, float, Path | None] = "", 0.0, None

    def _root_of(self, document: Document) -> Path | None:
        uri, found, _ = self._root
        if uri != document.uri or time.monotonic() - found > _ROOT_SECONDS:
            self._root = document.uri, time.monotonic(), self._editor.root_of(document)
        return self._root[2]

    async def lenses(self, document: Document) -> list[types.CodeLens]:
        stubs = (
            [each for each in document.module.functions if each.awaits_body]
            if document.module
            else []
        )
        root, path = self._root_of(document), document.path
        if not (stubs and root and path and path.suffix != ".pyi"):
            return []
        counts = await asyncio.to_thread(self._editor.client.count_tests, root, path, stubs)
        second = "lsr.chooseTests" if self._editor.streams else "lsr.check"
        return [
            types.CodeLens(
                document.line_range(stub.first_line - 1), _command(title, name, document, stub)
            )
            for stub, count in zip(stubs, counts, strict=True)
            for title, name in ((GENERATE_TITLE, "lsr.generate"), (_known(count), second))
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


def _known(count: int) -> str:
    return f"{count} known test{'' if count == 1 else 's'}" if count else "no known tests"
