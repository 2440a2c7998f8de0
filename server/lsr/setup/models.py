"""Getting a machine ready: models, a GPU build, the doctor and the log."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import psutil

from lsr.core.cancel import NEVER, Cancel
from lsr.core.errors import LsrError
from lsr.core.settings import DEFAULT_MODEL
from lsr.model.local.offload import Gpu
from lsr.model.local.process import gpus_seen_by
from lsr.model.store import elsewhere, files, gpu_builds, gpu_install
from lsr.model.store.catalogue import CATALOGUE, recommended
from lsr.model.store.gguf_file import parts_of


class ModelEntry(TypedDict):
    name: str
    gigabytes: float
    downloadGigabytes: float
    licence: str
    downloaded: bool
    default: bool
    recommended: bool
    # The program that holds the file, or "" for LSR's own store.
    heldBy: str


def list_models(backend: str = "auto") -> list[ModelEntry]:
    """The catalogue and what is on disk, with the one that suits this machine marked."""
    builds = [] if backend == "cpu" else dict.fromkeys([gpu_builds.installed(backend), None])
    gpus = next(filter(None, map(_gpus, builds)), list[Gpu]())
    best = recommended(
        psutil.virtual_memory().total / 2**30,
        psutil.cpu_count(logical=False) or 1,
        sum(gpu.free_bytes for gpu in gpus if not gpu.is_integrated) / 2**30,
    )
    on_disk = {name: files.stored(name) for name in files.stored_names()} | elsewhere.every_model()
    found = []
    for name in dict.fromkeys([*CATALOGUE, *on_disk]):
        listing = CATALOGUE.get(name)
        path = on_disk.get(name)
        parts = parts_of(path) if path else []
        size = sum(part.stat().st_size for part in parts if part.exists()) / 1e9
        found.append(
            ModelEntry(
                name=name,
                gigabytes=listing.gigabytes if listing else round(size, 1),
                downloadGigabytes=listing.download_gigabytes if listing else 0,
                licence=listing.licence if listing else "see the hub",
                downloaded=name in on_disk,
                default=name == DEFAULT_MODEL,
                recommended=name == best,
                heldBy=elsewhere.owner_of(name),
            )
        )
    return found


def _gpus(libraries: Path | None) -> list[Gpu]:
    with contextlib.suppress(LsrError):  # `lsr doctor` reports a broken build.
        return gpus_seen_by(libraries)
    return []


def is_on_disk(name: str) -> bool:
    return bool(elsewhere.find(name) if elsewhere.owner_of(name) else files.stored(name))


def pull_model(name: str, on_progress: Callable[[str, int, int], None]) -> Path:
    """`on_progress` hears what is being done, and the bytes done and in all. It may raise."""
    if elsewhere.owner_of(name):
        return files.locate(name)
    from lsr.model.store.download import pull  # The hub's client is slow to import.

    return pull(name, on_progress)


def install_gpu_build(backend: str, say: Callable[[str], object], cancel: Cancel = NEVER) -> str:
    """CUDA or ROCm where that works; else Vulkan or Metal, which LSR's packages carry."""
    build = gpu_builds.detect(backend)
    failure = None

    def installed(build: gpu_builds.Build) -> str:
        gpus = gpu_install.install(build, say, cancel)
        return f"Installed the {build.backend} build, which finds {_names(gpus)}."

    if build and build.backend in ("cuda", "rocm"):
        try:
            return installed(build)
        except gpu_install.UnusableBuildError as error:
            failure = error
            build = gpu_builds.detect("vulkan")
    instead = f"{failure.cause}. " if failure else ""
    if gpus := _gpus(None):
        return f"{instead}LSR's own build already uses {_names(gpus)}."
    if build is None:
        raise LsrError(
            "No CUDA, Metal, ROCm or Vulkan device was found",
            "install its driver or name a backend",
        )
    try:
        return instead + installed(build)
    except LsrError as error:
        raise LsrError(instead + error.cause, f"{error.remedy}. LSR keeps using the CPU") from None


def _names(gpus: list[Gpu]) -> str:
    return ", ".join(gpu.name for gpu in gpus)
