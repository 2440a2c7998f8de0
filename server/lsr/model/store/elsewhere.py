"""GGUF files that other programs hold. LSR uses them in place, and only ever reads them."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsr.core.paths import expanded
from lsr.model.store.gguf_file import header_numbers, is_later_part, is_model_name, parts_of

# Each model's name and file.
Found = Iterator[tuple[str, Path]]
_OLLAMA_WEIGHTS = "application/vnd.ollama.image.model"
# What these programs leave half written, or keep in a newer form, is not a model to offer.
_UNUSABLE = (OSError, ValueError, KeyError, TypeError, StopIteration)


def _of_ollama() -> Found:
    for store in _ollama_stores():
        for manifest in _files(store / "manifests", "*/*/*/*"):
            try:
                weights = store / "blobs" / _blob_of(manifest)
            except _UNUSABLE:
                continue
            model = manifest.parent.relative_to(store / "manifests").as_posix()
            model = model.removeprefix("registry.ollama.ai/").removeprefix("library/")
            yield f"{model}:{manifest.name}", weights


def _ollama_stores() -> list[Path]:
    if chosen := os.environ.get("OLLAMA_MODELS"):
        return [expanded(chosen)]
    # The second is that of Ollama's service on Linux.
    return [Path.home() / ".ollama/models", Path("/usr/share/ollama/.ollama/models")]


def _blob_of(manifest: Path) -> str:
    layers = json.loads(manifest.read_bytes())["layers"]
    weights = next(each for each in layers if each["mediaType"] == _OLLAMA_WEIGHTS)
    return str(weights["digest"]).replace(":", "-")


def _of_lm_studio() -> Found:
    homes = [Path.home() / ".lmstudio", Path.home() / ".cache/lm-studio"]
    with contextlib.suppress(*_UNUSABLE):
        pointer = Path.home() / ".lmstudio-home-pointer"
        homes = [Path(pointer.read_text("utf-8-sig").strip())]
    for home in homes:
        store = home / "models"
        with contextlib.suppress(*_UNUSABLE):
            store = Path(json.loads((home / "settings.json").read_bytes())["downloadsFolder"])
        for path in _models_in(store, "*/*/**/*.gguf"):
            yield path.relative_to(store).as_posix().removesuffix(".gguf"), path


def _of_hub_cache() -> Found:
    from huggingface_hub.constants import HF_HUB_CACHE

    for repository in _files(Path(HF_HUB_CACHE), "models--*"):
        name = repository.name.removeprefix("models--").replace("--", "/", 1)
        current = ""
        with contextlib.suppress(*_UNUSABLE):
            current = (repository / "refs/main").read_text("ascii").strip()
        snapshots = _files(repository / "snapshots", "*")
        current_first = sorted(snapshots, key=lambda each: each.name != current)
        for snapshot in current_first:
            for path in _models_in(snapshot, "**/*.gguf"):
                yield f"{name}/{path.relative_to(snapshot).as_posix()}".removesuffix(".gguf"), path


def _files(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []


def _models_in(folder: Path, pattern: str) -> list[Path]:
    """Without those of which a part is missing, or is a link to nothing."""
    named = (path for path in _files(folder, pattern) if is_model_name(path.name))
    firsts = (path for path in named if not is_later_part(path))
    return [path for path in firsts if all(map(os.path.isfile, parts_of(path)))]


@dataclass(frozen=True)
class _Owner:
    name: str
    models: Callable[[], Found]


# By the prefix that LSR gives their models' names.
_OWNERS = {
    "ollama": _Owner("Ollama", _of_ollama),
    "lmstudio": _Owner("LM Studio", _of_lm_studio),
    "hub": _Owner("the Hugging Face cache", _of_hub_cache),
}


def owner_of(name: str) -> str:
    """The program that holds the model of this name, or "" if the name is not of that kind."""
    prefix, colon, _ = name.partition(":")
    return _OWNERS[prefix].name if colon and prefix in _OWNERS else ""


def find(name: str) -> Path | None:
    prefix, _, wanted = name.partition(":")
    wanted = wanted.removesuffix(".gguf").casefold()
    for each, path in _OWNERS[prefix].models():
        if each.casefold() in (wanted, f"{wanted}:latest"):
            return path
    return None


def every_model() -> dict[str, Path]:
    """Those that can be read, and that write text: one with a pooling type gives embeddings."""
    found: dict[str, Path] = {}
    for prefix, owner in _OWNERS.items():
        for name, path in owner.models():
            with contextlib.suppress(OSError):
                numbers = header_numbers(path)
                if "block_count" in numbers and "pooling_type" not in numbers:
                    found.setdefault(f"{prefix}:{name}", path)
    return found
