"""The models on offer, and which one suits this machine."""

from typing import Any

import psutil

from lsr.core.settings import DEFAULT_MODEL
from lsr.model import gpu_builds, store
from lsr.model.catalogue import CATALOGUE, recommended


def offers() -> list[dict[str, Any]]:
    gpu = gpu_builds.detect()
    has_gpu = gpu is not None and (gpu.backend == "metal" or bool(gpu_builds.installed("auto")))
    best = recommended(
        psutil.virtual_memory().total / 2**30, psutil.cpu_count(logical=False) or 1, has_gpu
    )
    downloaded = store.stored_names()
    found = []
    for name in dict.fromkeys([*CATALOGUE, *downloaded]):
        listing = CATALOGUE.get(name)
        on_disk = sum(path.stat().st_size for path in store.folder_for(name).glob("*.gguf")) / 1e9
        found.append(
            {
                "name": name,
                "gigabytes": listing.gigabytes if listing else round(on_disk, 1),
                "downloadGigabytes": listing.download_gigabytes if listing else 0,
                "licence": listing.licence if listing else "see the hub",
                "downloaded": name in downloaded,
                "default": name == DEFAULT_MODEL,
                "recommended": name == best,
            }
        )
    return found
