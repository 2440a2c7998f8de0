"""How much of this machine's CPU there is to use."""

import contextlib
import subprocess
import sys
from pathlib import Path

import psutil

_MOST_THREADS = 8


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
        for folder in (each for each in (group, *group.parents) if each.is_relative_to(top)):
            files = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"  # Version 2, or else 1.
            words = " ".join(_text(folder / file) for file in files).split()
            if words and words[0].isdigit():
                found.append(int(words[0]) // int(words[1]))
    return found


def _performance_cores(root: Path) -> int:
    """0 where all cores are alike, as far as can be told."""
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"]
        return int(subprocess.run(command, capture_output=True).stdout or 0)
    cpus = root / "sys/devices/system/cpu"
    if listed := _text(root / "sys/devices/cpu_core/cpus"):  # Intel.
        spans = (span.split("-") for span in listed.split(","))
        numbers = (n for span in spans for n in range(int(span[0]), int(span[-1]) + 1))
        return len({_text(cpus / f"cpu{n}/topology/core_cpus_list") or n for n in numbers})
    if sys.platform == "win32":  # Where only some cores have two threads, those are the fast ones.
        cores = psutil.cpu_count(logical=False) or 0
        return max(0, (psutil.cpu_count() or 0) - cores)
    capacities = [int(_text(file) or 0) for file in cpus.glob("cpu*/cpu_capacity")]
    return sum(each > 0.7 * max(capacities) for each in capacities)


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(encoding="utf-8", errors="replace").strip()
    return ""
