"""Saving accepted programs: atomically, and only over the text that they were written for."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.source.diff import unified_diff
from lsr.source.text import Edit, apply_edits, decode, edit_bytes
from lsr.workspace.files import read_source


@dataclass(frozen=True)
class Change:
    path: Path
    before: str
    edits: Sequence[Edit]


def write_all(changes: Sequence[Change]) -> None:
    """Whatever can be seen to stand in the way of one file stops all of them."""
    ready: dict[Path, bytes] = {}
    for change in changes:
        if not (change.before or change.path.exists()):
            ready[change.path] = apply_edits("", change.edits).encode()
            continue
        path, data = change.path, read_source(change.path)
        if decode(data, str(path)) != change.before:
            raise LsrError(
                f"{path} changed during the search, so it was left alone",
                "run again or apply the diff by hand",
            )
        is_open = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
        if not (is_open and path.stat().st_mode & 0o222):
            raise _unwritable(path, "it is read-only", [])
        ready[path] = edit_bytes(data, change.edits, str(path))
    for number, (path, data) in enumerate(ready.items()):
        try:
            _replace(path, data) if path.exists() else _create(path, data)
        except OSError as error:
            raise _unwritable(path, error.strerror, list(ready)[:number]) from None


def patch_of(changes: Sequence[Change]) -> bytes:
    """A diff of the files' own bytes, named from the current folder."""
    files = {}
    for change in changes:
        versions = change.before.encode(), apply_edits(change.before, change.edits).encode()
        with contextlib.suppress(LsrError):
            data = read_source(change.path)
            if decode(data, "") == change.before:
                versions = data, edit_bytes(data, change.edits, "")
        name = os.fsencode(Path(os.path.relpath(change.path)).as_posix()).decode("latin-1")
        before = versions[0].decode("latin-1") if change.path.exists() else None
        files[name] = before, versions[1].decode("latin-1")
    return unified_diff(files).encode("latin-1")


def _create(path: Path, data: bytes) -> None:
    with path.open("xb") as file:
        file.write(data)


def _replace(path: Path, data: bytes) -> None:
    status = path.stat()
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".lsr-")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(handle)
        if status.st_nlink > 1:
            # A new file would part it from its other names. Until this is done, the copy stays.
            with path.open("r+b") as file:
                file.truncate(file.write(data))
            return
        shutil.copystat(path, temporary)  # The mode, and extended attributes such as ACLs.
        os.utime(temporary)
        with contextlib.suppress(AttributeError, PermissionError):
            os.chown(temporary, status.st_uid, status.st_gid)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _unwritable(path: Path, reason: object, written: list[Path]) -> LsrError:
    after = f", after writing {', '.join(map(str, written))}" if written else ""
    return LsrError(
        f"Cannot write {path} ({reason}){after}", "make it writable or apply the diff by hand"
    )
