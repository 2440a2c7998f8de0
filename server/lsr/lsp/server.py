"""Wires LSP messages to their handlers, and ends when the editor does."""

import asyncio
import contextlib
import gc
import os
import platform
import signal
from collections.abc import Iterator
from typing import Any, NoReturn

import psutil
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from lsr.api import Clock, LsrError, __version__, log
from lsr.lsp import display, messages
from lsr.lsp.checks import Checks
from lsr.lsp.commands import Commands
from lsr.lsp.editor import Editor
from lsr.lsp.keeper import Keeper
from lsr.lsp.lenses import ACTION_KINDS, Actions, CodeLenses
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.problems import Problems
from lsr.lsp.protocol import CarefulProtocol, keep_refusals_out_of_stderr
from lsr.lsp.questions import questions_at
from lsr.lsp.results_view import ResultsView
from lsr.lsp.searches import Searches
from lsr.lsp.suggestions import Suggestions

_HOUSEKEEPING_SECONDS = 0.5
_STDIN = 0
_STDOUT = 1
_STDERR = 2


class Server(LanguageServer):
    """pygls passes it to each handler that has a first parameter named `ls`."""

    def __init__(self, flags: dict[str, Any], clock: Clock) -> None:
        sync = types.TextDocumentSyncKind.Full
        super().__init__("lsr", __version__, sync, protocol_cls=CarefulProtocol)
        self.editor = Editor(self, flags, clock)
        self.model = ModelThread(self.editor.client.unload_model, clock)
        self.problems = Problems(self.editor)
        self.lenses = CodeLenses(self.editor)
        self.view = ResultsView(self.editor)
        self.searches = Searches(self.editor, self.model, self.problems, self.view)
        checks = Checks(self.editor, self.problems)
        self.keeper = Keeper(self.editor, self.model, self.searches, checks, self.view)
        self.suggestions = Suggestions(self.editor, self.model, self.searches)
        self.commands = Commands(self.editor, self.model, self.searches, checks, self.view)
        self.tasks: list[asyncio.Task[None]] = []
        for name in self.commands.handlers:
            self.protocol.fm.commands[name] = self.commands.execute
        for method, handler in _HANDLERS.items():
            self.feature(method, _OPTIONS.get(method))(handler)

    def report_server_error(self, error: Exception, source: Any) -> None:
        log.failure(error)
        super().report_server_error(error, source)

    @contextlib.contextmanager
    def changing(self, uri: str) -> Iterator[None]:
        """Opening or closing a file is no edit, unless its text differs from the saved one."""
        before = self.editor.client.unsaved_texts
        yield
        self.searches.document_changed(uri)
        self.problems.document_changed(uri)
        if self.editor.client.unsaved_texts != before:
            self.keeper.note_edit()


def _initialize(ls: Server, params: types.InitializeParams) -> None:
    experimental = params.capabilities.experimental
    options = params.initialization_options
    ls.editor.loop = asyncio.get_running_loop()
    ls.editor.streams = isinstance(experimental, dict) and bool(experimental.get("lsr"))
    ls.editor.pushed_settings = options if isinstance(options, dict) else {}
    with contextlib.suppress(OSError):  # `lsr.log` says so, if asked.
        ls.commands.installation.log_file = log.start()
    log.event(
        "started",
        lsr=__version__,
        python=platform.python_version(),
        system=platform.platform(),
        streams=ls.editor.streams,
    )
    if ls.editor.streams:
        ls.editor.results = ls.editor.client.results()
    ls.tasks.append(asyncio.ensure_future(_keep_house(ls, _process(params.process_id))))
    ls.tasks.append(asyncio.ensure_future(ls.keeper.keep()))


def _restore(ls: Server, _params: types.InitializedParams) -> None:
    """Before any other message, so that a command cannot miss what is kept."""
    if ls.editor.streams:
        for folder in ls.editor.folders():
            ls.editor.results.restore(folder)
        ls.view.refresh()


def _process(process_id: int | None) -> psutil.Process | None:
    try:
        return psutil.Process(process_id) if process_id else None
    except psutil.Error:  # Inside a container, the editor's id means nothing.
        return None


async def _keep_house(ls: Server, editor: psutil.Process | None) -> None:
    while editor is None or _is_alive(editor):
        ls.model.unload_if_idle()
        await asyncio.sleep(_HOUSEKEEPING_SECONDS)
    _exit(1)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _exit(status: int) -> NoReturn:
    """At once, whatever the threads are doing. Each child ends when its pipe to us closes."""
    os._exit(status)


