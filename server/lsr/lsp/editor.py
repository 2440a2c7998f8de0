"""The editor as the server sees it: its documents, its settings, and messages to the user."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from lsr.api import Clock, LsrError, Settings, Target, load_settings, log
from lsr.api.editing import EditorClient
from lsr.api.files import project_around, root_of
from lsr.lsp.display import without_links
from lsr.lsp.documents import Document, path_of

_SOURCE_SUFFIXES = (".py", ".pyw", ".pyi", "")
_SETTINGS_SECONDS = 10.0
_NEEDS_A_FILE = "LSR works on files that tests can import"


class Editor:
    def __init__(self, server: LanguageServer, flags: dict[str, Any], clock: Clock) -> None:
        self.server = server
        self.clock = clock
        self.client = EditorClient(self.warn_once)
        self.results = self.client.results(keeps_bodies=False)
        self.documents: dict[str, Document] = {}
        self.pushed_settings: dict[str, Any] = {}
        # Whether the client has declared the `lsr/...` messages.
        self.streams = False
        self.loop: asyncio.AbstractEventLoop | None = None
        self._flags = flags
        # By project.
        self._last_settings: dict[Path | None, dict[str, Any]] = {}
        self._said: set[str] = set()

    @property
    def encoding(self) -> str:
        encoding = self.server.workspace.position_encoding or "utf-16"
        return str(getattr(encoding, "value", encoding))

    def store(self, uri: str, version: int | None, text: str) -> None:
        self.documents[uri] = Document(uri, version, text.removeprefix("\ufeff"), self.encoding)
        self._share_buffers()

    def close(self, uri: str) -> None:
        self.documents.pop(uri, None)
        self._share_buffers()

    def document(self, uri: str) -> Document:
        # Clients differ in how they spell one file's URI.
        document = self.documents.get(uri) or self._opened_at(path_of(uri))
        if document is None:
            raise LsrError(f"{uri} is not open in the editor", "open it first")
        return document

    def document_at(self, path: Path, saved_text: str) -> Document:
        """It need not be open."""
        return self._opened_at(path) or Document(path.as_uri(), None, saved_text, self.encoding)

    def is_open(self, path: Path) -> bool:
        return self._opened_at(path) is not None

    def _opened_at(self, path: Path | None) -> Document | None:
        if path is None:
            return None
        return next((each for each in self.documents.values() if each.path == path), None)

    def _share_buffers(self) -> None:
        buffers = {}
        for document in self.documents.values():
            if document.path and document.path.suffix in _SOURCE_SUFFIXES:
                buffers[document.path] = document.text
        self.client.set_buffers(buffers)

    def root_of(self, document: Document | None) -> Path | None:
        project = self._project_of(document)
        return root_of(project) if project else None

    def _project_of(self, document: Document | None) -> Path | None:
        folders = self.folders()
        if document is None or document.path is None:
            return folders[0] if folders else None
        around = [folder for folder in folders if document.path.is_relative_to(folder)]
        innermost = max(around, key=lambda folder: len(folder.parts), default=None)
        return project_around(document.path, innermost)

    def folders(self) -> list[Path]:
        workspace = self.server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        return [path for path in map(path_of, uris) if path]

    async def settings(self, document: Document | None) -> Settings:
        """Read anew each time, so that every change applies without a restart."""
        values = {**self.pushed_settings, **await self._ask_settings(document)}
        settings = load_settings(self._project_of(document), self.warn_once, values, self._flags)
        log.include_source(wanted=settings.log_source)
        return settings

    async def _ask_settings(self, document: Document | None) -> dict[str, Any]:
        workspace = self.server.client_capabilities.workspace
        if not (workspace and workspace.configuration):
            return {}
        project = self._project_of(document)
        item = types.ConfigurationItem(scope_uri=document.uri if document else None, section="lsr")
        asking = self.server.workspace_configuration_async(types.ConfigurationParams([item]))
        try:
            answers = await asyncio.wait_for(asyncio.shield(asking), _SETTINGS_SECONDS)
        except JsonRpcException:
            return {}
        except TimeoutError:
            if project not in self._last_settings:
                self.warn_once("The editor was slow to give its settings, so they were left out.")
            return self._last_settings.get(project, {})
        values = dict(answers[0]) if answers and isinstance(answers[0], dict) else {}
        self._last_settings[project] = values
        return values

    async def function_target(self, document: Document, line: int) -> Target:
        """The function on this line, which counts from 0."""
        root = self.root_of(document)
        if document.path is None or root is None or not document.path.is_file():
            scheme, _, _ = document.uri.partition(":")
            if "notebook" in scheme:
                raise LsrError(_NEEDS_A_FILE, "move the function to a .py file")
            raise LsrError(_NEEDS_A_FILE, "save this one as a .py file first")
        locator = document.source.locator_at(line + 1) if document.source else line + 1
        return Target(document.path, locator, root, await self.settings(document))

    async def plan_target(self, uri: str, line: int | None) -> Target:
        """A line, from 0, or else a whole file or folder. It need not be open."""
        path = path_of(uri)
        if path is None or not path.exists():
            raise LsrError(_NEEDS_A_FILE, "save this one as a .py file")
        # A folder has the project and the settings that a file in it would have.
        file_uri = (path / "_").as_uri() if path.is_dir() else uri
        document = Document(file_uri, None, "")
        locator = "" if line is None else line + 1
        root = self.root_of(document) or path
        return Target(path, locator, root, await self.settings(document))

    def say(self, message: str, kind: types.MessageType) -> None:
        self.server.window_show_message(types.ShowMessageParams(kind, without_links(message)))

    def warn(self, message: str) -> None:
        """From any thread."""
        self.call_soon(self.say, message, types.MessageType.Warning)

    def warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.event("notice", message)
            self.warn(message)

    def call_soon(self, action: Callable[..., object], *arguments: object) -> None:
        """From any thread."""
        if self.loop:
            self.loop.call_soon_threadsafe(action, *arguments)
