"""Installing a GPU build of llama.cpp, with the libraries that it needs beside the driver."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError
from lsr.model.local.child import gpus_seen_by
from lsr.model.local.offload import Gpu
from lsr.model.store.gpu_builds import CMAKE_SWITCH, VERSION, Build, folder_for

Say = Callable[[str], object]
_UPSTREAM = "https://abetlen.github.io/llama-cpp-python/whl"
_ENGINE = f"llama-cpp-python=={VERSION}"
_CUDA_LIBRARY = re.compile(r"(lib)?(cudart|cublas).*\.(so(\.\d+)+|dll)")


class UnusableBuildError(LsrError):
    """Another backend may work."""


@dataclass(frozen=True)
class _Way:
    """One way to get a build."""

    activity: str
    # The arguments of each `pip install`.
    commands: list[list[str]]


def install(build: Build, say: Say, cancel: Cancel) -> list[Gpu]:
    """Try upstream's wheel, then a build from source; keep the first that finds a GPU."""
    target = folder_for(build.backend)
    target.parent.mkdir(parents=True, exist_ok=True)
    causes = []
    for way in _ways_to_get(build):
        say(f"{way.activity} llama.cpp for {build.backend}.")
        with tempfile.TemporaryDirectory(dir=target.parent) as staging:
            try:
                return _install_by(way, build, Path(staging), cancel)
            except LsrError as error:
                causes.append(error.cause)
            except OSError as error:
                raise LsrError(
                    f"The new build cannot be put in {target} ({error.strerror})",
                    "close each program that uses LSR, and try again",
                ) from None
    raise UnusableBuildError(
        f"The {build.backend} build does not work here ({causes[0][:200]})",
        "install its driver and toolkit and try again",
    )


def _ways_to_get(build: Build) -> list[_Way]:
    from_source = ["--no-binary=llama-cpp-python", _ENGINE]
    compiling = _Way("Compiling (this takes many minutes)", [from_source])
    if not build.index:
        return [compiling]
    downloads = [["--only-binary=:all:", "--index-url", f"{_UPSTREAM}/{build.index}", _ENGINE]]
    if packages := _cuda_packages(build):
        downloads.append(["--only-binary=:all:", *packages])
    return [_Way("Downloading", downloads), compiling]


def _install_by(way: _Way, build: Build, staging: Path, cancel: Cancel) -> list[Gpu]:
    for words in way.commands:
        _pip(["--target", str(staging), *words], build, cancel)
    libraries = _gathered(staging)
    gpus = gpus_seen_by(libraries)
    if not gpus:
        raise LsrError("it finds no GPU")
    _put_in_place(libraries, folder_for(build.backend), aside=staging / "old")
    return gpus


def _cuda_packages(build: Build) -> list[str]:
    """Upstream's wheels leave out cudart and cuBLAS. From CUDA 13, NVIDIA's names lack a suffix."""
    if not build.index.startswith("cu"):
        return []
    major = int(build.index.removeprefix("cu")[:2])
    suffix = f"=={major}.*" if major >= 13 else f"-cu{major}"
    return [f"nvidia-cuda-runtime{suffix}", f"nvidia-cublas{suffix}"]


def _gathered(staging: Path) -> Path:
    """One folder with every library, which still works after it has moved."""
    libraries = staging / "llama_cpp" / "lib"
    of_cuda = [each for each in staging.glob("nvidia/**/*") if _CUDA_LIBRARY.fullmatch(each.name)]
    for library in [*staging.glob("*.libs/*"), *of_cuda]:
        library.replace(libraries / library.name)
    return libraries


def _put_in_place(libraries: Path, target: Path, aside: Path) -> None:
    """Windows refuses to move a build that is in use, which then stays whole."""
    if target.exists():
        target.rename(aside)
    libraries.rename(target)


def _pip(words: list[str], build: Build, cancel: Cancel) -> None:
    flags = f"-DGGML_{CMAKE_SWITCH[build.backend]}=on -DLLAVA_BUILD=OFF"
    with (
        tempfile.TemporaryFile() as complaints,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "pip", "install", "--no-deps", "--no-cache-dir", *words],
            env={**os.environ, "CMAKE_ARGS": flags, "TMPDIR": scratch},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=complaints,
        ) as pip,
    ):
        try:
            while pip.poll() is None:
                cancel.raise_if_set()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    pip.wait(0.1)
        except BaseException:
            _kill_with_compilers(pip.pid)
            raise
        if pip.returncode:
            complaints.seek(0)
            said = complaints.read().decode(errors="replace")
            error = re.search(r".*(?:error|not found).*", said, re.IGNORECASE)
            raise LsrError(error[0].strip() if error else f"pip ended with {pip.returncode}")


def _kill_with_compilers(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        pip = psutil.Process(pid)
        for process in [pip, *pip.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                process.kill()
