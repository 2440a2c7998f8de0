"""An audit hook that refuses file changes made through Python.

It covers what a system's layers miss (chmod under Landlock, everything on Windows). Native code
and child programs go around it, so it stops accidents and nothing more.
"""

from __future__ import annotations

import errno
import os
import re
import socket
import sys
import traceback
from typing import Any

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# For each event: the positions of the paths that it changes, and of their dir_fd if it has one.
_CHANGES: dict[str, list[tuple[int, int | None]]] = {
    "open": [(0, None)],
    "os.chmod": [(0, 2)],
    "os.chown": [(0, 3)],
    "os.link": [(0, 2), (1, 3)],
    "os.mkdir": [(0, 2)],
    "os.remove": [(0, 1)],
    "os.removexattr": [(0, None)],
    "os.rename": [(0, 2), (1, 3)],
    "os.rmdir": [(0, 1)],
    "os.setxattr": [(0, None)],
    "os.symlink": [(1, 2)],
    "os.truncate": [(0, None)],
    "os.utime": [(0, 3)],
    "shutil.rmtree": [(0, None)],
}
_ACTS_ON_LINK = {"os.remove", "os.rename", "os.symlink"}
_NETWORK = {"socket.connect", "socket.sendto", "socket.getaddrinfo"}
_UNWRITABLE = re.compile("unable to open database|readonly database")  # SQLite's words.
_NULL_DEVICE = os.path.normcase(os.path.abspath(os.devnull))
_realpath = os.path.realpath  # Tests may patch the module's attribute.

# The paths that the current test could not change, even if it swallowed the error.
refused: set[str] = set()
_read: set[str] = set()
_MOST_READ = 50_000


def install(writable: list[str], deny_network: bool) -> None:
    folders = tuple(os.path.normcase(os.path.join(_realpath(path), "")) for path in writable)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _CHANGES:
            if event != "open" or arguments[2] & _WRITE_FLAGS:
                _check_paths(event, arguments, folders)
            elif isinstance(arguments[0], str) and len(_read) < _MOST_READ:
                _read.add(arguments[0])
        # Windows builds asyncio's own socket pair from a loopback connection.
        elif (
            deny_network
            and event in _NETWORK
            and "socketpair" not in sys._getframe(1).f_code.co_name
        ):
            raise PermissionError(errno.EACCES, "Permission denied")

    sys.addaudithook(audit)


def _check_paths(event: str, arguments: tuple[Any, ...], folders: tuple[str, ...]) -> None:
    for position, dir_fd in _CHANGES[event]:
        if isinstance(arguments[position], int) or (dir_fd and arguments[dir_fd] not in (None, -1)):
            continue
        given = os.path.abspath(os.fsdecode(arguments[position]))
        if os.path.normcase(given) == _NULL_DEVICE:
            continue  # On Windows it is in no folder, and has no path to resolve.
        if event == "os.mkdir" and os.path.isdir(given):
            continue  # It changes nothing, and callers expect FileExistsError.
        folder, name = os.path.split(given)
        path = os.path.join(_realpath(folder), name) if event in _ACTS_ON_LINK else _realpath(given)
        if not os.path.normcase(os.path.join(path, "")).startswith(folders):
            refused.add(given)
            raise PermissionError(errno.EACCES, "Permission denied", given)


def data_read_in(root: str) -> list[str]:
    paths = (os.path.join(root, name) for name in _read if not name.endswith(".pyc"))
    return [path for path in paths if path.startswith(root) and "site-packages" not in path]


def refusal_behind(error: BaseException | None) -> str:
    """ "write", "read" or "network" if confinement looks like the cause of a failure, else ""."""
    for _ in range(10):
        if isinstance(error, OSError):
            name = error.filename
            if isinstance(name, (str, os.PathLike)) and _was_refused(os.fsdecode(name)):
                return "write"
            unreachable = (errno.ENETUNREACH, errno.ECONNREFUSED, errno.EADDRNOTAVAIL)
            if isinstance(error, socket.gaierror) or error.errno in unreachable:
                return "network"
            # The throw-away layer cannot copy what belongs to another user or group.
            if error.errno in (errno.EROFS, errno.EOVERFLOW):
                return "write"
            if error.errno in (errno.EACCES, errno.EPERM):
                return "read" if error.filename else "network"
        if isinstance(error, KeyError):
            frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
            if frames and frames[-1].f_globals is vars(os):
                return "env"
        if type(error).__name__ == "OperationalError" and _UNWRITABLE.search(str(error)):
            return "write"
        error = error and (error.__cause__ or error.__context__)
    return ""


def _was_refused(name: str) -> bool:
    """The path itself, or a folder that it should be in."""
    path = os.path.join(os.path.abspath(name), "")
    return any(path.startswith(os.path.join(each, "")) for each in refused)
