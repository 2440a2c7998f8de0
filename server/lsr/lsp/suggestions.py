"""Background uses of the model. They give way to a search, and stay quiet when they cannot work."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from lsprotocol import types

from lsr.api import Cancel, LsrError, Settings
from lsr.api.setup import log
from lsr.lsp.documents import Document
from lsr.lsp.editor import Editor
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.searches import Searches

_DEBOUNCE_SECONDS = 0.075
_MOST_FAILURES = 3
# A server may come back; a model that crashes here would crash again.
_REMOTE_PAUSE_SECONDS = 60.0
# The deadline is checked between decodes; only loading the model overruns it by more.
_GRACE_SECONDS = 0.3


class Suggestions:
    def __init__(self, editor: Editor, model: ModelThread, searches: Searches) -> None:
        self._editor = editor
        self._model = model
        self._searches = searches
        self._client = editor.client
        self._latest = self._requests = 0
        self._asked = 0.0
        self._failures: dict[Settings, int] = {}
        self._failed_at = 0.0

    async def complete(
        self, document: Document, position: types.Position
    ) -> list[types.InlineCompletionItem]:
        proposal = self._searches.proposal
        if proposal and proposal.document is document and (edits := proposal.edits()):
            function = proposal.function
            if proposal.running or (
                function and function.first_line <= position.line + 1 <= function.last_line
            ):
                return [types.InlineCompletionItem(edits[0].new_text, range=edits[0].range)]
        superseded = self._take_turn()
        try:
            settings = await self._editor.settings(document)
            offset = document.offset(position)
        except LsrError as error:
            self._editor.warn_once(str(error))
            return []
        if not self._may_run(settings):
            return []
        text = self._client.suggester.remembered(document.text, offset)
        if not text:
            # Only a burst of keystrokes waits; a lone one starts at once.
            previous = self._asked
            self._asked = time.monotonic()
            if self._asked - previous < 2 * _DEBOUNCE_SECONDS:
                await asyncio.sleep(_DEBOUNCE_SECONDS)
            text = await self._infer(settings, document, offset, superseded)
        if not text or self._editor.documents.get(document.uri) is not document:
            return []
        return [types.InlineCompletionItem(text, range=types.Range(position, position))]

    async def _infer(
        self, settings: Settings, document: Document, offset: int, superseded: Callable[[], bool]
    ) -> str:
        ends = time.monotonic() + settings.suggestion_deadline

        def work() -> str:
            return self._client.suggest(
                settings,
                document.text,
                offset,
                Cancel(lambda: superseded() or time.monotonic() > ends),
            )

        self._requests += 1
        try:
            return await asyncio.wait_for(
                self._quietly(settings, work, superseded),
                settings.suggestion_deadline + _GRACE_SECONDS,
            )
        except TimeoutError:
            return ""
        finally:
            self._requests -= 1
            ends = 0  # A cancelled request stops its work too.

    async def cursor_rests(self, document: Document, line: int) -> None:
        with contextlib.suppress(LsrError):
            if not (document.module and document.module.at_line(line + 1).is_stub):
                return
            target = await self._editor.target(document, line)
            while self._requests:  # The user is waiting for those.
                await asyncio.sleep(0.1)
            if not self._may_run(target.settings) or target.settings.remote_url:
                return
            superseded = self._take_turn()

            def work() -> str:
                self._client.read_ahead(target, Cancel(superseded))
                return ""

            await self._quietly(target.settings, work, superseded)

    @property
    def _is_searching(self) -> bool:
        return self._searches.is_running or self._client.is_searching

    def _take_turn(self) -> Callable[[], bool]:
        """One request in flight: returns a test for whether this one should give way."""
        turn = self._latest = self._latest + 1
        return lambda: self._latest != turn or self._is_searching

    def _may_run(self, settings: Settings) -> bool:
        is_broken = self._failures.get(settings, 0) >= _MOST_FAILURES
        if settings.remote_url and time.monotonic() - self._failed_at > _REMOTE_PAUSE_SECONDS:
            is_broken = False
        return settings.suggestions and not is_broken and not self._is_searching

    async def _quietly(
        self, settings: Settings, work: Callable[[], str], superseded: Callable[[], bool]
    ) -> str:
        def guarded() -> str:
            try:
                text = "" if superseded() else work()
                if text and settings.remote_url:
                    self._failures.pop(settings, None)
                return text
            except LsrError as error:
                if error.code == "no-model":
                    return ""
                log.failure(error)
                self._failures[settings] = self._failures.get(settings, 0) + 1
                self._failed_at = time.monotonic()
                is_crash = error.code == "model-crashed"
                self._editor.warn_once(
                    str(error) if is_crash else f"No inline suggestions: {error}"
                )
                return ""

        self._model.idle_unload = settings.idle_unload
        return await self._model.run(guarded)
