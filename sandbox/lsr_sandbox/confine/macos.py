"""A deny-by-default Seatbelt profile, the mechanism behind `sandbox-exec`."""

from __future__ import annotations

import json
import os

_SYSTEM = """
    /System /usr /bin /sbin /Library /opt /Applications/Xcode.app /private/etc
    /private/var/db/timezone /private/var/db/dyld /dev/random /dev/urandom
""".split()
_BASE = """(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero"))
"""


def profile(readable: list[str], writable: list[str], *, network: bool) -> str:
    text = _BASE
    text += f"(allow file-read* file-map-executable {_subpaths(_SYSTEM + readable + writable)})\n"
    text += f"(allow file-write* {_subpaths(writable)})\n"
    if network:
        text += "(allow network* system-socket mach-lookup)\n"
    return text


def _subpaths(paths: list[str]) -> str:
    quoted = (json.dumps(os.path.realpath(path), ensure_ascii=False) for path in paths)
    return " ".join(f"(subpath {path})" for path in quoted)


def enter(text: str) -> bool:
    """Applied from the inside, since only the running interpreter knows its own paths."""
    try:
        import ctypes

        library = ctypes.CDLL("/usr/lib/libSystem.B.dylib")
        error = ctypes.c_char_p()
        status = library.sandbox_init(text.encode(), ctypes.c_uint64(0), ctypes.byref(error))
        return bool(status == 0)
    except (ImportError, OSError, AttributeError):
        return False
