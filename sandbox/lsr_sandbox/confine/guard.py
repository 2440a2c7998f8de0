"""An audit hook that refuses file changes made through Python, and keeps secrets from a body.

It covers what a system's layers miss (chmod under Landlock, everything on Windows). Native code
and child programs go around it, so it stops accidents and nothing more.
"""

from __future__ import annotations

import errno
import re
import sys
from typing import Any, NamedTuple

from lsr_sandbox.inject.watch import frames_from, is_the_function
from lsr_sandbox.messages import Config
from lsr_sandbox.places import is_in_workspace
from lsr_sandbox.unpatched import os


class _Changed(NamedTuple):
    """Where an audit event's arguments have a path that it changes, and that path's `dir_fd`."""

    path: int
    dir_fd: int | None = None


SHARED_MEMORY = "/dev/shm"
_DEVICES = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", SHARED_MEMORY]
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CHANGES = {
    "open": [_Changed(0)],
    "os.chmod": [_Changed(0, dir_fd=2)],
    "os.chown": [_Changed(0, dir_fd=3)],
    "os.link": [_Changed(0, dir_fd=2), _Changed(1, dir_fd=3)],
    "os.mkdir": [_Changed(0, dir_fd=2)],
    "os.remove": [_Changed(0, dir_fd=1)],
    "os.removexattr": [_Changed(0)],
    "os.rename": [_Changed(0, dir_fd=2), _Changed(1, dir_fd=3)],
    "os.rmdir": [_Changed(0, dir_fd=1)],
    "os.setxattr": [_Changed(0)],
    "os.symlink": [_Changed(1, dir_fd=2)],
    "os.truncate": [_Changed(0)],
    "os.utime": [_Changed(0, dir_fd=3)],
    "shutil.rmtree": [_Changed(0)],
}
_ACTS_ON_LINK = {"os.remove", "os.rename", "os.symlink"}
_NETWORK = {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
_PROGRAMS = {"subprocess.Popen": 1, "os.system": 0}  # Where the event has the command.
_WATCHED = frozenset({*_CHANGES, *_NETWORK, *_PROGRAMS})
_CLOSE_THE_NETWORK = {"bubblewrap", "seccomp", "seatbelt"}
_NULL_DEVICE = os.path.normcase(os.path.abspath(os.devnull))
_MOST_READ = 50_000


class _Seen:
    """What the guard has seen in this process."""

    def __init__(self) -> None:
        # The paths that the current test could not change, even if it swallowed the error.
        self.refused: set[str] = set()
        self.read: set[str] = set()
        # Whether the closed network has been tried.
        self.network_by_imports = False
        self.network_by_this_test = False


_seen = _Seen()


def install(config: Config, secrets: list[str]) -> None:
    """In each Python that runs workspace code."""
    guard = _Guard(config, secrets)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED:
            return
        if event in _NETWORK:
            # Windows builds asyncio's own socket pair from a loopback connection.
            if "socketpair" not in sys._getframe(1).f_code.co_name:
                guard.check_network()
        elif event in _PROGRAMS:
            guard.check_command(str(arguments[_PROGRAMS[event]]))
        elif event == "open":
            guard.check_open(arguments)
        else:
            guard.check_changes(event, arguments)

    sys.addaudithook(audit)


class _Guard:
    def __init__(self, config: Config, secrets: list[str]) -> None:
        self._secrets = secrets
        self._root = config["root"]
        self._namesakes = made_in_shared_memory(config["scratch"])
        self._writable = tuple(_as_folder(os.path.realpath(p)) for p in writable_paths(config))
        self._is_network_allowed = config["network"]
        self._is_the_only_barrier = _CLOSE_THE_NETWORK.isdisjoint(config["layers"])

    def check_network(self) -> None:
        if self._is_network_allowed:
            return
        _seen.network_by_this_test = True
        if self._is_the_only_barrier:
            raise PermissionError(errno.EACCES, "Permission denied")

    def check_command(self, command: str) -> None:
        self._keep_secret(re.findall(r"[\w./\\-]+", command))

    def check_open(self, arguments: tuple[Any, ...]) -> None:
        file, _mode, flags = arguments[:3]
        if flags & _WRITE_FLAGS:
            self.check_changes("open", arguments)
        elif isinstance(file, (str, os.PathLike)):
            name = os.fsdecode(file)
            self._keep_secret([name])
            if len(_seen.read) < _MOST_READ:
                _seen.read.add(name)

    def check_changes(self, event: str, arguments: tuple[Any, ...]) -> None:
        for changed in _CHANGES[event]:
            path = arguments[changed.path]
            has_dir_fd = changed.dir_fd is not None and arguments[changed.dir_fd] not in (None, -1)
            if not (isinstance(path, int) or has_dir_fd):
                self._check_change(event, os.path.abspath(os.fsdecode(path)))

    def _check_change(self, event: str, given: str) -> None:
        if os.path.normcase(given) == _NULL_DEVICE:
            return  # On Windows it is in no folder, and has no path to resolve.
        if event == "os.mkdir" and os.path.isdir(given):
            return  # It changes nothing, and callers expect FileExistsError.
        folder, name = os.path.split(given)
        if event in _ACTS_ON_LINK:
            path = os.path.join(os.path.realpath(folder), name)
        else:
            path = os.path.realpath(given)
        if not _as_folder(path).startswith(self._writable):
            _seen.refused.add(given)
            raise PermissionError(errno.EACCES, "Permission denied", given)
        if os.path.dirname(path) == SHARED_MEMORY and not os.path.lexists(path):
            os.close(os.open(os.path.join(self._namesakes, name), os.O_CREAT))

    def _keep_secret(self, names: list[str]) -> None:
        """The project's own code and its tests may read them."""
        for secret in self._secrets:
            named = (name for name in names if name.endswith(os.path.basename(secret)))
            if any(os.path.realpath(name) == secret for name in named) and self._is_the_body():
                raise PermissionError(errno.EACCES, "Permission denied", secret)

    def _is_the_body(self) -> bool:
        """Whether it is the innermost of the workspace's functions that are running."""
        for frame in frames_from(sys._getframe()):
            if is_the_function(frame):
                return True
            code = frame.f_code
            if is_in_workspace(code.co_filename, self._root) and not code.co_name.startswith("<"):
                return False
        return False


def _as_folder(path: str) -> str:
    return os.path.normcase(os.path.join(path, ""))


def writable_paths(config: Config) -> list[str]:
    covered = [config["root"]] if "throw-away" in config["layers"] else []
    return [config["scratch"], *config["write"], *covered, *_DEVICES]


def made_in_shared_memory(scratch: str) -> str:
    """A folder with a namesake for each such file, by which the worker knows ours."""
    return os.path.join(scratch, "shared-memory")


def end_imports() -> None:
    _seen.network_by_imports = _seen.network_by_this_test


def begin_test() -> None:
    _seen.refused.clear()
    _seen.network_by_this_test = False


def has_tried_the_network() -> bool:
    return _seen.network_by_imports or _seen.network_by_this_test


def has_refused(name: str) -> bool:
    """In this test: a change to the path itself, or to a folder that it should be in."""
    path = os.path.join(os.path.abspath(name), "")
    return any(path.startswith(os.path.join(each, "")) for each in _seen.refused)


def data_read_in(root: str) -> list[str]:
    paths = (os.path.join(root, name) for name in list(_seen.read) if not name.endswith(".pyc"))
    return [path for path in paths if is_in_workspace(path, root)]
