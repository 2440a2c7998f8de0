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
_CUDA_WHEELS = [(13, 2), (13, 0), (12, 5), (12, 4), (12, 3), (12, 2), (12, 1), (11, 8)]
_NOT_FOR_WINDOWS = [(12, 3), (12, 2), (12, 1)]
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
    is_pc = name != "darwin" and machine.lower() in ("x86_64", "amd64")
    if backend == "metal" or (backend == "auto" and system == ("darwin", "arm64")):
        return Build("metal", "metal" if name == "darwin" else "")
    driver = re.search(r"CUDA (?:UMD )?Version: *(\d+)\.(\d+)", output("nvidia-smi"))
    if backend == "cuda" or (backend == "auto" and driver):
        newest = (int(driver[1]), int(driver[2])) if driver else (0, 0)
        cards = re.findall(
            r"\d+\.\d+", output("nvidia-smi", "--query-gpu=compute_cap", "--format=csv")
        )
        oldest = min(map(float, cards), default=7.5)
        fitting = (
            v for v in _CUDA_WHEELS if v <= newest and oldest >= (7.5 if v[0] == 13 else 6.0)
        )
        version = next((v for v in fitting if name != "win32" or v not in _NOT_FOR_WINDOWS), None)
        return Build("cuda", f"cu{version[0]}{version[1]}" if version and is_pc else "")
    if backend == "rocm" or (backend == "auto" and "gfx" in output("rocminfo") + output("hipInfo")):
        return Build("rocm", ("hip-radeon" if name == "win32" else "rocm72") if is_pc else "")
    has_vulkan = re.search("(DISCRETE|INTEGRATED)_GPU", output("vulkaninfo", "--summary"))
    if backend == "vulkan" or (backend == "auto" and has_vulkan):
        return Build("vulkan", "vulkan" if is_pc else "")
    return None


def installed(backend: str) -> Path | None:
    """The libraries of the GPU build that the `backend` setting selects, if it is installed."""
    names = list(CMAKE_SWITCH) if backend == "auto" else [backend]
    return next((folder for name in names if (folder := folder_for(name)).is_dir()), None)


def folder_for(backend: str) -> Path:
    return data_folder() / "engines" / f"{backend}-{VERSION}"
