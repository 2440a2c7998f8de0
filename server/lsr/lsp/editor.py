"""The editor as the server sees it: its documents, its settings, and messages to the user."""

import asyncio
import contextlib
import dataclasses
import threading
import uuid
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from lsr.actions.job import Job
from lsr.core.errors import LsrError
from lsr.core.settings import Settings, load_settings, overridden
from lsr.lsp.documents import Document, path_of
from lsr.testing.workspace import find_root


class Editor:
    def __init__(self, server: LanguageServer, flags: dict[str, Any]) -> None:
        self.server, self._flags = server, flags
        self.documents: dict[str, Document] = {}
        self.pushed_settings: dict[str, Any] = {}
        # Whether the client has declared the `lsr/...` messages.
        self.streams = False
        self.loop: asyncio.AbstractEventLoop | None = None
        self._said: set[str] = set()

    def store(self, uri: str, version: int | None, text: str) -> None:
        encoding = self.server.workspace.position_encoding or "utf-16"
        self.documents[uri] = Document(
            uri, version, text.removeprefix("\ufeff"), getattr(encoding, "value", encoding)
        )

    def document(self, uri: str) -> Document:
        if uri not in self.documents:
            # Clients differ in how they spell one file's URI.
            same = (
                each for each in self.documents.values() if each.path and each.path == path_of(uri)
            )
            if found := next(same, None):
                return found
            raise LsrError(f"{uri} is not open in the editor; open it first.")
        return self.documents[uri]

    def buffers(self) -> dict[Path, str]:
        return {
            each.path: each.text
            for each in self.documents.values()
            if each.path and each.path.suffix == ".py"
        }

    def root_of(self, document: Document | None) -> Path | None:
        workspace = self.server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        folders = [path for uri in uris if (path := path_of(uri))]
        if document is None or document.path is None:
            return next(iter(folders), None)
        around = (folder for folder in folders if document.path.is_relative_to(folder))
        return find_root(
            document.path, max(around, key=lambda folder: len(folder.parts), default=None)
        )

    async def settings(self, document: Document | None) -> Settings:
        """Read anew each time, so that every change applies without a restart."""
        settings = load_settings(self.root_of(document), self.warn_once)
        values = {**self.pushed_settings, **await self._ask_settings(document)}
        # An editor's settings may come from the workspace's files. Only its choice of interpreter,
        # which the editor guards by workspace trust, is taken beyond what `[tool.lsr]` may set.
        chosen = {"python": values.pop("python")} if values.get("python") else {}
        values.pop("python", None)
        origin = "The editor's LSR settings"
        settings = overridden(settings, values, origin, self.warn_once, trusted=False)
        return dataclasses.replace(
            overridden(settings, chosen, origin, self.warn_once), **self._flags
        )

    async def _ask_settings(self, document: Document | None) -> dict[str, Any]:
        workspace = self.server.client_capabilities.workspace
        if workspace and workspace.configuration:
            item = types.ConfigurationItem(
                scope_uri=document.uri if document else None, section="lsr"
            )
            with contextlib.suppress(JsonRpcException, TimeoutError):
                asking = self.server.workspace_configuration_async(
                    types.ConfigurationParams([item])
                )
                answers = await asyncio.wait_for(asyncio.shield(asking), 10)
                return dict(answers[0]) if answers and isinstance(answers[0], dict) else {}
        return {}

    async def job(self, document: Document, line: int) -> Job:
        root = self.root_of(document)
        if document.path is None or root is None or not document.path.is_file():
            is_cell = "notebook" in document.uri.partition(":")[0]
            remedy = (
                "move the function to a .py file"
                if is_cell
                else "save this one as a .py file first"
            )
            raise LsrError(f"LSR works on files that tests can import; {remedy}.")
        buffers = {**self.buffers(), document.path: document.text}
        return Job(document.path, line + 1, root, await self.settings(document), buffers=buffers)

    def say(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.server.window_show_message(types.ShowMessageParams(kind, message))

    def warn(self, message: str) -> None:
        """Safe from any thread."""
        if self.loop:
            self.loop.call_soon_threadsafe(self.say, message, types.MessageType.Warning)

    def warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.warn(message)

    @contextlib.asynccontextmanager
    async def progress(
        self, title: str, token: types.ProgressToken | None, cancel: threading.Event
    ) -> AsyncIterator[Callable[[str], None]]:
        """`$/progress` around some work. Cancelling it, or the request, sets `cancel`."""
        bar, window = self.server.work_done_progress, self.server.client_capabilities.window
        if token is None and window and window.work_done_progress:
            with contextlib.suppress(JsonRpcException):
                await bar.create_async(created := str(uuid.uuid4()))
                token = created
        if token is not None:
            bar.begin(token, types.WorkDoneProgressBegin(title, cancellable=True))
            bar.tokens[token].add_done_callback(lambda _: cancel.set())

        def report(message: str) -> None:
            if token is not None and token in bar.tokens:
                bar.report(token, types.WorkDoneProgressReport(cancellable=True, message=message))

        try:
            yield report
        except asyncio.CancelledError:
            cancel.set()
            raise
        finally:
            if token is not None:
                bar.end(token, types.WorkDoneProgressEnd())
