"""Landlock and seccomp, through ctypes: nothing can be installed in the user's interpreter."""

from __future__ import annotations

import contextlib
import errno
import os
import platform
import socket
import struct
from collections.abc import Sequence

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
_FOR_READING = _EXECUTE | _READ_FILE | _READ_DIR
_FOR_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE  # The rest only fit a folder.
_RIGHTS_BY_VERSION = {1: 13, 2: 14}
_RIGHTS_SINCE_VERSION_3 = 15
_ASK_FOR_VERSION = 1
_PATH_BENEATH = 1
_SCOPE_SIGNAL = 2
_FIRST_VERSION_WITH_SCOPES = 6
_PR_SET_SECCOMP = 22
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_SECCOMP_MODE_FILTER = 2
_IO_URING_SETUP = 425
# The instructions of a seccomp filter, the offsets that it may load from, and its answers.
_LOAD = 0x20
_IF_EQUAL = 0x15
_RETURN = 0x06
_CALL_NUMBER = 0
_ARCHITECTURE = 4
_FIRST_ARGUMENT = 16
_REFUSE = 0x00050000 | errno.EACCES
_ALLOW = 0x7FFF0000
# The audit architecture, and the number of socket(2).
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}


def call(function: str, *arguments: int | bytes | None) -> int:
    if _libc is None:
        return -1
    wide = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    return int(getattr(_libc, function)(*wide))


def landlock_version() -> int:
    return call("syscall", _CREATE_RULESET, None, 0, _ASK_FOR_VERSION)


def adopt_orphans() -> None:
    call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def landlock(readable: list[str], writable: list[str]) -> bool:
    version = landlock_version()
    if version < 1:
        return False
    rights = _RIGHTS_BY_VERSION.get(version, _RIGHTS_SINCE_VERSION_3)
    everything = (1 << rights) - 1
    ruleset = _new_ruleset(struct.pack("Q", everything))
    for path in readable:
        _allow(ruleset, path, _FOR_READING)
    for path in writable:
        _allow(ruleset, path, everything)
    return _restrict(ruleset)


def _allow(ruleset: int, path: str, access: int) -> None:
    with contextlib.suppress(OSError):
        fd = os.open(path, os.O_PATH)
        if not os.path.isdir(path):
            access &= _FOR_A_FILE
        call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", access, fd), 0)
        os.close(fd)


def scope_signals() -> None:
    """From here on, this process can signal only itself and its descendants."""
    if landlock_version() >= _FIRST_VERSION_WITH_SCOPES:
        _restrict(_new_ruleset(struct.pack("QQQ", 0, 0, _SCOPE_SIGNAL)))


def _new_ruleset(attributes: bytes) -> int:
    return call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)


def _restrict(ruleset: int) -> bool:
    if ruleset < 0:
        return False
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    applied = call("syscall", _RESTRICT_SELF, ruleset, 0) == 0
    os.close(ruleset)
    return applied


def deny_sockets(*, keep_loopback: bool) -> bool:
    """Refuses socket(2). In a private network namespace, IP sockets reach nothing and may stay."""
    if _libc is None or platform.machine() not in _MACHINES or struct.calcsize("P") != 8:
        return False
    families = [socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK] if keep_loopback else []
    program = _socket_filter(families)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header, 0, 0) == 0


def _socket_filter(allowed: Sequence[int]) -> list[tuple[int, int, int, int]]:
    """Each step is an instruction, how many steps to skip if true and if false, and a value."""
    architecture, socket_call = _MACHINES[platform.machine()]
    count = len(allowed)
    return [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 0, count + 4, architecture),  # Any other is refused.
        (_LOAD, 0, 0, _CALL_NUMBER),
        (_IF_EQUAL, count + 2, 0, _IO_URING_SETUP),  # Refused, since it can make sockets too.
        (_IF_EQUAL, 0, count + 2, socket_call),  # Any other is allowed.
        (_LOAD, 0, 0, _FIRST_ARGUMENT),
        *((_IF_EQUAL, count - number, 0, family) for number, family in enumerate(allowed)),
        (_RETURN, 0, 0, _REFUSE),
        (_RETURN, 0, 0, _ALLOW),
    ]


def address_space_in_use() -> int:
    with open("/proc/self/statm") as statm:
        pages, *_ = statm.read().split()
    return int(pages) * os.sysconf("SC_PAGESIZE")


def count_of_all_threads() -> int:
    with open("/proc/loadavg") as load:
        *_, running_of_all, _last_pid = load.read().split()
    _, _, total = running_of_all.partition("/")
    return int(total)
