"""One version of a workspace: the state of its files, and the editor's unsaved texts."""

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.paths import data_folder, reviews_folder
from lsr.source.text import decode
from lsr.workspace.files import read_source, stamp_of, walk

# Past this many files that are not Python, only adding and removing them is noticed.
MOST_DATA_FILES = 20_000
# What editors and tools leave beside the files that they work on.
_DROPPINGS = re.compile(r".*(~|\.sw[a-p]|\.pyc)|\.#.*|#.*#|\.coverage(\..*)?|\.lsr-.*|\.DS_Store")
# In place of the stamp of a file that is past that limit.
_UNSTAMPED = "unstamped"


@dataclass(frozen=True)
class Version:
    stamps: Mapping[Path, object]
    unsaved: Mapping[Path, str]

    def changes_from(self, other: "Version") -> set[Path]:
        on_disk = self.stamps.items() ^ other.stamps.items()
        in_editor = self.unsaved.items() ^ other.unsaved.items()
        return {path for path, _ in on_disk | in_editor}


def version_of(
    root: Path, buffers: Mapping[Path, str], named: Iterable[Path], writable: Iterable[Path]
) -> Version:
    """`named` files count wherever they are. What tests may write counts only if it is Python."""
    output = tuple(
        f"{path}{os.sep}" for path in (*writable, data_folder() / "logs", reviews_folder())
    )
    own = _own_output()
    stamps = dict[Path, object]()
    data_files = 0
    for path in (*walk(root), *named):
        if path.suffix != ".py":
            if _DROPPINGS.fullmatch(path.name) or f"{path}{os.sep}".startswith(output):
                continue
            data_files += 1
            if data_files > MOST_DATA_FILES:
                stamps[path] = _UNSTAMPED
                continue
        stamp = stamp_of(path)
        if stamp is None or (stamp.device, stamp.inode) not in own:
            stamps[path] = stamp
    return Version(stamps, unsaved(buffers))


def unsaved(buffers: Mapping[Path, str]) -> dict[Path, str]:
    """Opening a file changes nothing, so a buffer counts only if it differs from its file."""
    return {
        path: text for path, text in buffers.items() if text != _saved_text(path, stamp_of(path))
    }


@functools.lru_cache(maxsize=128)
def _saved_text(path: Path, _stamp: object) -> str | None:
    """The stamp is only a part of the cache's key."""
    try:
        return decode(read_source(path), str(path))
    except LsrError:
        return None


def _own_output() -> set[tuple[int, int]]:
    """Where stdout and stderr go, which may be a file in the workspace."""
    files = set[tuple[int, int]]()
    for stream in (1, 2):
        with contextlib.suppress(OSError):
            status = os.fstat(stream)
            files.add((status.st_dev, status.st_ino))
    return files
