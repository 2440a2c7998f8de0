"""Keeps a proposal true while it is on show: stale at once after a change, then tested again."""

import asyncio
import contextlib
from collections.abc import Callable

from lsr.api import LsrError, log
from lsr.api.files import DiskWatch
from lsr.lsp.model_thread import ModelThread
from lsr.lsp.proposal import Proposal

_TICK_SECONDS = 0.1
# Where the disk has to be polled, that takes at most about this share of the time.
_POLLING_SHARE = 0.1
# Tests run again once the user has paused for this long.
_SETTLE_SECONDS = 0.7


class Keeper:
    def __init__(self, proposal: Proposal, model: ModelThread, refresh: Callable[[], None]) -> None:
        self._proposal = proposal
        self._model = model
        self._refresh = refresh
        self._clock = proposal.editor.clock
        self._changed_at = 0.0
        # What the search's `has_changed` was at the last tick.
        self._has_changed = False
        self._has_new_settings = False
        self._retest: asyncio.Future[None] | None = None
        self._task = asyncio.ensure_future(self._keep())

    def note_edit(self) -> None:
        self._changed_at = self._clock.now()

    def note_settings(self) -> None:
        self._has_new_settings = True

    async def _keep(self) -> None:
        proposal = self._proposal
        watch = await asyncio.to_thread(DiskWatch, proposal.search.target.root)
        try:
            while not proposal.is_dismissed and (proposal.is_running or proposal.editor.streams):
                began = self._clock.now()
                with contextlib.suppress(LsrError):  # The next run would say it.
                    await self._tick(watch)
                spent = self._clock.now() - began
                await asyncio.sleep(max(_TICK_SECONDS, spent / _POLLING_SHARE))
        finally:
            await asyncio.to_thread(watch.close)

    async def _tick(self, watch: DiskWatch) -> None:
        if not self._proposal.has_begun:
            return
        if self._has_new_settings:
            self._has_new_settings = False
            await self._renew_settings()
        await self._look_for_changes(watch)
        if self._may_retest() and self._needs_retest():
            self._retest = asyncio.ensure_future(self._test_again())

    async def _look_for_changes(self, watch: DiskWatch) -> None:
        search = self._proposal.search
        if await asyncio.to_thread(watch.may_have_changed):
            await asyncio.to_thread(search.progress)  # It looks at the disk.
        has_changed = search.has_changed
        if has_changed != self._has_changed:
            self._has_changed = has_changed
            self.note_edit()
            self._refresh()

    def _may_retest(self) -> bool:
        is_retesting = self._retest is not None and not self._retest.done()
        if self._proposal.is_running or is_retesting:
            return False
        return self._clock.now() - self._changed_at >= _SETTLE_SECONDS

    def _needs_retest(self) -> bool:
        proposal = self._proposal
        progress = proposal.progress
        if proposal.mode == "draft" or not (progress.best and progress.is_stale):
            return False
        # A body that the user chose although it failed must not give way to a better one.
        if proposal.is_taken and not progress.best.verdict.is_pass:
            return False
        if self._has_changed:
            return True
        # A run that changes had overtaken gets one more try, unless the user stopped it.
        return self._retest is None and not proposal.is_stopped

    async def _renew_settings(self) -> None:
        target = await self._proposal.present_target()
        if not self._proposal.is_dismissed:
            self._proposal.search.target = target

    async def _test_again(self) -> None:
        try:
            await self._renew_settings()
            await self._model.run(self._run_the_retest)
        except LsrError as error:  # The user is in mid-edit. The label goes on saying "before".
            log.failure(error)
        if not self._proposal.is_dismissed:
            self._refresh()

    def _run_the_retest(self) -> None:
        """On the model's thread."""
        proposal = self._proposal
        if proposal.is_dismissed:
            return
        for progress in proposal.search.retest():
            if proposal.is_dismissed:
                proposal.search.cancel()
            elif progress.phase == "confirming" or progress.verified:
                proposal.editor.call_soon(self._refresh)
                proposal.renew_review(progress)
