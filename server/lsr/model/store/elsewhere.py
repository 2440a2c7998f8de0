"""GGUF files that other programs hold. LSR uses them in place, and only ever reads them."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from lsr.core.paths import expanded
from lsr.model.store.gguf_file import header_numbers, is_later_part, is_model_name, parts_of

Found = Iterator[tuple[str, Path]]
_OLLAMA_WEIGHTS = "application/vnd.ollama.image.model"
# What these programs leave half written, or keep in a newer form, is not a model to offer.
_UNUSABLE = (OSError, ValueError, KeyError, TypeError, StopIteration)


def _of_ollama() -> Found:
    chosen = os.environ.get("OLLAMA_MODELS")
    # The second is that of Ollama's service on Linux.
    usual = [Path.home() / ".ollama/models", Path("/usr/share/ollama/.ollama/models")]
    for store in [expanded(chosen)] if chosen else usual:
        for manifest in _files(store / "manifests", "*/*/*/*"):
            with contextlib.suppress(*_UNUSABLE):
                layers = json.loads(manifest.read_bytes())["layers"]
                digest = next(each for each in layers if each["mediaType"] == _OLLAMA_WEIGHTS)
                model = manifest.parent.relative_to(store / "manifests").as_posix()
                model = model.removeprefix("registry.ollama.ai/").removeprefix("library/")
                yield (
                    f"{model}:{manifest.name}",
                    store / "blobs" / digest["digest"].replace(":", "-"),
                )


def _of_lm_studio() -> Found:
    homes = [Path.home() / ".lmstudio", Path.home() / ".cache/lm-studio"]
    with contextlib.suppress(*_UNUSABLE):
        homes = [Path((Path.home() / ".lmstudio-home-pointer").read_text("utf-8-sig").strip())]
    for home in homes:
        store = home / "models"
        with contextlib.suppress(*_UNUSABLE):
            store = Path(json.loads((home / "settings.json").read_bytes())["downloadsFolder"])
        for path in _models_in(store, "*/*/**/*.gguf"):
            yield path.relative_to(store).as_posix().removesuffix(".gguf"), path


def _of_hub_cache() -> Found:
    from huggingface_hub.constants import HF_HUB_CACHE

    for repository in _files(Path(HF_HUB_CACHE), "models--*"):
        name = "/".join(repository.name.split("--", 2)[1:])
        current = ""
        with contextlib.suppress(*_UNUSABLE):
            current = (repository / "refs/main").read_text("ascii").strip()
        snapshots = _files(repository / "snapshots", "*")
        for snapshot in sorted(snapshots, key=lambda each: each.name != current):
            for path in _models_in(snapshot, "**/*.gguf"):
                yield f"{name}/{path.relative_to(snapshot).as_posix()}".removesuffix(".gguf"), path


def _files(folder: Path, pattern: str) -> list[Path]:
    with contextlib.suppress(OSError):
        return sorted(folder.glob(pattern))
    return []


def _models_in(folder: Path, pattern: str) -> list[Path]:
    """Without those of which a part is missing, or is a link to nothing."""
    named = (path for path in _files(folder, pattern) if is_model_name(path.name))
    firsts = (path for path in named if not is_later_part(path))
    return [path for path in firsts if all(map(os.path.isfile, parts_of(path)))]


_OWNERS: dict[str, tuple[str, Callable[[], Found]]] = {
    "ollama": ("Ollama", _of_ollama),
    "lmstudio": ("LM Studio", _of_lm_studio),
    "hub": ("the Hugging Face cache", _of_hub_cache),
}


def owner_of(name: str) -> str:
    """The program that holds the model of this name, or "" if the name is not of that kind."""
    prefix, colon, _ = name.partition(":")
    return _OWNERS[prefix][0] if colon and prefix in _OWNERS else ""


def find(name: str) -> Path | None:
    prefix, _, wanted = name.partition(":")
    wanted = wanted.removesuffix(".gguf").casefold()
    spellings = wanted, f"{wanted}:latest"
    return next((path for each, path in _OWNERS[prefix][1]() if each.casefold() in spellings), None)


def every_model() -> dict[str, Path]:
    """Those that can be read, and that write text: one with a pooling type gives embeddings."""
    found: dict[str, Path] = {}
    for prefix, (_, models) in _OWNERS.items():
        for name, path in models():
            with contextlib.suppress(OSError):
                numbers = header_numbers(path)
                if "block_count" in numbers and "pooling_type" not in numbers:
                    found.setdefault(f"{prefix}:{name}", path)
    return found
