"""Code lenses and code actions. They only read the workspace, and never run it."""

import asyncio
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from lsr.api import LsrError
from lsr.api.files import Definition, SourceFile
from lsr.lsp.display import counted
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor

Actions = Sequence[types.Command | types.CodeAction]

_FIX = types.CodeActionKind.QuickFix
_REWRITE = types.CodeActionKind.RefactorRewrite
ACTION_KINDS = (_FIX, _REWRITE)
_ROOT_SECONDS = 10.0


class _Button(NamedTuple):
    title: str
    command: str

    def at(self, document: Document, line: int) -> types.Command:
        """The line counts from 1."""
        argument = {"uri": document.uri, "position": {"line": line - 1, "character": 0}}
        return types.Command(self.title, self.command, arguments=[argument])


class _KnownRoot(NamedTuple):
    uri: str
    root: Path | None
    found_at: float


_GENERATE = _Button("Generate function with LSR", "lsr.generate")


class CodeLenses:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._client = editor.client
        self._known: _KnownRoot | None = None

    async def lenses(self, document: Document) -> list[types.CodeLens]:
        source = document.source
        path = document.path
        root = self._root_of(document)
        if not (source and root and path) or path.suffix == ".pyi":
            return []
        stubs = source.stubs()
        if not stubs:
            return []
        try:
            counts = await asyncio.to_thread(self._client.count_tests_of_stubs, root, path, source)
        except LsrError:  # A command would say it.
            counts = [0] * len(stubs)
        lenses = []
        for stub, count in zip(stubs, counts, strict=True):
            buttons = [_GENERATE, self._tests_button(count)]
            if stub is stubs[0] and len(stubs) > 1:
                buttons.append(_Button(f"Generate all {len(stubs)} stubs", "lsr.generateAll"))
            where = document.line_range(stub.first_line - 1)
            lenses += [types.CodeLens(where, each.at(document, stub.def_line)) for each in buttons]
        return lenses

    def _tests_button(self, count: int) -> _Button:
        title = counted(count, "known test") if count else "no known tests"
        return _Button(title, "lsr.chooseTests" if self._editor.streams else "lsr.check")

    async def actions(
        self, document: Document, line: int, questions: Sequence[types.Command]
    ) -> Actions:
        """For this line, which counts from 1. The questions come last."""
        source = document.source
        path = document.path
        root = self._root_of(document)
        if not (source and root and path):
            return []
        missing, is_test_file = await asyncio.to_thread(self._read_the_project, root, path, line)
        fixes = []
        if missing:
            create = _Button(f"Create {' and '.join(missing)} with LSR", "lsr.create")
            fixes.append(create.at(document, line))
        rewrites = []
        if function := source.definition_at(line):
            buttons = _buttons_in(function, source, is_test_file=is_test_file)
            rewrites = [button.at(document, function.def_line) for button in buttons]
        rewrites += questions
        if not self._knows_code_actions():
            return fixes + rewrites
        return _code_actions(fixes, _FIX) + _code_actions(rewrites, _REWRITE)

    def _read_the_project(self, root: Path, path: Path, line: int) -> tuple[list[str], bool]:
        """The functions that the line lacks, and whether the file is one of tests."""
        missing = []
        is_test_file = False
        with contextlib.suppress(LsrError):  # A command would say it.
            is_test_file = self._client.is_test_file(root, path)
            missing = self._client.missing_at(root, path, line)
        return missing, is_test_file

    def _knows_code_actions(self) -> bool:
        """If not, the client takes bare commands."""
        text = self._editor.server.client_capabilities.text_document
        return bool(text and text.code_action and text.code_action.code_action_literal_support)

    def _root_of(self, document: Document) -> Path | None:
        """Finding a root lists folders, which is too much for each keystroke."""
        now = self._editor.clock.now()
        known = self._known
        if known is None or known.uri != document.uri or now - known.found_at > _ROOT_SECONDS:
            known = _KnownRoot(document.uri, self._editor.root_of(document), now)
            self._known = known
        return known.root


def _buttons_in(function: Definition, source: SourceFile, *, is_test_file: bool) -> list[_Button]:
    _, _, own_name = function.name.rpartition(".")
    if is_test_file and own_name.startswith("test"):
        return [_Button("Make this test pass", "lsr.makePass")]
    if not function.is_stub:
        return [
            _GENERATE,
            _Button("Fix function with LSR", "lsr.fix"),
            _Button("Run against workspace tests", "lsr.check"),
            _Button("Show what the tests leave open", "lsr.examples"),
        ]
    if source.has_several_stubs():
        return [_GENERATE, _Button("Generate all stubs", "lsr.generateAll")]
    return [_GENERATE]


def _code_actions(
    commands: list[types.Command], kind: types.CodeActionKind
) -> list[types.CodeAction]:
    return [types.CodeAction(command.title, kind, command=command) for command in commands]
