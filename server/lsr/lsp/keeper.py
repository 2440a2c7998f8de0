"""Keeps a proposal true while it is on show: stale at once after a change, then tested again."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import Callable

from lsr.api import LsrError, Target
from lsr.api.editing import Watcher
from lsr.api.setup import log
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.proposal import Proposal

_TICK_SECONDS = 0.1
# Tests run again once the user has paused for this long.
_SETTLE_SECONDS = 0.7


async def present_target(proposal: Proposal) -> Target:
    settings = await proposal.editor.settings(proposal.document)
    return dataclasses.replace(proposal.search.target, settings=settings)


class Keeper:
    def __init__(self, proposal: Proposal, model: ModelThread, refresh: Callable[[], None]) -> None:
        self._proposal, self._model, self._refresh = proposal, model, refresh
        # When the last change came, if it has not been tested yet.
        self._changed_at: float | None = 0.0
        self._has_new_settings = False
        self._retest: asyncio.Future[None] | None = None
        self._task = asyncio.ensure_future(self._keep())

    def note_edit(self) -> None:
        self._changed_at = time.monotonic()

    def note_settings(self) -> None:
        self._has_new_settings = True

    async def _keep(self) -> None:
        proposal = self._proposal
        watcher = await asyncio.to_thread(Watcher, proposal.search.target.root)
        try:
            while not proposal.dismissed and (proposal.running or proposal.editor.streams):
                began = time.monotonic()
                with contextlib.suppress(LsrError):
                    await self._tick(watcher)
                # Where the disk has to be polled, that takes at most a tenth of the time.
                await asyncio.sleep(max(_TICK_SECONDS, 10 * (time.monotonic() - began)))
        finally:
            await asyncio.to_thread(watcher.close)

    async def _tick(self, watcher: Watcher) -> None:
        proposal, search = self._proposal, self._proposal.search
        if not proposal.has_begun:
            return
        before = proposal.progress
        if self._has_new_settings:
            self._has_new_settings = False
            await self._renew_settings()
        if await asyncio.to_thread(watcher.may_have_changed):
            await asyncio.to_thread(search.progress)
            # Not put off by each event, or a live log would keep the tests from ever running.
            if watcher.has_seen_events and self._changed_at is None:
                self.note_edit()
        now = proposal.progress
        if now.is_stale != before.is_stale:
            self.note_edit()
            self._refresh()
        is_idle = not proposal.running and (self._retest is None or self._retest.done())
        has_settled = time.monotonic() - (self._changed_at or 0) >= _SETTLE_SECONDS
        if is_idle and now.is_stale and self._changed_at is not None and has_settled:
            self._changed_at = None
            self._retest = asyncio.ensure_future(self._test_again())

    async def _renew_settings(self) -> None:
        target = await present_target(self._proposal)
        if not self._proposal.dismissed:
            self._proposal.search.target = target

    async def _test_again(self) -> None:
        proposal, best = self._proposal, self._proposal.progress.best
        # A body that the user chose although it failed must not give way to a better one.
        if proposal.mode == "draft" or (proposal.is_taken and best and not best.verdict.is_pass):
            return

        def retest() -> None:
            for _ in () if proposal.dismissed else proposal.search.retest():
                if proposal.dismissed:
                    proposal.search.cancel()

        await self._renew_settings()
        try:
            await self._model.run(retest)
        except LsrError as error:  # The user is in mid-edit. The label goes on saying "before".
            log.failure(error)
        if not proposal.dismissed:
            self._refresh()
