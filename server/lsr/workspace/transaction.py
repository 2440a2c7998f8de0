"""Changing several files as one. A journal lets the next run undo a write that was killed."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import filelock

from lsr.core.errors import LsrError
from lsr.core.paths import data_folder

# A file grows by these before it is overwritten in place, so that a full disk shows in time.
_PADDING = b"\n"
_LONGEST_WRITE_SECONDS = 60


@dataclass(frozen=True)
class Rewrite:
    path: Path
    before: bytes | None  # None for a new file.
    after: bytes
    # The name of its copy, beside it.
    staged: str = field(default_factory=lambda: f".lsr-{uuid.uuid4().hex[:12]}")

    @property
    def copy(self) -> Path:
        return self.path.with_name(self.staged)


def commit(rewrites: Sequence[Rewrite]) -> None:
    """If it raises, the journal stays only where the files could not be put back."""
    journal = _folder() / f"{uuid.uuid4().hex}.json"
    begun = list[Rewrite]()
    with _naming(_folder()):
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        locked = _lock(_LONGEST_WRITE_SECONDS).acquire()
    with locked:
        try:
            with _naming(_folder()):
                _write_new(journal, json.dumps([_as_row(each) for each in rewrites]).encode())
            for each in rewrites:
                with _naming(each.path):
                    _stage(each, each.after)
            # What can still run out of room comes first.
            linked_first = sorted(rewrites, key=lambda each: not _is_linked(each.path))
            for each in linked_first:
                if _content(each.path) != each.before:  # Last of all, so that no save is lost.
                    raise changed_meanwhile(each.path)
                begun.append(each)
                with _naming(each.path):
                    _put_in_place(each, each.after)
        except BaseException:
            _undo(rewrites, begun)
            journal.unlink(missing_ok=True)
            raise
        journal.unlink()


def recover() -> list[Path]:
    """Undoes the writes of runs that were killed. Gives the files that it has put back."""
    restored = []
    for journal in sorted(_folder().glob("*.json")):
        # One that is locked or gone belongs to a write that is still alive.
        with contextlib.suppress(filelock.Timeout, FileNotFoundError), _lock(0):
            with contextlib.suppress(ValueError):  # Cut short, and so before any file was touched.
                rewrites = [_from_row(*row) for row in json.loads(journal.read_bytes())]
                if not _is_done(rewrites):
                    restored += _undo(rewrites, rewrites)
            journal.unlink()
    return restored


def changed_meanwhile(path: Path) -> LsrError:
    return LsrError(
        f"{path} changed during the search, so it was left alone",
        "run again or apply the diff by hand",
    )


def unwritable(path: Path, reason: object) -> LsrError:
    return LsrError(
        f"Cannot write {path} ({reason}), so no file was changed",
        "make it writable, make room, or apply the diff by hand",
    )


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Turns an OSError into a message that names this path."""
    try:
        yield
    except OSError as error:
        raise unwritable(path, error.strerror or error) from None


def _folder() -> Path:
    return data_folder() / "writes"


def _lock(seconds: float) -> filelock.BaseFileLock:
    """Held during a write. The system frees that of a process that is killed."""
    return filelock.FileLock(_folder().with_suffix(".lock"), timeout=seconds)


def _is_done(rewrites: Sequence[Rewrite]) -> bool:
    return all(_content(each.path) == each.after for each in rewrites)


def _as_row(rewrite: Rewrite) -> list[str | None]:
    """JSON holds no bytes, and Latin-1 gives each byte a character."""
    before = None if rewrite.before is None else rewrite.before.decode("latin-1")
    return [str(rewrite.path), before, rewrite.after.decode("latin-1"), rewrite.staged]


def _from_row(path: str, before: str | None, after: str, staged: str) -> Rewrite:
    old = None if before is None else before.encode("latin-1")
    return Rewrite(Path(path), old, after.encode("latin-1"), staged)


def _undo(rewrites: Sequence[Rewrite], begun: Sequence[Rewrite]) -> list[Path]:
    for each in rewrites:
        each.copy.unlink(missing_ok=True)
    touched = [each for each in begun if _is_ours(each)]
    for each in touched:
        if each.before is None:
            each.path.unlink()
            continue
        try:
            _stage(each, each.before)
            _put_in_place(each, each.before)
        except OSError as error:
            each.copy.unlink(missing_ok=True)
            raise LsrError(
                f"{each.path} was written, and cannot be put back ({error.strerror})",
                "make room, and the next run of LSR will put it back",
            ) from None
    return [each.path for each in touched]


def _is_ours(rewrite: Rewrite) -> bool:
    """Whether the file is as this write left it, whole or torn, and not as someone has saved it."""
    now = _content(rewrite.path)
    before = rewrite.before
    after = rewrite.after
    if now is None or now == before:
        return False
    if now == after:
        return True
    if before is None or not _is_linked(rewrite.path):  # Only a write in place can be torn.
        return False
    return _is_torn(now, before, after)


def _is_torn(now: bytes, before: bytes, after: bytes) -> bool:
    """Whether it starts as the new content does, and goes on as the old one and its padding."""
    written = _shared_length(now, after)
    padded = before.ljust(len(after), _PADDING)
    return len(now) >= len(before) and padded[written:].startswith(now[written:])


def _shared_length(first: bytes, second: bytes) -> int:
    for position, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return position
    return min(len(first), len(second))


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def _is_linked(path: Path) -> bool:
    """A new file would part it from its other names, so it is overwritten in place."""
    return path.exists() and path.stat().st_nlink > 1


def _stage(rewrite: Rewrite, data: bytes) -> None:
    path = rewrite.path
    copy = rewrite.copy
    if _is_linked(path):
        return
    _write_new(copy, data, private=path.exists())
    if path.exists():
        shutil.copystat(path, copy)  # The mode, and extended attributes such as ACLs.
        os.utime(copy)
        with contextlib.suppress(AttributeError, PermissionError):
            os.chown(copy, path.stat().st_uid, path.stat().st_gid)


def _write_new(path: Path, data: bytes, *, private: bool = True) -> None:
    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600 if private else 0o666)

    with open(path, "xb", opener=opener) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _put_in_place(rewrite: Rewrite, data: bytes) -> None:
    path = rewrite.path
    if rewrite.copy.exists():
        os.replace(rewrite.copy, path)
        return
    with path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.write(_PADDING * (len(data) - size))
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        written = file.write(data)
        file.truncate(written)
        os.fsync(file.fileno())
