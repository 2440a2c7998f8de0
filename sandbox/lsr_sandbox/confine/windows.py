"""A job object: it caps memory and processes, and ends them all when its owner ends."""

from __future__ import annotations

import struct
import sys

_ACTIVE_PROCESSES = 0x8
_PROCESS_MEMORY = 0x100
_KILL_ON_CLOSE = 0x2000
_EXTENDED_LIMITS = 9
_MOST_PROCESSES = 64


def limits(memory: int) -> bytes:
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION: basic limits, I/O counters, memory limits."""
    flags = _ACTIVE_PROCESSES | _PROCESS_MEMORY | _KILL_ON_CLOSE
    basic = (0, 0, flags, 0, 0, _MOST_PROCESSES, 0, 0, 0)
    counters = (0, 0, 0, 0, 0, 0)
    memory_limits = (min(memory, sys.maxsize), 0, 0, 0)
    return struct.pack("qqINNINII6Q4N", *basic, *counters, *memory_limits)


def join_job(memory: int) -> bool:
    if sys.platform != "win32":
        return False
    import ctypes

    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    kernel.GetCurrentProcess.restype = ctypes.c_void_p
    # The handle is never closed: it goes with this process, and takes the job's members along.
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    data = limits(memory)
    return bool(
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, data, len(data))
        and kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
    )
