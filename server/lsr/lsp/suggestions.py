"""Background uses of the model. They give way to a search, and stay quiet when they cannot work."""

import asyncio
import contextlib
import math
from collections import Counter
from collections.abc import Callable

from lsprotocol import types

from lsr.api import Cancel, LsrError, Settings, log
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.searches import Searches

_DEBOUNCE_SECONDS = 0.075
_POLL_SECONDS = 0.1
_MOST_FAILURES = 3
# A server may come back; a model that crashes here would crash again.
_REMOTE_PAUSE_SECONDS = 60.0
# The deadline is checked between decodes; only loading the model overruns it by more.
_GRACE_SECONDS = 0.3


class Suggestions:
    def __init__(self, editor: Editor, model: ModelThread, searches: Searches) -> None:
        self._editor = editor
        self._client = editor.client
        self._clock = editor.clock
        self._model = model
        self._searches = searches
        self._turn = Cancel()
        self._awaited_requests = 0
        self._asked_at = -math.inf
        self._failures: Counter[Settings] = Counter()
        self._failed_at = -math.inf

    async def complete(
        self, document: Document, position: types.Position
    ) -> list[types.InlineCompletionItem]:
        if body := self._proposed_body(document, position):
            return [types.InlineCompletionItem(body.new_text, range=body.range)]
        turn = self._take_turn()
        try:
            settings = await self._editor.settings(document)
        except LsrError as error:
            self._editor.warn_once(str(error))
            return []
        if not self._may_run(settings):
            return []
        offset = document.offset(position)
        text = self._client.remembered_suggestion(document.text, offset)
        if not text:
            await self._debounce()
            text = await self._suggest(settings, document.text, offset, turn)
        is_current = self._editor.documents.get(document.uri) is document
        if not (text and is_current):
            return []
        return [types.InlineCompletionItem(text, range=types.Range(position, position))]

    async def cursor_rests(self, document: Document, line: int) -> None:
        """In a stub, its prompt is read ahead. The line counts from 0."""
        function = document.source.definition_at(line + 1) if document.source else None
        if not (function and function.is_stub):
            return
        with contextlib.suppress(LsrError):  # A command would say it.
            target = await self._editor.function_target(document, line)
            while self._awaited_requests:  # The user is waiting for those.
                await asyncio.sleep(_POLL_SECONDS)
            if not self._may_run(target.settings) or target.settings.remote_url:
                return
            turn = self._take_turn()
            await self._run_quietly(
                target.settings, turn, lambda: self._client.read_ahead(target, turn)
            )

    def _proposed_body(self, document: Document, position: types.Position) -> types.TextEdit | None:
        """A search's best body: anywhere while it runs, and afterwards within its function."""
        proposal = self._searches.proposal
        if proposal is None or proposal.document is not document:
            return None
        function = proposal.function
        is_within = function is not None and function.spans(position.line + 1)
        if not (proposal.is_running or is_within):
            return None
        edits = proposal.edits(proposal.progress)
        return edits[0] if edits else None

    async def _debounce(self) -> None:
        """Only a burst of keystrokes waits; a lone one starts at once."""
        now = self._clock.now()
        is_burst = now - self._asked_at < 2 * _DEBOUNCE_SECONDS
        self._asked_at = now
        if is_burst:
            await asyncio.sleep(_DEBOUNCE_SECONDS)

    async def _suggest(self, settings: Settings, text: str, offset: int, turn: Cancel) -> str:
        seconds = settings.suggestion_deadline
        cancel = turn.or_after(seconds, self._clock)
        running = self._run_quietly(
            settings, turn, lambda: self._client.suggest(settings, text, offset, cancel)
        )
        self._awaited_requests += 1
        try:
            return await asyncio.wait_for(running, seconds + _GRACE_SECONDS)
        except TimeoutError:
            return ""
        finally:
            self._awaited_requests -= 1
            cancel.set()  # A cancelled request stops its work too.

    def _take_turn(self) -> Cancel:
        """One request is in flight at a time. Its token is set by the next, and by a search."""
        self._turn.set()
        self._turn = Cancel(self._is_searching)
        return self._turn

    def _is_searching(self) -> bool:
        return self._searches.is_running or self._client.is_searching

    def _may_run(self, settings: Settings) -> bool:
        return settings.suggestions and not self._is_broken(settings) and not self._is_searching()

    def _is_broken(self, settings: Settings) -> bool:
        if settings.remote_url and self._clock.now() - self._failed_at > _REMOTE_PAUSE_SECONDS:
            return False
        return self._failures[settings] >= _MOST_FAILURES

    def _run_quietly(
        self, settings: Settings, turn: Cancel, work: Callable[[], str | None]
    ) -> asyncio.Future[str]:
        """On the model's thread, unless its turn is over by then. A failure gives ""."""

        def run() -> str:
            if turn.is_set():
                return ""
            try:
                text = work()
            except LsrError as error:
                self._note_failure(settings, error)
                return ""
            if text and settings.remote_url:
                self._failures.pop(settings, None)
            return text or ""

        self._model.idle_unload = settings.idle_unload
        return self._model.run(run)

    def _note_failure(self, settings: Settings, error: LsrError) -> None:
        if error.code == "no-model":  # The first command offers to download one.
            return
        log.failure(error)
        self._failures[settings] += 1
        self._failed_at = self._clock.now()
        is_crash = error.code == "model-crashed"
        self._editor.warn_once(str(error) if is_crash else f"No inline suggestions: {error}")
