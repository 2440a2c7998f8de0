"""An audit hook that refuses file changes made through Python, and keeps secrets from a body.

It covers what a system's layers miss (chmod under Landlock, everything on Windows). Native code
and child programs go around it, so it stops accidents and nothing more.
"""

from __future__ import annotations

import errno
import re
import socket
import sys
import traceback
import types
from typing import Any

from lsr_sandbox.unpatched import os
from lsr_sandbox.watch import is_the_function

SHARED_MEMORY = "/dev/shm"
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
_NETWORK = {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
_PROGRAMS = {"subprocess.Popen": 1, "os.system": 0}  # Where the event has the command.
_WATCHED = frozenset({*_CHANGES, *_NETWORK, *_PROGRAMS})
_UNWRITABLE = re.compile("unable to open database|readonly database")  # SQLite's words.
_NULL_DEVICE = os.path.normcase(os.path.abspath(os.devnull))
_MOST_READ = 50_000

# The paths that the current test could not change, even if it swallowed the error.
_refused: set[str] = set()
_read: set[str] = set()
# Whether the closed network has been tried: while the tests were imported, or by this one.
_connected = {"imports": False, "test": False}


def install(writable: list[str], secrets: list[str], root: str, scratch: str, network: str) -> None:
    """`network` is "open", "closed" by another layer, or for this one to "deny"."""
    folders = tuple(os.path.normcase(os.path.join(os.path.realpath(p), "")) for p in writable)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED:
            return
        if event in _NETWORK:
            # Windows builds asyncio's own socket pair from a loopback connection.
            if network != "open" and "socketpair" not in sys._getframe(1).f_code.co_name:
                _connected["test"] = True
                if network == "deny":
                    raise PermissionError(errno.EACCES, "Permission denied")
        elif event in _PROGRAMS:
            words = re.findall(r"[\w./\\-]+", str(arguments[_PROGRAMS[event]]))
            _keep_secret(words, secrets, root)
        elif event != "open" or arguments[2] & _WRITE_FLAGS:
            _check_paths(event, arguments, folders, scratch)
        elif isinstance(arguments[0], (str, os.PathLike)):
            name = os.fsdecode(arguments[0])
            _keep_secret([name], secrets, root)
            if len(_read) < _MOST_READ:
                _read.add(name)

    sys.addaudithook(audit)


def end_imports() -> None:
    _connected["imports"] = _connected["test"]


def begin_test() -> None:
    _refused.clear()
    _connected["test"] = False


def has_tried_the_network() -> bool:
    return any(_connected.values())


def _keep_secret(names: list[str], secrets: list[str], root: str) -> None:
    """The project's own code and its tests may read them."""
    for secret in secrets:
        named = (name for name in names if name.endswith(os.path.basename(secret)))
        if any(os.path.realpath(name) == secret for name in named) and _is_the_body_asking(root):
            raise PermissionError(errno.EACCES, "Permission denied", secret)


def _is_the_body_asking(root: str) -> bool:
    frame: types.FrameType | None = sys._getframe(1)
    while frame:
        path = frame.f_code.co_filename
        name = frame.f_code.co_name
        if is_the_function(frame):
            return True
        if path.startswith(root) and "site-packages" not in path and not name.startswith("<"):
            return False
        frame = frame.f_back
    return False


def _check_paths(
    event: str, arguments: tuple[Any, ...], folders: tuple[str, ...], scratch: str
) -> None:
    for position, dir_fd in _CHANGES[event]:
        if isinstance(arguments[position], int) or (dir_fd and arguments[dir_fd] not in (None, -1)):
            continue
        given = os.path.abspath(os.fsdecode(arguments[position]))
        if os.path.normcase(given) == _NULL_DEVICE:
            continue  # On Windows it is in no folder, and has no path to resolve.
        if event == "os.mkdir" and os.path.isdir(given):
            continue  # It changes nothing, and callers expect FileExistsError.
        folder, name = os.path.split(given)
        path = os.path.realpath(given)
        if event in _ACTS_ON_LINK:
            path = os.path.join(os.path.realpath(folder), name)
        if not os.path.normcase(os.path.join(path, "")).startswith(folders):
            _refused.add(given)
            raise PermissionError(errno.EACCES, "Permission denied", given)
        if os.path.dirname(path) == SHARED_MEMORY and not os.path.lexists(path):
            os.close(os.open(os.path.join(made_in_shared_memory(scratch), name), os.O_CREAT))


def made_in_shared_memory(scratch: str) -> str:
    """A folder with a namesake for each such file, by which the worker knows ours."""
    return os.path.join(scratch, "shared-memory")


def data_read_in(root: str) -> list[str]:
    paths = (os.path.join(root, name) for name in list(_read) if not name.endswith(".pyc"))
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
            if frames and frames[-1].f_globals.get("__name__") == "os":
                return "env"
        if type(error).__name__ == "OperationalError" and _UNWRITABLE.search(str(error)):
            return "write"
        error = error and (error.__cause__ or error.__context__)
    return ""


def _was_refused(name: str) -> bool:
    """The path itself, or a folder that it should be in."""
    path = os.path.join(os.path.abspath(name), "")
    return any(path.startswith(os.path.join(each, "")) for each in _refused)
