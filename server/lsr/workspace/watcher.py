"""Notices changes on disk, without watching environments or build folders."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from lsr.workspace.files import is_ignored_folder

_CHANGES = {"created", "deleted", "modified", "moved"}
# Each watch costs an inotify instance, of which a user has 128.
_MOST_WATCHES = 32


class FolderWatch(NamedTuple):
    folder: Path
    is_recursive: bool


def plan_watches(folder: Path) -> list[FolderWatch]:
    """Whole subtrees where they hold nothing ignored, and else level by level."""
    try:
        children = [
            Path(each.path) for each in os.scandir(folder) if each.is_dir(follow_symlinks=False)
        ]
    except OSError:
        return []
    children = [child for child in children if child.name != "__pycache__"]
    kept = [child for child in children if not is_ignored_folder(child)]
    below = [watch for child in kept for watch in plan_watches(child)]
    if kept == children and all(watch.is_recursive for watch in below):
        return [FolderWatch(folder, is_recursive=True)]
    return [FolderWatch(folder, is_recursive=False), *below]


class Watcher(FileSystemEventHandler):
    """Only a hint to look again: `version.py` says whether anything has changed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._observer = Observer()
        self._observer.start()
        self._has_news = True
        self._folders_changed = True
        self._is_complete = False

    def may_have_changed(self) -> bool:
        """Since the last call. Always true where the system cannot watch every folder."""
        if self._folders_changed:
            self._folders_changed = False
            self._has_news = True
            self._watch()
        has_news = self._has_news
        self._has_news = False
        return has_news or not self._is_complete

    def _watch(self) -> None:
        plan = plan_watches(self.root)
        self._observer.unschedule_all()
        self._is_complete = False
        if len(plan) <= _MOST_WATCHES:
            with contextlib.suppress(OSError):
                for watch in plan:
                    self._observer.schedule(self, str(watch.folder), recursive=watch.is_recursive)
                self._is_complete = True

    def on_any_event(self, event: FileSystemEvent) -> None:
        path = Path(os.fsdecode(event.dest_path or event.src_path))
        if event.event_type not in _CHANGES or "__pycache__" in path.parts:
            return
        if not event.is_directory:
            self._has_news = True
        elif event.event_type != "modified":
            self._folders_changed = True

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
