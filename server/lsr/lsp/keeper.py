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
        self._proposal = proposal
        self._model = model
        self._refresh = refresh
        self._changed_at = 0.0
        self._had_changed = self._is_retested = False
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
        proposal = self._proposal
        search = self._proposal.search
        if not proposal.has_begun:
            return
        if self._has_new_settings:
            self._has_new_settings = False
            await self._renew_settings()
        if await asyncio.to_thread(watcher.may_have_changed):
            await asyncio.to_thread(search.progress)
        if search.has_changed != self._had_changed:
            self._had_changed = not self._had_changed
            self.note_edit()
            self._refresh()
        is_idle = not proposal.running and (self._retest is None or self._retest.done())
        has_settled = time.monotonic() - self._changed_at >= _SETTLE_SECONDS
        if is_idle and has_settled and self._needs_retest():
            self._is_retested = True
            self._retest = asyncio.ensure_future(self._test_again())

    def _needs_retest(self) -> bool:
        proposal = self._proposal
        progress = self._proposal.progress
        if proposal.mode == "draft" or not (progress.best and progress.is_stale):
            return False
        # A body that the user chose although it failed must not give way to a better one.
        if proposal.is_taken and not progress.best.verdict.is_pass:
            return False
        return self._had_changed or not (self._is_retested or proposal.is_stopped)

    async def _renew_settings(self) -> None:
        target = await present_target(self._proposal)
        if not self._proposal.dismissed:
            self._proposal.search.target = target

    async def _test_again(self) -> None:
        proposal = self._proposal
        loop = asyncio.get_running_loop()

        def retest() -> None:
            for progress in () if proposal.dismissed else proposal.search.retest():
                if proposal.dismissed:
                    proposal.search.cancel()
                elif progress.phase == "confirming" or progress.verified:
                    loop.call_soon_threadsafe(self._refresh)
                    proposal.renew_review(progress)

        try:
            await self._renew_settings()
            await self._model.run(retest)
        except LsrError as error:  # The user is in mid-edit. The label goes on saying "before".
            log.failure(error)
        if not proposal.dismissed:
            self._refresh()
