"""Pulling a model from Hugging Face: resumable, verified, and safe to run twice at once."""

import contextlib
import logging
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock
from huggingface_hub import utils as hub_utils
from huggingface_hub.errors import HfHubHTTPError

from lsr.core.errors import LsrError
from lsr.model.local.child import ModelProcess
from lsr.model.store import convert
from lsr.model.store import files as store
from lsr.model.store.catalogue import listed
from lsr.model.store.gguf_file import is_model_name, require_gguf
from lsr.model.store.transfer import OnProgress, Repository, is_connection_error

_PREFERRED = ("Q4_K_M", "Q4_0", "Q8_0")
_QUANTIZATIONS = (*_PREFERRED, "Q5_K_M", "Q6_K", "F16")
_PART = r"-\d{5}-of-\d{5}"


def pull(name: str, on_progress: OnProgress) -> Path:
    """`name` is a catalogue name or OWNER/REPOSITORY, with an optional :QUANTIZATION."""
    name = store.without_hub_address(name)
    target = store.folder_for(name)
    staging = store.staging_for(name)
    for folder in (target.parent, staging.parent):
        folder.mkdir(parents=True, exist_ok=True)
    with _locked(staging, on_progress):
        if not store.is_stored_whole(name):
            _prepare(name, staging, on_progress)
            shutil.rmtree(target, ignore_errors=True)
            (staging / "model").rename(target)
            shutil.rmtree(staging)
    return store.locate(name)


@contextlib.contextmanager
def _locked(staging: Path, on_progress: OnProgress) -> Iterator[None]:
    lock = filelock.FileLock(f"{staging}.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.3)
        except filelock.Timeout:
            on_progress("Waiting for another download of this model", 0, 0)
    try:
        yield
    finally:
        lock.release()


def _prepare(name: str, staging: Path, on_progress: OnProgress) -> None:
    """Leaves the finished model in the folder `model` of the staging folder."""
    if listing := listed(name):
        repository_name = listing.repository
        kind = listing.quantization
    else:
        repository_name, _, kind = name.partition(":")
    hub_utils.disable_progress_bars()  # type: ignore[attr-defined]
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    with _explaining_failures(repository_name):
        repository = Repository(repository_name, on_progress)
        ggufs = [file for file in repository.files if is_model_name(file)]
        if ggufs:
            repository.fetch(_choose(ggufs, kind, repository_name), staging / "model")
            require_gguf(min((staging / "model").glob("*.gguf")))
        else:
            _convert(repository, (kind or "Q8_0").upper(), staging)


@contextlib.contextmanager
def _explaining_failures(repository: str) -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        raise LsrError(
            f"The hub refuses {repository} (HTTP {error.response.status_code})",
            "check the name, set HF_TOKEN if it is gated, or choose another model",
            "download-refused",
        ) from None
    except Exception as error:
        if not (isinstance(error, OSError) or is_connection_error(error)):
            raise
        raise LsrError(
            f"Downloading {repository} failed ({error})",
            "check the connection, HTTPS_PROXY and "
            "the free disk space, then pull again: it resumes where it stopped",
        ) from None


def _choose(files: list[str], kind: str, repository: str) -> list[str]:
    """The file of this quantization, or all of its parts. Without a kind, any will do."""
    kinds = [kind] if kind else [*_PREFERRED, ""]
    for wanted in kinds:
        if found := _of_kind(files, wanted):
            return _with_its_parts(min(found, key=len), found)
    raise LsrError(f"{repository} has no {kind} file", f"it has {', '.join(files[:8])}")


def _of_kind(files: list[str], kind: str) -> list[str]:
    whole_word = rf"(?<![a-z0-9]){re.escape(kind)}" if kind else ""  # F16 is not BF16.
    pattern = re.compile(rf"{whole_word}({_PART})?\.gguf$", re.IGNORECASE)
    return [file for file in files if pattern.search(file)]


def _with_its_parts(file: str, files: list[str]) -> list[str]:
    split = re.fullmatch(rf"(.*){_PART}\.gguf", file)
    if not split:
        return [file]
    return sorted(each for each in files if each.startswith(f"{split[1]}-"))


def _convert(repository: Repository, kind: str, staging: Path) -> None:
    files = repository.files
    weights = [file for file in files if file.endswith(".safetensors") and "/" not in file]
    if not weights or not set(convert.DESCRIPTIONS) <= set(files):
        raise LsrError(f"{repository.name} has no GGUF or safetensors model", "check the name")
    if kind not in _QUANTIZATIONS:
        raise LsrError(f"LSR cannot make {kind}", f"choose one of {', '.join(_QUANTIZATIONS)}")
    descriptions = [file for file in (*convert.DESCRIPTIONS, convert.TEMPLATE) if file in files]
    repository.fetch(descriptions, staging)
    convert.require_convertible(staging, repository.name)
    repository.fetch(weights, staging, extra_room=2)
    repository.on_progress(f"Converting to GGUF, {kind}", 0, 0)
    unquantized = staging / "unquantized"
    convert.convert(staging, unquantized)
    _, _, short_name = repository.name.rpartition("/")
    target = staging / "model" / f"{short_name}-{kind}.gguf"
    target.parent.mkdir(exist_ok=True)
    with contextlib.closing(ModelProcess()) as process:
        process.call("quantize", unquantized, target, kind)
