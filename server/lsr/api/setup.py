"""Getting a machine ready: models, a GPU build, the doctor and the log."""

from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import psutil

from lsr.api.doctor import Finding, examine
from lsr.core import log
from lsr.core.errors import LsrError
from lsr.core.paths import user_config_file
from lsr.core.settings import DEFAULT_MODEL
from lsr.model.local.process import gpus_seen_by
from lsr.model.store import files, gpu_builds
from lsr.model.store.catalogue import CATALOGUE, recommended
from lsr.model.store.files import remove as remove_model

__all__ = [
    "Finding",
    "ModelEntry",
    "examine",
    "install_gpu_build",
    "list_models",
    "log",
    "pull_model",
    "remove_model",
    "user_config_file",
]


class ModelEntry(TypedDict):
    name: str
    gigabytes: float
    downloadGigabytes: float
    licence: str
    downloaded: bool
    default: bool
    recommended: bool


def list_models() -> list[ModelEntry]:
    """The catalogue and what is on disk, with the one that suits this machine marked."""
    gpu = gpu_builds.detect()
    has_gpu = gpu is not None and (gpu.backend == "metal" or bool(gpu_builds.installed("auto")))
    best = recommended(
        psutil.virtual_memory().total / 2**30, psutil.cpu_count(logical=False) or 1, has_gpu
    )
    downloaded = files.stored_names()
    found = []
    for name in dict.fromkeys([*CATALOGUE, *downloaded]):
        listing = CATALOGUE.get(name)
        on_disk = sum(path.stat().st_size for path in files.folder_for(name).glob("*.gguf")) / 1e9
        found.append(
            ModelEntry(
                name=name,
                gigabytes=listing.gigabytes if listing else round(on_disk, 1),
                downloadGigabytes=listing.download_gigabytes if listing else 0,
                licence=listing.licence if listing else "see the hub",
                downloaded=name in downloaded,
                default=name == DEFAULT_MODEL,
                recommended=name == best,
            )
        )
    return found


def pull_model(name: str, on_progress: Callable[[str, int, int], None]) -> Path:
    """`on_progress` hears what is being done, and the bytes done and in all. It may raise."""
    from lsr.model.store.download import pull  # The hub's client is slow to import.

    return pull(name, on_progress)


def install_gpu_build(backend: str, say: Callable[[str], object]) -> str:
    build = gpu_builds.detect(backend)
    if build is None:
        raise LsrError(
            "No CUDA, Metal, ROCm or Vulkan device was found",
            "install its driver or name a backend",
        )
    libraries = gpu_builds.install(build, lambda folder: bool(gpus_seen_by(folder)), say)
    return f"Installed the {build.backend} build, which finds {', '.join(gpus_seen_by(libraries))}."
