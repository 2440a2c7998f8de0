"""GPU builds of llama.cpp: which one suits this machine, and installing it on request.

A build is kept beside the CPU one, never in its place, so there is always a way back.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.paths import data_folder

VERSION = "0.3.38"
_UPSTREAM = "https://abetlen.github.io/llama-cpp-python/whl"
_CUDA_WHEELS = [(13, 2), (13, 0), (12, 5), (12, 4), (12, 3), (12, 2), (12, 1), (11, 8)]
_CMAKE_SWITCH = {"cuda": "CUDA", "metal": "METAL", "rocm": "HIP", "vulkan": "VULKAN"}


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
    driver = re.search(r"CUDA Version: *(\d+)\.(\d+)", output("nvidia-smi"))
    if backend == "cuda" or (backend == "auto" and driver):
        newest = (int(driver[1]), int(driver[2])) if driver else (0, 0)
        cards = re.findall(
            r"\d+\.\d+", output("nvidia-smi", "--query-gpu=compute_cap", "--format=csv")
        )
        oldest = min(map(float, cards), default=7.5)
        fitting = (
            v for v in _CUDA_WHEELS if v <= newest and oldest >= (7.5 if v[0] == 13 else 6.0)
        )
        version = next(fitting, None)
        return Build("cuda", f"cu{version[0]}{version[1]}" if version and is_pc else "")
    if backend == "rocm" or (backend == "auto" and "gfx" in output("rocminfo") + output("hipInfo")):
        return Build("rocm", ("hip-radeon" if name == "win32" else "rocm72") if is_pc else "")
    has_vulkan = re.search("(DISCRETE|INTEGRATED)_GPU", output("vulkaninfo", "--summary"))
    if backend == "vulkan" or (backend == "auto" and has_vulkan):
        return Build("vulkan", "vulkan" if is_pc else "")
    return None


def installed(backend: str) -> Path | None:
    """The libraries of the GPU build that the `backend` setting selects, if it is installed."""
    names = list(_CMAKE_SWITCH) if backend == "auto" else [backend]
    return next((folder for name in names if (folder := _folder(name)).is_dir()), None)


def _folder(backend: str) -> Path:
    return data_folder() / "engines" / f"{backend}-{VERSION}"


def install(build: Build, sees_gpu: Callable[[Path], bool], say: Callable[[str], object]) -> Path:
    """Try upstream's wheel, then a build from source; keep the first that finds the GPU."""
    prebuilt = ["--only-binary=:all:", "--index-url", f"{_UPSTREAM}/{build.index}"]
    routes = [("Downloading", prebuilt)] if build.index else []
    routes.append(("Compiling (this takes many minutes)", ["--no-binary=llama-cpp-python"]))
    target = _folder(build.backend)
    target.parent.mkdir(parents=True, exist_ok=True)
    flags = f"-DGGML_{_CMAKE_SWITCH[build.backend]}=on -DLLAVA_BUILD=OFF"
    for activity, options in routes:
        say(f"{activity} llama.cpp for {build.backend}.")
        with tempfile.TemporaryDirectory(dir=target.parent) as staging:
            pip = [
                sys.executable,
                "-m",
                "pip",
                "install",
                "--no-deps",
                "--no-cache-dir",
                "--target",
                staging,
            ]
            done = subprocess.run(
                [*pip, *options, f"llama-cpp-python=={VERSION}"],
                env={**os.environ, "CMAKE_ARGS": flags},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
            )
            libraries = Path(staging) / "llama_cpp" / "lib"
            if done.returncode == 0 and sees_gpu(libraries):
                shutil.rmtree(target, ignore_errors=True)
                return libraries.rename(target)
            errors = re.findall(r".*(?:[Ee]rror|not found).*", done.stderr) or ["it finds no GPU"]
    raise LsrError(
        f"The {build.backend} build does not work here ({errors[0].strip()[:200]})",
        "install its driver and toolkit and try again. LSR keeps using the CPU",
    )
