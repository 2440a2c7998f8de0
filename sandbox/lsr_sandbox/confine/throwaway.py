"""A layer over the workspace that takes its writes, and ends with the session. Linux only."""

from __future__ import annotations

import contextlib
import os
import re
import struct
import sys
import time
import tokenize

from lsr_sandbox import processes
from lsr_sandbox.messages import Config

_NEW_MOUNTS = 0x20000
_NEW_USER = 0x10000000
_PRIVATE_TREE = 0x4000 | 0x40000  # MS_REC and MS_PRIVATE.
_CAPABILITY_VERSION = 0x20080522
_SIZE = b"size=512m"
_NO_CAPABILITIES = bytes(24)
_MOUNT_POINT = 4  # Among the fields of a line of mountinfo.


def is_active(config: Config) -> bool:
    return "throw-away" in config["layers"]


def is_offered(config: Config) -> bool:
    """Tries it in a child. What must really be written, or is mounted inside, rules it out."""
    root = os.path.join(config["root"], "")
    lasting = [os.path.join(path, "") for path in (config["scratch"], *config["write"])]
    if any(path.startswith(root) or root.startswith(path) for path in lasting):
        return False
    if any(point.startswith(root) for point in _mount_points()):
        return False

    def attempt() -> None:
        cover(config)
        os.mkdir(f".lsr-{os.getpid()}")
        os._exit(0)

    return processes.wait_for(processes.fork(attempt, private=[])) == 0


def _mount_points() -> list[str]:
    with open("/proc/self/mountinfo", errors="surrogateescape") as table:
        points = [line.split(" ")[_MOUNT_POINT] for line in table]
    # A space and the like are written as octal escapes.
    return [re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), each) for each in points]


def cover(config: Config) -> None:
    """Moves this process, which must have one thread, to a view of its own."""
    layer = os.path.join(config["scratch"], "layer")
    os.makedirs(layer, exist_ok=True)
    is_privileged = _enter_namespace()
    _require("mount", None, b"/", None, _PRIVATE_TREE, None)
    _require("mount", b"lsr", os.fsencode(layer), b"tmpfs", 0, _SIZE)
    os.chdir(layer)
    os.mkdir("upper")
    os.mkdir("work")
    os.chmod("upper", os.stat(config["root"]).st_mode)
    # By descriptor, since a comma or a colon in the path would end the option.
    lower = os.open(config["root"], os.O_RDONLY)
    options = f"lowerdir=/proc/self/fd/{lower},upperdir=upper,workdir=work"
    options += ",redirect_dir=on" if is_privileged else ",userxattr"
    _require("mount", b"lsr", os.fsencode(config["root"]), b"overlay", 0, options.encode())
    os.close(lower)
    os.chdir(config["root"])
    if not is_privileged:  # Tests of permissions expect an ordinary user.
        _require("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), _NO_CAPABILITIES)


def _enter_namespace() -> bool:
    """Whether that worked without a user namespace, in which others' files have no owner."""
    with contextlib.suppress(OSError):
        _require("unshare", _NEW_MOUNTS)
        return True
    user = os.getuid()
    group = os.getgid()
    _require("unshare", _NEW_USER | _NEW_MOUNTS)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    return False


def _require(function: str, *arguments: int | bytes | None) -> None:
    assert sys.platform == "linux"
    from lsr_sandbox.confine import linux

    if linux.call(function, *arguments) != 0:
        raise OSError(f"{function} was refused")


def encoded(text: str) -> bytes:
    """As its own coding line says."""
    lines = iter(text.encode("ascii", "replace").splitlines(keepends=True))
    encoding, _ = tokenize.detect_encoding(lines.__next__)
    return text.encode(encoding)


def write(path: str, text: str, root: str) -> bool:
    """Whether the layer now has this text. Only once `cover` has returned."""
    if not path.startswith(os.path.join(root, "")):
        return False
    try:
        saved = os.stat(path).st_mtime if os.path.exists(path) else 0
        data = encoded(text)
        with open(path, "wb") as file:
            file.write(data)
        # Bytecode is trusted if its source has the same size, and a time in the same second.
        os.utime(path, (time.time(), max(time.time(), saved + 2)))
    except (OSError, SyntaxError, UnicodeError):
        return False
    return True


def contents(config: Config) -> set[tuple[str, int, int]]:
    """Changes whenever something is written in the layer."""
    found = set()
    for folder, _, files in os.walk(os.path.join(config["scratch"], "layer", "upper")):
        for path in (folder, *(os.path.join(folder, name) for name in files)):
            with contextlib.suppress(OSError):
                status = os.lstat(path)
                found.add((path, status.st_ctime_ns, status.st_size))
    return found
