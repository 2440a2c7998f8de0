"""Notices changes on disk, without watching environments or build folders."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from lsr.testing.workspace import is_ignored_folder

_CHANGES = {"created", "deleted", "modified", "moved"}
# Each watch costs an inotify instance, of which a user has 128.
_MOST_WATCHES = 32


def plan_watches(folder: Path) -> list[tuple[Path, bool]]:
    """(Folder, recursive): whole subtrees where they hold nothing ignored, else level by level."""
    try:
        children = [
            Path(each.path) for each in os.scandir(folder) if each.is_dir(follow_symlinks=False)
        ]
    except OSError:
        return []
    children = [child for child in children if child.name != "__pycache__"]
    kept = [child for child in children if not is_ignored_folder(child)]
    below = [watch for child in kept for watch in plan_watches(child)]
    if kept == children and all(recursive for _, recursive in below):
        return [(folder, True)]
    return [(folder, False), *below]


class Watcher(FileSystemEventHandler):
    def __init__(self, root: Path, on_change: Callable[[], None]) -> None:
        self._root, self._on_change = root, on_change
        self._observer = Observer()
        self._observer.start()
        self._folders_changed = True
        self._complete = False

    def is_reliable(self) -> bool:
        """Watch any new folders. False if changes may have been missed since the last call."""
        if not self._folders_changed:
            return self._complete
        self._folders_changed = False
        plan = plan_watches(self._root)
        self._observer.unschedule_all()
        self._complete = False
        if len(plan) <= _MOST_WATCHES:
            with contextlib.suppress(OSError):
                for folder, recursive in plan:
                    self._observer.schedule(self, str(folder), recursive=recursive)
                self._complete = True
        return False

    def on_any_event(self, event: FileSystemEvent) -> None:
        path = Path(os.fsdecode(event.dest_path or event.src_path))
        if event.event_type not in _CHANGES or "__pycache__" in path.parts:
            return
        if not event.is_directory:
            self._on_change()
        elif event.event_type != "modified":
            self._folders_changed = True

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
