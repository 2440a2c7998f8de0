"""Finding this machine's GPUs, and installing the build of llama.cpp that uses them."""

from collections.abc import Callable
from pathlib import Path

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError
from lsr.model.local.child import gpus_seen_by
from lsr.model.local.offload import Gpu
from lsr.model.store import gpu_builds, gpu_install


def usable_gpus(backend: str) -> list[Gpu]:
    """Those that a model would run on with this `backend` setting."""
    if backend == "cpu":
        return []
    for libraries in gpu_builds.libraries_to_try(backend):
        if gpus := _gpus_if_it_works(libraries):
            return gpus
    return []


def install_gpu_build(backend: str, say: Callable[[str], object], cancel: Cancel = NEVER) -> str:
    """CUDA or ROCm where that works; else Vulkan or Metal, which LSR's packages carry."""
    build = gpu_builds.detect(backend)
    first_failure = ""
    if build and build.backend in ("cuda", "rocm"):
        try:
            return _install(build, say, cancel)
        except gpu_install.UnusableBuildError as error:
            first_failure = f"{error.cause}. "
            build = gpu_builds.detect("vulkan")
    if gpus := _gpus_if_it_works(None):
        return f"{first_failure}LSR's own build already uses {names_of(gpus)}."
    if build is None:
        raise LsrError(
            "No CUDA, Metal, ROCm or Vulkan device was found",
            "install its driver or name a backend",
        )
    try:
        return first_failure + _install(build, say, cancel)
    except LsrError as error:
        remedy = f"{error.remedy}. LSR keeps using the CPU"
        raise LsrError(first_failure + error.cause, remedy) from None


def names_of(gpus: list[Gpu]) -> str:
    return ", ".join(gpu.name for gpu in gpus)


def _install(build: gpu_builds.Build, say: Callable[[str], object], cancel: Cancel) -> str:
    gpus = gpu_install.install(build, say, cancel)
    return f"Installed the {build.backend} build, which finds {names_of(gpus)}."


def _gpus_if_it_works(libraries: Path | None) -> list[Gpu]:
    try:
        return gpus_seen_by(libraries)
    except LsrError:  # `lsr doctor` reports a broken build.
        return []
