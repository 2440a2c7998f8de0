"""GPU builds of llama.cpp: which one suits this machine, and which is installed.

A build is kept beside LSR's own, never in its place, so there is always a way back.
"""

import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsr.core.paths import data_folder

VERSION = "0.3.38"
# The CUDA versions for which upstream has wheels, newest first.
_CUDA_WHEELS = [(13, 2), (13, 0), (12, 5), (12, 4), (12, 3), (12, 2), (12, 1), (11, 8)]
_NOT_FOR_WINDOWS = [(12, 3), (12, 2), (12, 1)]
# The least compute capability that the wheels of each major version serve.
_LEAST_CAPABILITY = {13: 7.5, 12: 6.0, 11: 6.0}
CMAKE_SWITCH = {"cuda": "CUDA", "metal": "METAL", "rocm": "HIP", "vulkan": "VULKAN"}


@dataclass(frozen=True)
class Build:
    backend: str
    index: str = ""  # Upstream's prebuilt wheels; "" if it has none for this machine.


def _output(*command: str) -> str:
    if not shutil.which(command[0]):
        return ""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=15
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout if done.returncode == 0 else ""


def detect(
    backend: str = "auto",
    output: Callable[..., str] = _output,
    system: tuple[str, str] = (sys.platform, platform.machine()),
) -> Build | None:
    """The build for this machine's GPU, or for the backend that the user names."""
    name, machine = system
    if backend == "auto":
        backend = _backend_of(system, output)
    if backend not in CMAKE_SWITCH:
        return None
    if backend == "metal":
        return Build(backend, "metal" if name == "darwin" else "")
    is_pc = name != "darwin" and machine.lower() in ("x86_64", "amd64")
    if not is_pc:
        return Build(backend)
    if backend == "cuda":
        return Build(backend, _cuda_index(name, output))
    if backend == "rocm":
        return Build(backend, "hip-radeon" if name == "win32" else "rocm72")
    return Build(backend, "vulkan")


def _backend_of(system: tuple[str, str], output: Callable[..., str]) -> str:
    if system == ("darwin", "arm64"):
        return "metal"
    if _newest_cuda(output):
        return "cuda"
    if "gfx" in output("rocminfo") or "gfx" in output("hipInfo"):
        return "rocm"
    if re.search("(DISCRETE|INTEGRATED)_GPU", output("vulkaninfo", "--summary")):
        return "vulkan"
    return "cpu"


def _newest_cuda(output: Callable[..., str]) -> tuple[int, int] | None:
    """The newest version that NVIDIA's driver can run."""
    found = re.search(r"CUDA (?:UMD )?Version: *(\d+)\.(\d+)", output("nvidia-smi"))
    return (int(found[1]), int(found[2])) if found else None


def _cuda_index(system_name: str, output: Callable[..., str]) -> str:
    """That of the newest wheel which the driver and every card can run."""
    newest = _newest_cuda(output)
    if newest is None:
        return ""
    listed = output("nvidia-smi", "--query-gpu=compute_cap", "--format=csv")
    capabilities = [float(each) for each in re.findall(r"\d+\.\d+", listed)]
    for version in _CUDA_WHEELS:
        major, minor = version
        exists = system_name != "win32" or version not in _NOT_FOR_WINDOWS
        serves_all = all(each >= _LEAST_CAPABILITY[major] for each in capabilities)
        if version <= newest and exists and serves_all:
            return f"cu{major}{minor}"
    return ""


def installed(backend: str) -> Path | None:
    """The libraries of the GPU build that the `backend` setting selects, if it is installed."""
    names = list(CMAKE_SWITCH) if backend == "auto" else [backend]
    folders = (folder_for(name) for name in names)
    return next((folder for folder in folders if folder.is_dir()), None)


def libraries_to_try(backend: str) -> list[Path | None]:
    """Those of the installed build, if there is one, and then None for LSR's own."""
    libraries = installed(backend)
    return [libraries, None] if libraries else [None]


def folder_for(backend: str) -> Path:
    return data_folder() / "engines" / f"{backend}-{VERSION}"
