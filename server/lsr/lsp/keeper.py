"""Keeps all that is on show true: stale at once after a change, and tested again after a pause."""

import asyncio
import contextlib
import math
from pathlib import Path

from lsr.api import Cancel, LsrError
from lsr.api.files import DiskWatch
from lsr.lsp.checks import Checks
from lsr.lsp.editor import Editor
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.results_view import ResultsView
from lsr.lsp.searches import Searches

_TICK_SECONDS = 0.1
# Where the disk has to be polled, that takes at most about this share of the time.
_POLLING_SHARE = 0.1
# Tests run again once the user has paused for this long.
_SETTLE_SECONDS = 0.7
# Answers may change in a terminal, and nothing tells of that.
_LONGEST_REST_SECONDS = 2.0


class Keeper:
    def __init__(
        self,
        editor: Editor,
        model: ModelThread,
        searches: Searches,
        checks: Checks,
        view: ResultsView,
    ) -> None:
        self._editor = editor
        self._clock = editor.clock
        self._model = model
        self._searches = searches
        self._checks = checks
        self._view = view
        self._watches: dict[Path, DiskWatch] = {}
        self._changed_at = -math.inf
        self._looked_at = -math.inf
        self._has_new_settings = False
        self._is_untidy = False
        self._due: set[str] = set()
        self._retest: asyncio.Future[None] | None = None

    def note_edit(self) -> None:
        self._changed_at = self._clock.now()
        self._is_untidy = True
        self._model.interrupt_the_background()
        self._checks.note_a_change()
        self._view.refresh()
        self.look_soon()

    def note_settings(self) -> None:
        self._has_new_settings = True
        self._checks.note_a_change()

    def look_soon(self) -> None:
        self._looked_at = -math.inf

    async def keep(self) -> None:
        while True:
            began = self._clock.now()
            await self._tick()
            spent = self._clock.now() - began
            await asyncio.sleep(max(_TICK_SECONDS, spent / _POLLING_SHARE))

    async def _tick(self) -> None:
        results = self._editor.results
        if self._has_new_settings:
            self._has_new_settings = False
            await self._view.renew_settings()
            self.look_soon()
        if await self._may_the_disk_have_changed():
            await asyncio.to_thread(results.look)
            if await self._checks.look():
                self._changed_at = self._clock.now()
            self._is_untidy = True
            self.look_soon()
        if self._watches and self._clock.now() - self._looked_at > _LONGEST_REST_SECONDS:
            await self._find_what_is_due()
        if self._clock.now() - self._changed_at >= _SETTLE_SECONDS:
            await self._use_the_pause()

    async def _may_the_disk_have_changed(self) -> bool:
        roots = {target.root for target in self._editor.results.targets().values()}
        roots |= self._checks.roots
        for root in self._watches.keys() - roots:
            await asyncio.to_thread(self._watches.pop(root).close)
        for root in roots - self._watches.keys():
            self._watches[root] = await asyncio.to_thread(DiskWatch, root)
        hints = [
            await asyncio.to_thread(watch.may_have_changed) for watch in self._watches.values()
        ]
        return any(hints)

    async def _find_what_is_due(self) -> None:
        self._looked_at = self._clock.now()
        due = set(await asyncio.to_thread(self._editor.results.due))
        if due - self._due:
            self._changed_at = max(self._changed_at, self._looked_at - _SETTLE_SECONDS / 2)
        self._due = due
        self._refresh()

    async def _use_the_pause(self) -> None:
        if self._is_untidy:
            self._is_untidy = False
            await asyncio.to_thread(self._editor.results.tidy)
            self._view.refresh()
        self._checks.check_again()
        is_retesting = self._retest is not None and not self._retest.done()
        if self._on_show(self._due) and not is_retesting:
            self._retest = asyncio.ensure_future(self._test_again())

    def _on_show(self, ids: set[str]) -> set[str]:
        """Workspace code does not run for a result that nobody is looking at."""
        proposal = self._searches.proposal
        if self._view.is_visible:
            return ids
        if proposal and proposal.is_stopped and not proposal.search.has_changed:
            return set()  # The user has just cancelled this very work.
        return ids & {self._searches.result_on_show}

    async def _test_again(self) -> None:
        await self._view.renew_settings()
        await self._model.run_in_the_background(self._run_the_retest)
        await self._find_what_is_due()

    def _run_the_retest(self, cancel: Cancel) -> None:
        """On the model's thread. The body with the ghost text comes first."""
        results = self._editor.results
        due = self._on_show(set(results.due()))
        first = due & {self._searches.result_on_show}
        with contextlib.suppress(LsrError):  # Each result's state says it.
            for ids in (first, due - first):
                unwatched = cancel.or_when(lambda: not self._on_show(due))
                for _ in results.retest(list(ids), unwatched):
                    self._editor.call_soon(self._refresh)

    def _refresh(self) -> None:
        self._searches.refresh()
        self._view.refresh()
