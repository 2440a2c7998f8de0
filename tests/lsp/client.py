import asyncio
import contextlib
import os
import sys
from pathlib import Path

import psutil
import pytest_lsp
from lsprotocol import types
from pygls.uris import to_fs_path

from tests.waiting import eventually


def is_model(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != "zombie" and "lsr.model.local.host" in process.cmdline()
    return False


class Client:
    """pytest-lsp's client, with `m.py` open."""

    def __init__(self, root):
        self.root = root
        self.lsp = pytest_lsp.make_test_lsp_client()
        self.uri = (root / "m.py").as_uri()
        self.version = 1
        self.text = (root / "m.py").read_bytes().decode()
        self.updates = []
        self.applied = []
        # By name, as the latest `lsr/results` has them; and every such message.
        self.results = {}
        self.all_results = []

        @self.lsp.feature("lsr/results")
        def _(params):
            self.results = {each.name: each for each in params.results}
            self.all_results.append(self.results)

        @self.lsp.feature("lsr/progress")
        def _(params):
            self.updates.append(params)

        @self.lsp.feature(types.WORKSPACE_APPLY_EDIT)
        def _(params):
            self.applied.append(params.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

    async def start(self, command, settings, *, streams, parent=None, encoding="utf-16"):
        await self.lsp.start_io(sys.executable, *command, cwd=Path(__file__).parents[2])
        self.process = psutil.Process(self.lsp._server.pid)
        capabilities = types.ClientCapabilities(
            general=types.GeneralClientCapabilities(position_encodings=[encoding]),
            window=types.WindowClientCapabilities(work_done_progress=True),
            workspace=types.WorkspaceClientCapabilities(apply_edit=True, configuration=True),
            experimental={"lsr": True} if streams else None,
        )
        options = {"python": sys.executable, **settings}
        params = types.InitializeParams(
            capabilities,
            parent or os.getpid(),
            root_uri=self.root.as_uri(),
            initialization_options=options,
        )
        self.capabilities = (await self.lsp.initialize_session(params)).capabilities
        self.open(self.uri, self.text)

    def open(self, uri, text):
        self.lsp.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "python", 1, text))
        )

    def edit(self, text):
        self.text = text
        self.version += 1
        name = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        self.lsp.text_document_did_change(
            types.DidChangeTextDocumentParams(
                name, [types.TextDocumentContentChangeWholeDocument(text)]
            )
        )

    def configure(self, **settings):
        self.lsp.workspace_did_change_configuration(
            types.DidChangeConfigurationParams({"lsr": settings})
        )

    def run(self, command="lsr.generate", line=0, token=None, **more):
        argument = {"uri": self.uri, "position": {"line": line, "character": 0}, **more}
        return asyncio.ensure_future(
            self.lsp.workspace_execute_command_async(
                types.ExecuteCommandParams(command, [argument], token)
            )
        )

    async def suggest(self, line, character):
        context = types.InlineCompletionContext(types.InlineCompletionTriggerKind.Automatic)
        params = types.InlineCompletionParams(
            context, types.TextDocumentIdentifier(self.uri), types.Position(line, character)
        )
        return [
            item.insert_text
            for item in (await self.lsp.text_document_inline_completion_async(params)).items
        ]

    def ask(self, method, **params):
        return self.lsp.protocol.send_request_async(method, params)

    def with_edits(self, edits, text=None):
        """For edits whose columns count characters."""
        text = self.text if text is None else text
        lines = text.split("\n")
        for edit in edits:
            start, end = (
                sum(len(line) + 1 for line in lines[: at.line]) + at.character
                for at in (edit.range.start, edit.range.end)
            )
            text = text[:start] + (getattr(edit, "newText", None) or edit.new_text) + text[end:]
        return text

    def save_the_last_edit(self):
        """As an editor would apply it, and then save its files."""
        for uri, edits in self.applied[-1].changes.items():
            path = Path(to_fs_path(uri))
            text = self.with_edits(edits[::-1], self.text if uri == self.uri else path.read_text())
            path.write_text(text)
            if uri == self.uri:
                self.edit(text)

    def show_results(self):
        self.lsp.protocol.notify("lsr/watchResults", {"isVisible": True})

    async def until(self, name, state):
        await eventually(lambda: name in self.results and self.results[name].state == state)
        return self.results[name]

    async def kill(self):
        self.process.kill()
        await self.lsp._server.wait()

    def said(self):
        return [
            each.message
            for each in self.lsp.messages
            if "sandbox does not stop" not in each.message
        ]

    def models(self):
        return [each for each in self.process.children() if is_model(each)]
