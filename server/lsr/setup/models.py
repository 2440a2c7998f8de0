"""Listing the models that LSR can use, and getting one."""

from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import psutil

from lsr.core.settings import DEFAULT_MODEL
from lsr.model.store import elsewhere, files
from lsr.model.store.catalogue import CATALOGUE, listed, recommended
from lsr.model.store.gguf_file import is_whole, parts_of
from lsr.setup.gpu import usable_gpus

_GIBIBYTE = 1 << 30


class ModelEntry(TypedDict):
    name: str
    gigabytes: float
    downloadGigabytes: float
    licence: str
    downloaded: bool
    # It is on disk, but cut short.
    damaged: bool
    default: bool
    recommended: bool
    # The program that holds the file, or "" for LSR's own store.
    heldBy: str


def list_models(backend: str = "auto") -> list[ModelEntry]:
    """The catalogue and what is on disk, with the one that suits this machine marked."""
    best = recommended_here(backend)
    names = [*CATALOGUE, *(name for name in files.stored_names() if not listed(name))]
    on_disk = {name: files.stored(name) for name in names} | elsewhere.every_model()
    return [_entry(name, path, is_recommended=name == best) for name, path in on_disk.items()]


def recommended_here(backend: str) -> str:
    dedicated = [gpu for gpu in usable_gpus(backend) if not gpu.is_integrated]
    return recommended(
        memory_gigabytes=psutil.virtual_memory().total / _GIBIBYTE,
        cores=psutil.cpu_count(logical=False) or 1,
        gpu_gigabytes=sum(gpu.free_bytes for gpu in dedicated) / _GIBIBYTE,
    )


def _entry(name: str, path: Path | None, *, is_recommended: bool) -> ModelEntry:
    listing = CATALOGUE.get(name)
    is_damaged = path is not None and not (elsewhere.owner_of(name) or is_whole(path))
    return ModelEntry(
        name=name,
        gigabytes=listing.gigabytes if listing else _gigabytes_of(path),
        downloadGigabytes=listing.download_gigabytes if listing else 0,
        licence=listing.licence if listing else "see the hub",
        downloaded=path is not None and not is_damaged,
        damaged=is_damaged,
        default=name == DEFAULT_MODEL,
        recommended=is_recommended,
        heldBy=elsewhere.owner_of(name),
    )


def _gigabytes_of(path: Path | None) -> float:
    parts = parts_of(path) if path else []
    size = sum(part.stat().st_size for part in parts if part.exists())
    return round(size / 1e9, 1)


def is_on_disk(name: str) -> bool:
    if elsewhere.owner_of(name):
        return elsewhere.find(name) is not None
    return files.is_stored_whole(name)


def pull_model(name: str, on_progress: Callable[[str, int, int], None]) -> Path:
    """`on_progress` hears what is being done, and the bytes done and in all. It may raise."""
    if elsewhere.owner_of(name):
        return files.locate(name)
    from lsr.model.store.download import pull  # The hub's client is slow to import.

    return pull(name, on_progress)
