"""Tells from an exception whether confinement is what made a test fail."""

from __future__ import annotations

import errno
import re
import socket
import traceback

from lsr_sandbox.confine import guard
from lsr_sandbox.unpatched import os

_UNREACHABLE = (errno.ENETUNREACH, errno.ECONNREFUSED, errno.EADDRNOTAVAIL)
_UNWRITABLE = re.compile("unable to open database|readonly database")  # SQLite's words.
_LONGEST_CHAIN = 10


def refusal_behind(error: BaseException | None) -> str:
    """One of "write", "read", "network" and "env", or "" if it looks like none of them."""
    for _ in range(_LONGEST_CHAIN):
        if error is None:
            break
        if refusal := _refusal_in(error):
            return refusal
        error = error.__cause__ or error.__context__
    return ""


def _refusal_in(error: BaseException) -> str:
    if isinstance(error, OSError) and (refusal := _refusal_by_the_system(error)):
        return refusal
    if isinstance(error, KeyError):
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        if frames and frames[-1].f_globals.get("__name__") == "os":
            return "env"
    if type(error).__name__ == "OperationalError" and _UNWRITABLE.search(str(error)):
        return "write"
    return ""


def _refusal_by_the_system(error: OSError) -> str:
    name = error.filename
    if isinstance(name, (str, os.PathLike)) and guard.has_refused(os.fsdecode(name)):
        return "write"
    if isinstance(error, socket.gaierror) or error.errno in _UNREACHABLE:
        return "network"
    # The throw-away layer cannot copy what belongs to another user or group.
    if error.errno in (errno.EROFS, errno.EOVERFLOW):
        return "write"
    if error.errno in (errno.EACCES, errno.EPERM):
        return "read" if name else "network"
    return ""