def _on_exit(ls: Server, _params: None) -> None:
    _exit(0 if ls.protocol._shutdown else 1)


def _configure(ls: Server, params: types.DidChangeConfigurationParams) -> None:
    values = params.settings.get("lsr") if isinstance(params.settings, dict) else None
    if isinstance(values, dict):
        ls.editor.pushed_settings = {**ls.editor.pushed_settings, **values}
    ls.keeper.note_settings()


def _open(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    with ls.changing(document.uri):
        ls.editor.store(document.uri, document.version, document.text)


def _change(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    with ls.changing(uri):
        for change in params.content_changes:
            text = change.text
            # Unasked for, but legal.
            if isinstance(change, types.TextDocumentContentChangePartial):
                text = ls.editor.document(uri).text_with(change.range, change.text)
            ls.editor.store(uri, params.text_document.version, text)


def _close(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    with ls.changing(params.text_document.uri):
        ls.editor.close(params.text_document.uri)


async def _lenses(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    document = ls.editor.documents.get(params.text_document.uri)
    return await ls.lenses.lenses(document) if document else []


async def _actions(ls: Server, params: types.CodeActionParams) -> Actions:
    document = ls.editor.documents.get(params.text_document.uri)
    if document is None:
        return []
    line = params.range.start.line + 1
    # A client that declares the `lsr/...` messages shows the examples by itself.
    questions = [] if ls.editor.streams else questions_at(ls.searches.proposal, document, line)
    return await ls.lenses.actions(document, line, questions)


async def _complete(ls: Server, params: types.InlineCompletionParams) -> types.InlineCompletionList:
    document = ls.editor.documents.get(params.text_document.uri)
    items = await ls.suggestions.complete(document, params.position) if document else []
    return types.InlineCompletionList(items)


async def _cursor(ls: Server, params: Any) -> None:
    document = ls.editor.documents.get(str(getattr(params, "uri", "")))
    position = getattr(params, "position", None)
    line = getattr(position, "line", None)
    if document and isinstance(line, int):
        await ls.suggestions.cursor_rests(document, line)


def _dismiss(ls: Server, _params: Any) -> None:
    ls.searches.dismiss()
    ls.editor.results.tidy()  # The user may just have accepted the ghost text.
    ls.view.refresh()


def _stop(ls: Server, _params: Any) -> None:
    ls.commands.stop()


def _watch_results(ls: Server, params: Any) -> None:
    ls.view.is_visible = getattr(params, "isVisible", False) is True
    ls.keeper.look_soon()


def _tree(ls: Server, _params: Any) -> messages.Tree:
    proposal = ls.searches.proposal
    if proposal is None:
        return {"name": "", "nodes": []}
    rows = [display.row(node) for node in proposal.search.tree()]
    return {"name": proposal.anchor.name, "nodes": rows}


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


_HANDLERS: dict[str, Any] = {
    types.INITIALIZE: _initialize,
    types.INITIALIZED: _restore,
    types.EXIT: _on_exit,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: _configure,
    types.TEXT_DOCUMENT_DID_OPEN: _open,
    types.TEXT_DOCUMENT_DID_CHANGE: _change,
    types.TEXT_DOCUMENT_DID_CLOSE: _close,
    types.TEXT_DOCUMENT_CODE_LENS: _lenses,
    types.TEXT_DOCUMENT_CODE_ACTION: _actions,
    types.TEXT_DOCUMENT_INLINE_COMPLETION: _complete,
    "lsr/cursor": _cursor,
    "lsr/dismiss": _dismiss,
    "lsr/stop": _stop,
    "lsr/watchResults": _watch_results,
    "lsr/tree": _tree,
    "lsr/node": _node,
}
_OPTIONS: dict[str, object] = {
    types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions(list(ACTION_KINDS)),
    types.TEXT_DOCUMENT_INLINE_COMPLETION: types.InlineCompletionOptions(),
}


def serve(flags: dict[str, Any], clock: Clock | None = None) -> NoReturn:
    """`flags` are the settings that the command line gave."""
    # A stray print, ours or a library's, must not corrupt the protocol.
    stdout = os.fdopen(os.dup(_STDOUT), "wb")
    os.dup2(_STDERR, _STDOUT)
    # On Windows, loading a library such as numpy blocks while a thread reads descriptor 0.
    stdin = os.fdopen(os.dup(_STDIN), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), _STDIN)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    keep_refusals_out_of_stderr()
    server = Server(flags, clock or Clock())
    gc.freeze()  # Or the garbage from each keystroke would set off scans of all the imports.
    server.start_io(stdin, stdout)
    _exit(0)
