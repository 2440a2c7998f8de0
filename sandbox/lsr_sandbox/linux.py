"""Landlock and seccomp, through ctypes: nothing can be installed in the user's interpreter."""

from __future__ import annotations

import contextlib
import errno
import os
import platform
import socket
import struct

try:
    import ctypes

    _libc: ctypes.CDLL | None = ctypes.CDLL(None, use_errno=True)
except ImportError:  # Python built without libffi: the worker reports these layers as missing.
    _libc = None

_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_EXECUTE = 1
_WRITE_FILE = 2
_READ_FILE = 4
_READ_DIR = 8
_TRUNCATE = 1 << 14
_SCOPE_SIGNAL = 2
_PR_SET_SECCOMP = 22
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_IO_URING_SETUP = 425
# The audit architecture, and the number of socket(2).
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}


def call(function: str, *arguments: int | bytes | None) -> int:
    if _libc is None:
        return -1
    wide = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    return int(getattr(_libc, function)(*wide))


def landlock_version() -> int:
    return call("syscall", _CREATE_RULESET, None, 0, 1)


def adopt_orphans() -> None:
    call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def landlock(readable: list[str], writable: list[str]) -> bool:
    version = landlock_version()
    if version < 1:
        return False
    everything = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("Q", everything), 8, 0)
    for paths, access in ((readable, _EXECUTE | _READ_FILE | _READ_DIR), (writable, everything)):
        for path in paths:
            with contextlib.suppress(OSError):
                fd = os.open(path, os.O_PATH)
                fits = (
                    everything
                    if os.path.isdir(path)
                    else _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
                )
                call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", access & fits, fd), 0)
                os.close(fd)
    return _restrict(ruleset)


def scope_signals() -> None:
    """From here on, this process can signal only itself and its descendants."""
    if landlock_version() >= 6:
        _restrict(call("syscall", _CREATE_RULESET, struct.pack("QQQ", 0, 0, _SCOPE_SIGNAL), 24, 0))


def _restrict(ruleset: int) -> bool:
    if ruleset < 0:
        return False
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    applied = call("syscall", _RESTRICT_SELF, ruleset, 0) == 0
    os.close(ruleset)
    return applied


def deny_sockets(*, keep_loopback: bool) -> bool:
    """Refuse socket(2). In a private network namespace, IP sockets reach nothing and may stay."""
    if _libc is None or platform.machine() not in _MACHINES or struct.calcsize("P") != 8:
        return False
    architecture, socket_call = _MACHINES[platform.machine()]
    families = [socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK] if keep_loopback else []
    load = 0x20
    if_equal = 0x15
    give = 0x06
    count = len(families)
    program = [
        (load, 0, 0, 4),
        (if_equal, 0, count + 4, architecture),
        (load, 0, 0, 0),
        (if_equal, count + 2, 0, _IO_URING_SETUP),
        (if_equal, 0, count + 2, socket_call),
        (load, 0, 0, 16),
        *((if_equal, count - number, 0, family) for number, family in enumerate(families)),
        (give, 0, 0, 0x00050000 | errno.EACCES),
        (give, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return call("prctl", _PR_SET_SECCOMP, 2, header, 0, 0) == 0
