"""The editor as the server sees it: its documents, its settings, and messages to the user."""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from lsr.api import LsrError, Settings, Target, following_tests, load_settings
from lsr.api.editing import EditorClient, edits_between, find_project, find_root
from lsr.api.setup import log
from lsr.lsp.display import without_links
from lsr.lsp.documents import Document, path_of
from lsr.lsp.messages import ChangedFile

_SOURCES = (".py", ".pyw", ".pyi", "")
_SETTINGS_SECONDS = 10.0


class Editor:
    def __init__(self, server: LanguageServer, flags: dict[str, Any]) -> None:
        self.server = server
        self._flags = flags
        self.documents: dict[str, Document] = {}
        self.pushed_settings: dict[str, Any] = {}
        # Whether the client has declared the `lsr/...` messages.
        self.streams = False
        self.loop: asyncio.AbstractEventLoop | None = None
        self.client = EditorClient(self.warn_once)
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
        if uri not in self.documents:
            # Clients differ in how they spell one file's URI.
            same = (
                each for each in self.documents.values() if each.path and each.path == path_of(uri)
            )
            if found := next(same, None):
                return found
            raise LsrError(f"{uri} is not open in the editor", "open it first")
        return self.documents[uri]

    def _share_buffers(self) -> None:
        texts = {each.path: each.text for each in self.documents.values() if each.path}
        self.client.set_buffers({p: text for p, text in texts.items() if p.suffix in _SOURCES})

    def project_of(self, document: Document | None) -> Path | None:
        workspace = self.server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        folders = [path for uri in uris if (path := path_of(uri))]
        if document is None or document.path is None:
            return next(iter(folders), None)
        around = (folder for folder in folders if document.path.is_relative_to(folder))
        return find_project(
            document.path, max(around, key=lambda folder: len(folder.parts), default=None)
        )

    def root_of(self, document: Document | None) -> Path | None:
        project = self.project_of(document)
        return project and find_root(project)

    async def settings(self, document: Document | None) -> Settings:
        """Read anew each time, so that every change applies without a restart."""
        values = {**self.pushed_settings, **await self._ask_settings(document)}
        settings = load_settings(self.project_of(document), self.warn_once, values, self._flags)
        log.include_source(wanted=settings.log_source)
        return settings

    async def _ask_settings(self, document: Document | None) -> dict[str, Any]:
        workspace = self.server.client_capabilities.workspace
        if workspace and workspace.configuration:
            item = types.ConfigurationItem(
                scope_uri=document.uri if document else None, section="lsr"
            )
            scope = self.project_of(document)
            asking = self.server.workspace_configuration_async(types.ConfigurationParams([item]))
            try:
                answers = await asyncio.wait_for(asyncio.shield(asking), _SETTINGS_SECONDS)
            except JsonRpcException:
                return {}
            except TimeoutError:
                if scope not in self._last_settings:
                    self.warn_once(
                        "The editor was slow to give its settings, so they were left out."
                    )
                return self._last_settings.get(scope, {})
            values = dict(answers[0]) if answers and isinstance(answers[0], dict) else {}
            self._last_settings[scope] = values
            return values
        return {}

    async def target(self, document: Document, line: int) -> Target:
        root = self.root_of(document)
        if document.path is None or root is None or not document.path.is_file():
            is_cell = "notebook" in document.uri.partition(":")[0]
            remedy = (
                "move the function to a .py file"
                if is_cell
                else "save this one as a .py file first"
            )
            raise LsrError("LSR works on files that tests can import", f"{remedy}")
        return Target(document.path, _locator(document, line), root, await self.settings(document))

    async def apply(self, edits: Mapping[Document, list[types.TextEdit]], label: str) -> bool:
        workspace = self.server.client_capabilities.workspace
        edit = types.WorkspaceEdit(changes={each.uri: edits[each] for each in edits})
        new = [types.CreateFile(each.uri) for each in edits if each.path and not each.path.exists()]
        if workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes:
            # With the version, the client itself refuses an edit that arrives too late.
            name = types.OptionalVersionedTextDocumentIdentifier
            changes = [types.TextDocumentEdit(name(d.uri, d.version), edits[d]) for d in edits]
            edit = types.WorkspaceEdit(document_changes=[*new, *changes])
        elif new:
            raise LsrError(f"This editor cannot create {new[0].uri}", "make it, and run again")
        params = types.ApplyWorkspaceEditParams(edit, label)
        return (await asyncio.shield(self.server.workspace_apply_edit_async(params))).applied

    async def apply_texts(self, texts: Mapping[Path, tuple[str, str]], label: str) -> bool:
        """Each file's text before and after, as one edit. Not if one has changed meanwhile."""
        edits = {}
        for path, (before, after) in texts.items():
            document = self.document_at(path, before)
            if document.text != before:
                return False
            edits[document] = [document.text_edit(edit) for edit in edits_between(before, after)]
        return await self.apply(edits, label)

    def document_at(self, path: Path, saved_text: str) -> Document:
        opened = (each for each in self.documents.values() if each.path == path)
        return next(opened, None) or Document(path.as_uri(), None, saved_text, self.encoding)

    def changed_files(self, texts: Mapping[Path, tuple[str, str]]) -> list[ChangedFile]:
        return [
            ChangedFile(uri=self.document_at(path, before).uri, text=after, isNew=not path.exists())
            for path, (before, after) in texts.items()
        ]

    def say(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.server.window_show_message(types.ShowMessageParams(kind, without_links(message)))

    def warn(self, message: str) -> None:
        """Safe from any thread."""
        self.call_soon(self.say, message, types.MessageType.Warning)

    def call_soon(self, action: Callable[..., object], *arguments: object) -> None:
        """From any thread."""
        if self.loop:
            self.loop.call_soon_threadsafe(action, *arguments)

    def following_tests(
        self, report: Callable[[str], None]
    ) -> contextlib.AbstractContextManager[None]:
        """On the thread that waits for the project's tests, reports how far they have come."""
        return following_tests(
            lambda done, total: self.call_soon(report, f"running the tests: {done} of {total}")
        )

    def warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.event("notice", message)
            self.warn(message)

    @contextlib.asynccontextmanager
    async def progress(
        self, title: str, token: types.ProgressToken | None, cancel: Callable[[], None]
    ) -> AsyncIterator[Callable[[str], None]]:
        """`$/progress` around some work. Cancelling it, or the request, calls `cancel`."""
        bar = self.server.work_done_progress
        window = self.server.client_capabilities.window
        if token is None and window and window.work_done_progress:
            with contextlib.suppress(JsonRpcException):
                await bar.create_async(created := str(uuid.uuid4()))
                token = created
        if token is not None:
            bar.begin(token, types.WorkDoneProgressBegin(title, cancellable=True))
            bar.tokens[token].add_done_callback(lambda _: cancel())

        def report(message: str) -> None:
            if token is not None and token in bar.tokens:
                bar.report(token, types.WorkDoneProgressReport(cancellable=True, message=message))

        try:
            yield report
        except asyncio.CancelledError:
            cancel()
            raise
        finally:
            if token is not None:
                bar.end(token, types.WorkDoneProgressEnd())


def _locator(document: Document, line: int) -> str | int:
    """A name, where that is clear: the line may have moved by the time that it is used."""
    with contextlib.suppress(LsrError):
        if module := document.module:
            return module.named(module.at_line(line + 1).qualname).qualname
    return line + 1
