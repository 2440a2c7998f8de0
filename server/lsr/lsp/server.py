"""Wires LSP messages to their handlers, and ends when the editor does."""

import asyncio
import contextlib
import os
import platform
import signal
from typing import Any, NoReturn

import psutil
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from lsr.api import LsrError, __version__
from lsr.api.setup import log
from lsr.lsp import display, messages
from lsr.lsp.commands import Commands
from lsr.lsp.editor import Editor
from lsr.lsp.lenses import ACTION_KINDS, Actions, CodeLenses
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.problems import Problems
from lsr.lsp.protocol import Protocol, keep_refusals_out_of_stderr
from lsr.lsp.questions import actions_for
from lsr.lsp.searches import Searches
from lsr.lsp.suggestions import Suggestions


class Server(LanguageServer):
    def __init__(self, flags: dict[str, Any]) -> None:
        super().__init__("lsr", __version__, types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        self.editor = Editor(self, flags)
        self.model = ModelThread(self.editor.client.unload_model)
        self.problems, self.lenses = Problems(self.editor), CodeLenses(self.editor)
        self.searches = Searches(self.editor, self.model, self.problems)
        self.suggestions = Suggestions(self.editor, self.model, self.searches)
        self.commands = Commands(self.editor, self.model, self.searches, self.problems)
        self.housekeeping: asyncio.Task[None] | None = None
        for name in self.commands.handlers:
            self.protocol.fm.commands[name] = self.commands.execute
        for method, (handler, options) in _FEATURES.items():
            self.feature(method, options)(handler)

    def report_server_error(self, error: Exception, source: Any) -> None:
        log.failure(error)
        super().report_server_error(error, source)

    def changed(self, uri: str) -> None:
        self.searches.document_changed(uri)
        self.problems.document_changed(uri)


def _initialize(ls: Server, params: types.InitializeParams) -> None:
    experimental = params.capabilities.experimental
    options = params.initialization_options
    ls.editor.loop = asyncio.get_running_loop()
    ls.editor.streams = isinstance(experimental, dict) and bool(experimental.get("lsr"))
    ls.editor.pushed_settings = options if isinstance(options, dict) else {}
    with contextlib.suppress(OSError):  # `lsr.log` says so, if asked.
        ls.commands.log_file = str(log.start())
    versions = {"lsr": __version__, "python": platform.python_version()}
    log.event("started", **versions, system=platform.platform(), streams=ls.editor.streams)
    parent = None
    with contextlib.suppress(psutil.Error):  # Inside a container, the editor's id means nothing.
        parent = psutil.Process(params.process_id) if params.process_id else None
    ls.housekeeping = asyncio.ensure_future(_keep_house(ls, parent))


async def _keep_house(ls: Server, parent: psutil.Process | None) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        while parent is None or (parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE):
            ls.model.unload_if_idle()
            await asyncio.sleep(0.5)
    _exit(1)


def _exit(status: int) -> NoReturn:
    """At once, whatever the threads are doing. Each child ends when its pipe to us closes."""
    os._exit(status)


def _on_exit(ls: Server, _params: None) -> None:
    _exit(0 if ls.protocol._shutdown else 1)


def _configure(ls: Server, params: types.DidChangeConfigurationParams) -> None:
    values = params.settings.get("lsr") if isinstance(params.settings, dict) else None
    if isinstance(values, dict):
        ls.editor.pushed_settings = {**ls.editor.pushed_settings, **values}
    ls.searches.settings_changed()


def _open(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    ls.editor.store(document.uri, document.version, document.text)
    ls.changed(document.uri)


def _change(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    for change in params.content_changes:
        text = change.text
        if isinstance(change, types.TextDocumentContentChangePartial):  # Unasked for, but legal.
            old = ls.editor.document(uri)
            text = (
                old.text[: old.offset(change.range.start)]
                + text
                + old.text[old.offset(change.range.end) :]
            )
        ls.editor.store(uri, params.text_document.version, text)
    ls.changed(uri)


def _close(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.editor.close(params.text_document.uri)
    ls.changed(params.text_document.uri)


async def _lenses(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    document = ls.editor.documents.get(params.text_document.uri)
    return await ls.lenses.lenses(document) if document else []


async def _actions(ls: Server, params: types.CodeActionParams) -> Actions:
    document = ls.editor.documents.get(params.text_document.uri)
    if document is None:
        return []
    line = params.range.start.line
    proposal = None if ls.editor.streams else ls.searches.proposal
    return await ls.lenses.actions(document, line, actions_for(proposal, document, line + 1))


async def _complete(ls: Server, params: types.InlineCompletionParams) -> types.InlineCompletionList:
    document = ls.editor.documents.get(params.text_document.uri)
    return types.InlineCompletionList(
        await ls.suggestions.complete(document, params.position) if document else []
    )


async def _cursor(ls: Server, params: Any) -> None:
    document = ls.editor.documents.get(str(getattr(params, "uri", "")))
    line = getattr(getattr(params, "position", None), "line", None)
    if document and isinstance(line, int):
        await ls.suggestions.cursor_rests(document, line)


def _dismiss(ls: Server, _params: Any) -> None:
    ls.searches.dismiss()


def _tree(ls: Server, _params: Any) -> messages.Tree:
    proposal = ls.searches.proposal
    nodes = proposal.search.tree() if proposal else []
    return {"name": proposal.anchor.name if proposal else "", "nodes": [*map(display.row, nodes)]}


async def _node(ls: Server, params: Any) -> messages.NodeDetails:
    if not isinstance(getattr(params, "id", None), int):
        raise JsonRpcInvalidParams('lsr/node takes {"id"}, a number from lsr/tree.')
    try:
        node = ls.searches.node(params.id)
        if getattr(params, "take", False):
            await ls.searches.take(params.id)
    except LsrError as error:
        raise JsonRpcInvalidParams(str(error)) from None
    return display.details(node)


_FEATURES: dict[str, tuple[Any, object]] = {
    types.INITIALIZE: (_initialize, None),
    types.EXIT: (_on_exit, None),
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: (_configure, None),
    types.TEXT_DOCUMENT_DID_OPEN: (_open, None),
    types.TEXT_DOCUMENT_DID_CHANGE: (_change, None),
    types.TEXT_DOCUMENT_DID_CLOSE: (_close, None),
    types.TEXT_DOCUMENT_CODE_LENS: (_lenses, None),
    types.TEXT_DOCUMENT_CODE_ACTION: (
        _actions,
        types.CodeActionOptions(list(ACTION_KINDS)),
    ),
    types.TEXT_DOCUMENT_INLINE_COMPLETION: (_complete, types.InlineCompletionOptions()),
    "lsr/cursor": (_cursor, None),
    "lsr/dismiss": (_dismiss, None),
    "lsr/tree": (_tree, None),
    "lsr/node": (_node, None),
}


def serve(flags: dict[str, Any]) -> NoReturn:
    # A stray print, ours or a library's, must not corrupt the protocol.
    stdout = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, loading a library such as numpy blocks while a thread reads descriptor 0.
    stdin = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    keep_refusals_out_of_stderr()
    Server(flags).start_io(stdin, stdout)
    _exit(0)
