"""Code lenses and code actions. They only read the workspace, and never run it."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types

from lsr.api import LsrError
from lsr.api.editing import Function
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor

GENERATE_TITLE = "Generate function with LSR"
ACTION_KINDS = _FIX, _REWRITE = types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite
_ROOT_SECONDS = 10.0
Actions = Sequence[types.Command | types.CodeAction]


def _command(title: str, name: str, document: Document, line: int) -> types.Command:
    position = {"line": line - 1, "character": 0}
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
            [each for each in document.module.functions if each.is_stub] if document.module else []
        )
        root = self._root_of(document)
        path = document.path
        if not (stubs and root and path and path.suffix != ".pyi"):
            return []
        counts = await asyncio.to_thread(self._editor.client.count_tests, root, path, stubs)
        second = "lsr.chooseTests" if self._editor.streams else "lsr.check"
        every = [(f"Generate all {len(stubs)} stubs", "lsr.generateAll")] * (len(stubs) > 1)
        return [
            types.CodeLens(
                document.line_range(stub.first_line - 1),
                _command(title, name, document, stub.node.lineno),
            )
            for stub, count in zip(stubs, counts, strict=True)
            for title, name in (
                (GENERATE_TITLE, "lsr.generate"),
                (_known(count), second),
                *(every if stub is stubs[0] else ()),
            )
        ]

    async def actions(
        self, document: Document, line: int, more: Sequence[types.Command]
    ) -> Actions:
        root = self._root_of(document)
        path = document.path
        client = self._editor.client
        if not (document.module and root and path):
            return []
        missing, is_test_file = await asyncio.to_thread(
            lambda: (client.missing_at(root, path, line + 1), client.is_test_file(root, path))
        )
        fixes = [(f"Create {' and '.join(missing)} with LSR", "lsr.create")] * bool(missing)
        actions = [(_command(*each, document, line + 1), _FIX) for each in fixes]
        with contextlib.suppress(LsrError):
            function = document.module.at_line(line + 1)
            choices = _choices(function, is_test_file=is_test_file)
            actions += [(_command(*c, document, function.node.lineno), _REWRITE) for c in choices]
        actions += [(command, _REWRITE) for command in more]
        text = self._editor.server.client_capabilities.text_document
        if not (text and text.code_action and text.code_action.code_action_literal_support):
            return [command for command, _ in actions]
        return [types.CodeAction(each.title, kind, command=each) for each, kind in actions]


def _choices(function: Function, *, is_test_file: bool) -> list[tuple[str, str]]:
    if is_test_file and function.name.startswith("test"):
        return [("Make this test pass", "lsr.makePass")]
    choices = [(GENERATE_TITLE, "lsr.generate")]
    if not function.is_stub:
        return [
            *choices,
            ("Fix function with LSR", "lsr.fix"),
            ("Run against workspace tests", "lsr.check"),
            ("Show what the tests leave open", "lsr.examples"),
        ]
    has_others = any(f.is_stub and f is not function for f in function.module.functions)
    return choices + [("Generate all stubs", "lsr.generateAll")] * has_others


def _known(count: int) -> str:
    return f"{count} known test{'' if count == 1 else 's'}" if count else "no known tests"
