"""An index that outlasts keystrokes, for code lenses and previews. No verdict rests on it."""

import threading
import time
from collections.abc import Mapping
from pathlib import Path

from lsr.source.function import Function
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index
from lsr.workspace.watcher import Watcher

# Where files never rest, or cannot be watched, reading them takes at most this share of the time.
_READING_SHARE = 0.05


class Guesses:
    def __init__(self, root: Path) -> None:
        self._workspace = Workspace(root)
        self._watcher = Watcher(root)
        self._index: Index | None = None
        self._counts: dict[tuple[Path, str], int] = {}
        self._indexed_buffers: Mapping[Path, str] = {}
        self._is_outdated = True
        self._rests_until = 0.0
        self._lock = threading.RLock()

    def index(self, buffers: Mapping[Path, str], edited: Path) -> Index:
        """Made anew after a change to any file but the one being edited."""
        with self._lock:
            began = time.monotonic()
            self._workspace.buffers = dict(buffers)
            if self._watcher.may_have_changed():
                self._is_outdated = True
            is_due = self._is_outdated and began > self._rests_until
            if self._index is None or is_due or self._has_other_edits(buffers, edited):
                self._workspace.rescan()
                self._index = Index(self._workspace)
                self._counts = {}
                self._index.reaching(edited)  # This does most of the reading, which is timed.
                self._indexed_buffers = buffers
                self._is_outdated = False
                self._rests_until = began + (time.monotonic() - began) / _READING_SHARE
            return self._index

    def _has_other_edits(self, buffers: Mapping[Path, str], edited: Path) -> bool:
        known = self._indexed_buffers
        others = {*buffers, *known} - {edited}
        return any(buffers.get(path) != known.get(path) for path in others)

    def count_tests(
        self, buffers: Mapping[Path, str], path: Path, functions: list[Function]
    ) -> list[int]:
        with self._lock:
            index = self.index(buffers, path)
            # An edit of a test file may change its own counts, so those are not kept.
            counts = {} if index.is_test_file(path) else self._counts
            for function in functions:
                if (path, function.qualname) not in counts:
                    counts[path, function.qualname] = len(index.known_tests(path, function))
            return [counts[path, function.qualname] for function in functions]

    def close(self) -> None:
        self._watcher.close()
