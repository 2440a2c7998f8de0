"""Saving an accepted program: atomically, and only over the text that it was written for."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.verdict import Program
from lsr.source.edit import edits_for
from lsr.source.function import Function
from lsr.source.text import decode, edit_bytes
from lsr.workspace.files import read_source


def write(path: Path, function: Function, program: Program) -> None:
    data = read_source(path)
    if decode(data, str(path)) != function.module.original:
        raise LsrError(
            f"{path} changed during the search, so it was left alone",
            "run again or apply the diff by hand",
        )
    edited = edit_bytes(data, edits_for(function, program), str(path))
    temporary = None
    try:
        status = path.stat()
        if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
            raise PermissionError(13, "it is read-only")
        handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".lsr-")
        with os.fdopen(handle, "wb") as file:
            file.write(edited)
            file.flush()
            os.fsync(handle)
        if status.st_nlink > 1:
            # A new file would part it from its other names. Until this is done, the copy stays.
            with path.open("r+b") as file:
                file.truncate(file.write(edited))
            os.unlink(temporary)
            return
        shutil.copystat(path, temporary)  # The mode, and extended attributes such as ACLs.
        os.utime(temporary)
        with contextlib.suppress(AttributeError, PermissionError):
            os.chown(temporary, status.st_uid, status.st_gid)
        os.replace(temporary, path)
    except OSError as error:
        if temporary:
            Path(temporary).unlink(missing_ok=True)
        raise LsrError(
            f"Cannot write {path} ({error.strerror})", "make it writable or apply the diff by hand"
        ) from None
