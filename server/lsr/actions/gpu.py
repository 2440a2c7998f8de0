"""Install the llama.cpp build for this machine's GPU."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.model import gpu_builds
from lsr.model.process_engine import ModelProcess


def gpus_seen_by(libraries: Path) -> list[str]:
    with contextlib.closing(ModelProcess(libraries)) as process, contextlib.suppress(LsrError):
        return list(process.call("runtime")["gpus"])
    return []


def install_gpu_build(backend: str, say: Callable[[str], object]) -> str:
    build = gpu_builds.detect(backend)
    if build is None:
        raise LsrError(
            "No CUDA, Metal, ROCm or Vulkan device was found; install its driver or name a backend."
        )
    libraries = gpu_builds.install(build, lambda folder: bool(gpus_seen_by(folder)), say)
    return f"Installed the {build.backend} build, which finds {', '.join(gpus_seen_by(libraries))}."
