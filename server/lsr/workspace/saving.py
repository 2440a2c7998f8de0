"""Saving accepted programs: all files or none, and only over the texts they were made for."""

import contextlib
import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.source.diff import edits_between, unified_diff
from lsr.source.text import Edit, apply_edits, decode, edit_bytes
from lsr.workspace.files import read_source
from lsr.workspace.transaction import Rewrite, changed_meanwhile, commit, unwritable

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@dataclass(frozen=True)
class Change:
    path: Path
    before: str
    edits: Sequence[Edit]

    @classmethod
    def between(cls, path: Path, before: str, after: str) -> "Change":
        return cls(path, before, edits_between(before, after))

    @property
    def after(self) -> str:
        return apply_edits(self.before, self.edits)


def write_all(changes: Sequence[Change]) -> None:
    """If it raises, each file is as it was."""
    if changes:
        commit([_rewrite_for(change) for change in changes])


def _rewrite_for(change: Change) -> Rewrite:
    path = change.path.resolve()
    if not change.before and not path.exists():
        return Rewrite(path, before=None, after=change.after.encode())
    data = read_source(path)
    if decode(data, str(path)) != change.before:
        raise changed_meanwhile(path)
    is_open = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    if not (is_open and path.stat().st_mode & _WRITE_BITS):
        raise unwritable(path, "it is read-only")
    return Rewrite(path, data, edit_bytes(data, change.edits, str(path)))


def texts_of(changes: Sequence[Change]) -> dict[Path, tuple[str, str]]:
    """Each file, before and after."""
    return {change.path: (change.before, change.after) for change in changes}


def diff_of(changes: Sequence[Change]) -> str:
    """With the files named from the current folder."""
    return unified_diff({from_here(path): pair for path, pair in texts_of(changes).items()})


def from_here(path: Path) -> str:
    return Path(os.path.relpath(path)).as_posix()


def patch_of(changes: Sequence[Change]) -> bytes:
    """A diff of the files' own bytes, named from the current folder."""
    # Latin-1 gives each byte a character, so any bytes pass through a diff of texts unchanged.
    files = {}
    for change in changes:
        old, new = _bytes_of(change)
        name = os.fsencode(from_here(change.path)).decode("latin-1")
        before = old.decode("latin-1") if change.path.exists() else None
        files[name] = before, new.decode("latin-1")
    return unified_diff(files).encode("latin-1")


def _bytes_of(change: Change) -> tuple[bytes, bytes]:
    """Before and after: as on disk if the file holds the change's text, and else in UTF-8."""
    with contextlib.suppress(LsrError):
        data = read_source(change.path)
        if decode(data, str(change.path)) == change.before:
            return data, edit_bytes(data, change.edits, str(change.path))
    return change.before.encode(), change.after.encode()
