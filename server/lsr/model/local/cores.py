"""How much of this machine's CPU there is to use."""

import os
import subprocess
import sys
from pathlib import Path

import psutil

_MOST_THREADS = 8
# A core with more than this share of the fastest one's capacity is a fast one too.
_FAST_SHARE = 0.7


def allowed_cpus() -> list[int]:
    if hasattr(psutil.Process, "cpu_affinity"):
        return psutil.Process().cpu_affinity()
    return list(range(psutil.cpu_count() or 1))


def usable_cores(root: Path = Path("/")) -> int:
    # Hyper-threads slow a large machine down, but a small one needs all that it has.
    cores = max(psutil.cpu_count(logical=False) or 1, 2)
    return max(1, min(cores, len(allowed_cpus()), *_quotas(root)))


def default_threads(root: Path = Path("/")) -> int:
    """Every thread waits for the slowest, so efficiency cores are left out."""
    fast = _performance_cores(root) or _MOST_THREADS
    return min(usable_cores(root), max(fast, 2), _MOST_THREADS)


def _quotas(root: Path) -> list[int]:
    """The whole cores that each control group around this process allows."""
    found = []
    top = root / "sys/fs/cgroup"
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        group = top / controllers / name.lstrip("/")
        for folder in (group, *group.parents):
            quota = _quota_of(folder) if folder.is_relative_to(top) else None
            if quota is not None:
                found.append(quota)
    return found


def _quota_of(group: Path) -> int | None:
    if limit := _text(group / "cpu.max"):  # Version 2 of control groups.
        quota, period = limit.split()
    else:
        quota = _text(group / "cpu.cfs_quota_us")
        period = _text(group / "cpu.cfs_period_us")
    return int(quota) // int(period) if quota.isdigit() else None


def _performance_cores(root: Path) -> int:
    """0 where all cores are alike, as far as can be told."""
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"]
        return int(subprocess.run(command, capture_output=True).stdout or 0)
    cpus = root / "sys/devices/system/cpu"
    if listed := _text(root / "sys/devices/cpu_core/cpus"):  # Intel lists its fast CPUs.
        # The CPUs of one core all name the same siblings.
        cores = {
            _text(cpus / f"cpu{number}/topology/core_cpus_list") or number
            for number in _numbers_in(listed)
        }
        return len(cores)
    if sys.platform == "win32":  # Where only some cores have two threads, those are the fast ones.
        physical = psutil.cpu_count(logical=False) or 0
        logical = psutil.cpu_count() or 0
        return max(0, logical - physical)
    capacities = [int(_text(file) or 0) for file in cpus.glob("cpu*/cpu_capacity")]
    return len([each for each in capacities if each > _FAST_SHARE * max(capacities)])


def _numbers_in(listed: str) -> list[int]:
    """Of a list such as `0-3,8`."""
    numbers: list[int] = []
    for span in listed.split(","):
        first, _, last = span.partition("-")
        numbers += range(int(first), int(last or first) + 1)
    return numbers


def _text(path: Path) -> str:
    """What the kernel says there, or "" if this system has no such file."""
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except OSError:
        return ""
