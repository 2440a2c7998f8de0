"""Ends a test that takes too much memory, on a system that ignores RLIMIT_AS, as macOS does.

It watches from outside: a thread in the session would forbid forking it, and tests could see it.
"""

import contextlib
import sys
import time

import psutil

IS_NEEDED = sys.platform not in ("linux", "win32")
CEILING_BYTES = 2 << 30
_INTERVAL_SECONDS = 0.2


class MemoryWatch:
    def __init__(self, worker: int) -> None:
        self._worker = worker
        self._due = time.monotonic() + _INTERVAL_SECONDS

    def look(self) -> None:
        """Cheap enough to call while waiting for the worker."""
        if not IS_NEEDED or time.monotonic() < self._due:
            return
        with contextlib.suppress(psutil.Error):
            for process in psutil.Process(self._worker).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if process.memory_info().rss > CEILING_BYTES:
                        process.kill()
        self._due = time.monotonic() + _INTERVAL_SECONDS
