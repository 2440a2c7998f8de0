"""`$/progress` around a command's work, through which the user can also cancel it."""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator, Callable

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from lsr.api import following_tests

# What the client's request calls its progress, if it gave it a name.
ProgressId = types.ProgressToken | None


class ProgressBar:
    def __init__(self, server: LanguageServer, progress_id: ProgressId) -> None:
        self._bars = server.work_done_progress
        self._id = progress_id
        self._loop = asyncio.get_running_loop()

    def report(self, message: str) -> None:
        if self._id is not None and self._id in self._bars.tokens:
            report = types.WorkDoneProgressReport(cancellable=True, message=message)
            self._bars.report(self._id, report)

    def report_soon(self, message: str) -> None:
        """From any thread."""
        self._loop.call_soon_threadsafe(self.report, message)

    def following_tests(self) -> contextlib.AbstractContextManager[None]:
        """On the thread that waits for the project's tests, reports how far they have come."""
        return following_tests(
            lambda done, total: self.report_soon(f"running the tests: {done} of {total}")
        )


@contextlib.asynccontextmanager
async def showing_progress(
    server: LanguageServer, title: str, progress_id: ProgressId, on_cancel: Callable[[], None]
) -> AsyncIterator[ProgressBar]:
    """Cancelling the progress, or the request, calls `on_cancel`."""
    bars = server.work_done_progress
    if progress_id is None:
        progress_id = await _new_id(server)
    if progress_id is not None:
        bars.begin(progress_id, types.WorkDoneProgressBegin(title, cancellable=True))
        bars.tokens[progress_id].add_done_callback(lambda _: on_cancel())
    try:
        yield ProgressBar(server, progress_id)
    except asyncio.CancelledError:
        on_cancel()
        raise
    finally:
        if progress_id is not None:
            bars.end(progress_id, types.WorkDoneProgressEnd())


async def _new_id(server: LanguageServer) -> ProgressId:
    """None if the client shows no progress."""
    window = server.client_capabilities.window
    if not (window and window.work_done_progress):
        return None
    progress_id = str(uuid.uuid4())
    try:
        await server.work_done_progress.create_async(progress_id)
    except JsonRpcException:
        return None
    return progress_id
