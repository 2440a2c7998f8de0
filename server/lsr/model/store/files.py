"""The models on disk: one folder each, which appears only once it is whole."""

import re
import shutil
from pathlib import Path

from lsr.core.errors import LsrError, ModelMissingError
from lsr.core.paths import data_folder, expanded
from lsr.model.store import elsewhere
from lsr.model.store.catalogue import CATALOGUE, listed
from lsr.model.store.gguf_file import is_whole, require_gguf

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w-]+)?")
_MOST_NAMED = 8
_HUB_ADDRESS = re.compile(r"^(https://)?(hf|huggingface)\.co/")


def without_hub_address(name: str) -> str:
    return _HUB_ADDRESS.sub("", name)


def _is_name(name: str) -> bool:
    name = without_hub_address(name)
    return bool(listed(name) or _REPOSITORY.fullmatch(name))


def _require_name(name: str) -> None:
    if not _is_name(name):
        raise LsrError(
            f"There is no model named {name!r}",
            f"give a GGUF file, a Hugging Face repository or one of {', '.join(CATALOGUE)}",
        )


def folder_for(name: str) -> Path:
    _require_name(name)
    name = without_hub_address(name)
    listing = listed(name)
    # A repository may have been downloaded before it had a short name.
    spellings = [name, listing.repository, listing.name] if listing else [name]
    models = data_folder() / "models"
    folders = [models / each.replace("/", "--").replace(":", "@") for each in spellings]
    return next((each for each in folders if each.is_dir()), folders[-1])


def stored(name: str) -> Path | None:
    return min(folder_for(name).glob("*.gguf"), default=None)


def is_stored_whole(name: str) -> bool:
    path = stored(name)
    return path is not None and is_whole(path)


def stored_names() -> list[str]:
    folders = sorted({path.parent.name for path in (data_folder() / "models").glob("*/*.gguf")})
    return [folder.replace("--", "/", 1).replace("@", ":") for folder in folders]


def locate(name: str) -> Path:
    """The file behind a name or a path. Never downloads."""
    path = expanded(name)
    is_path = path.is_file() or name.endswith(".gguf") or path.is_absolute()
    if elsewhere.owner_of(name):
        path = _held_elsewhere(name)
    elif not is_path:
        path = _in_store(name)
    require_gguf(path)
    return path.absolute()


def _held_elsewhere(name: str) -> Path:
    if found := elsewhere.find(name):
        return found
    owner = elsewhere.owner_of(name)
    raise ModelMissingError(f"{name} is not in {owner}", "`lsr model list` shows what is")


def _in_store(name: str) -> Path:
    found = stored(name) if _is_name(name) else None
    if found:
        return found
    in_ollama = f"ollama:{name}"
    if elsewhere.find(in_ollama):
        raise LsrError(f"{name} is one of Ollama's models", f"call it {in_ollama}")
    _require_name(name)
    others = [*stored_names(), *elsewhere.every_model()]
    remedy = f"run `lsr model pull {name}`"
    if others:
        remedy += f", or choose one that is: {', '.join(others[:_MOST_NAMED])}"
    raise ModelMissingError(f"The model {name} is not downloaded", remedy)


def remedy_for_unloadable(path: Path) -> str:
    if path.is_relative_to(data_folder().absolute()):
        return (
            "if it is truncated or damaged, remove it and download it again with `lsr model pull`"
        )
    if path.parent.name == "blobs" and path.name.startswith("sha256-"):
        return (
            "some of Ollama's files work only in Ollama, so set `remote_url` to its address, "
            "usually http://127.0.0.1:11434"
        )
    return "it may be truncated, or too new for this llama.cpp, so choose another model"


def staging_for(name: str) -> Path:
    return data_folder() / "downloads" / folder_for(name).name


def remove(name: str) -> None:
    """Only ever removes from LSR's own store, unfinished downloads included."""
    if owner := elsewhere.owner_of(name):
        raise LsrError(f"{name} belongs to {owner}, and LSR only reads it", "remove it there")
    if name.endswith(".gguf"):
        raise LsrError(
            f"{name} is a file", "give a name from `lsr model list`, or delete it yourself"
        )
    folders = [folder for folder in (folder_for(name), staging_for(name)) if folder.is_dir()]
    if not folders:
        raise LsrError(f"The model {name} is not downloaded", "`lsr model list` shows which are")
    for folder in folders:
        shutil.rmtree(folder)
