"""Pulling a model from Hugging Face: resumable, verified, and safe to run twice at once."""

import contextlib
import hashlib
import logging
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import filelock
import huggingface_hub as hub
from huggingface_hub import utils as hub_utils
from huggingface_hub.errors import HfHubHTTPError

from lsr.core.errors import LsrError
from lsr.model.local.process import ModelProcess
from lsr.model.store import convert
from lsr.model.store import files as store
from lsr.model.store.catalogue import listed
from lsr.model.store.gguf_file import is_model_name, require_gguf

# (What is being done, bytes done, bytes in all). It may raise, to cancel.
OnProgress = Callable[[str, int, int], None]
CHUNK_BYTES = 4 << 20
_PREFERRED = ("Q4_K_M", "Q4_0", "Q8_0")
_QUANTIZATIONS = (*_PREFERRED, "Q5_K_M", "Q6_K", "F16")


def pull(name: str, on_progress: OnProgress) -> Path:
    """`name` is a catalogue name or OWNER/REPOSITORY, with an optional :QUANTIZATION."""
    name = store.without_hub_address(name)
    target = store.folder_for(name)
    staging = store.staging_for(name)
    for folder in (target.parent, staging.parent):
        folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(f"{staging}.lock")
    while not lock.is_locked:
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(timeout=0.3)
        if not lock.is_locked:
            on_progress("Waiting for another download of this model", 0, 0)
    try:
        if not store.stored(name):
            _prepare(name, staging, on_progress)
            shutil.rmtree(target, ignore_errors=True)
            (staging / "model").rename(target)
            shutil.rmtree(staging)
    finally:
        lock.release()
    return store.locate(name)


def _prepare(name: str, staging: Path, on_progress: OnProgress) -> None:
    listing = listed(name)
    repository, _, kind = name.partition(":")
    if listing:
        repository = listing.repository
        kind = listing.quantization
    hub_utils.disable_progress_bars()  # type: ignore[attr-defined]
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        info = hub.HfApi().model_info(repository, timeout=30)
        files = [sibling.rfilename for sibling in info.siblings or []]
        source = _Source(repository, info.sha, on_progress)
        if ggufs := [file for file in files if is_model_name(file)]:
            source.fetch(_choose(ggufs, kind, repository), staging / "model")
            require_gguf(min((staging / "model").glob("*.gguf")))
        else:
            _convert(source, files, (kind or "Q8_0").upper(), staging)
    except HfHubHTTPError as error:
        raise LsrError(
            f"The hub refuses {repository} (HTTP {error.response.status_code})",
            "check the name, set HF_TOKEN if it is gated, or choose another model",
            "download-refused",
        ) from None
    except Exception as error:
        if not (isinstance(error, OSError) or _is_of_the_connection(error)):
            raise
        raise LsrError(
            f"Downloading {repository} failed ({error})",
            "check the connection, HTTPS_PROXY and "
            "the free disk space, then pull again: it resumes where it stopped",
        ) from None


def _is_of_the_connection(error: Exception) -> bool:
    """The hub's HTTP client is its own affair, and so are that client's exception types."""
    return type(error).__module__.startswith("http")


def _choose(files: list[str], kind: str, repository: str) -> list[str]:
    for wanted in [kind] if kind else [*_PREFERRED, ""]:
        whole_word = rf"(?<![a-z0-9]){re.escape(wanted)}" if wanted else ""  # F16 is not BF16.
        pattern = rf"{whole_word}(-\d{{5}}-of-\d{{5}})?\.gguf$"
        if found := sorted((f for f in files if re.search(pattern, f, re.IGNORECASE)), key=len):
            stem, is_split = re.subn(r"-\d{5}-of-\d{5}\.gguf$", "-", found[0])
            return sorted(file for file in found if file.startswith(stem)) if is_split else [stem]
    raise LsrError(f"{repository} has no {kind} file", f"it has {', '.join(files[:8])}")


def _convert(source: "_Source", files: list[str], kind: str, staging: Path) -> None:
    weights = [file for file in files if file.endswith(".safetensors") and "/" not in file]
    if not weights or not set(convert.DESCRIPTIONS) <= set(files):
        raise LsrError(f"{source.repository} has no GGUF or safetensors model", "check the name")
    if kind not in _QUANTIZATIONS:
        raise LsrError(f"LSR cannot make {kind}", f"choose one of {', '.join(_QUANTIZATIONS)}")
    source.fetch(list(convert.DESCRIPTIONS), staging)
    convert.require_convertible(staging, source.repository)
    source.fetch(weights, staging, extra_room=2)
    source.on_progress(f"Converting to GGUF, {kind}", 0, 0)
    convert.convert(staging, staging / "unquantized")
    (staging / "model").mkdir(exist_ok=True)
    name = f"{source.repository.rpartition('/')[2]}-{kind}.gguf"
    with contextlib.closing(ModelProcess()) as process:
        process.call("quantize", staging / "unquantized", staging / "model" / name, kind)


class _Source:
    def __init__(self, repository: str, revision: str | None, on_progress: OnProgress) -> None:
        self.repository = repository
        self.revision = revision
        self.on_progress = on_progress

    def fetch(self, files: list[str], folder: Path, extra_room: float = 0) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        urls = [hub.hf_hub_url(self.repository, file, revision=self.revision) for file in files]
        facts = [hub.get_hf_file_metadata(url, timeout=30) for url in urls]
        size = sum(fact.size or 0 for fact in facts)
        needed = size * (1 + extra_room) - sum(each.stat().st_size for each in folder.iterdir())
        if needed > (free := shutil.disk_usage(folder).free):
            raise LsrError(
                f"{self.repository} needs {needed / 1e9:.1f} GB in {folder.parent}, which has "
                f"{free / 1e9:.1f} GB free",
                "make room, or set LSR_HOME to a larger disk",
            )
        for file, url, fact in zip(files, urls, facts, strict=True):
            self._fetch_one(url, fact.size or 0, fact.etag or "", folder / Path(file).name)

    def _fetch_one(self, url: str, size: int, etag: str, path: Path) -> None:
        if path.exists():
            return
        # hf_hub_download starts over in each new process, so the partial file is ours to keep.
        partial = path.with_name(f"{path.name}.{re.sub(r'[^0-9a-f]', '', etag)[:12]}.part")
        partial.touch()
        while (had := partial.stat().st_size) < size or not had:
            try:
                self._append(url, partial, lambda done: self.on_progress(path.name, done, size))
                break
            except Exception as error:  # A line that drops is taken up again, while that helps.
                if not _is_of_the_connection(error) or partial.stat().st_size <= had:
                    raise
        if partial.stat().st_size < size:
            raise OSError(f"{path.name} ended early")
        if not _matches(partial, etag):
            partial.unlink()
            raise LsrError(f"{path.name} arrived damaged (wrong checksum)", "pull it again")
        partial.rename(path)

    def _append(self, url: str, partial: Path, report: Callable[[int], None]) -> None:
        headers = hub_utils.build_hf_headers()  # type: ignore[attr-defined]
        headers |= {"Accept-Encoding": "identity", "Range": f"bytes={partial.stat().st_size}-"}
        request = hub.get_session().stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=30
        )
        with request as response:
            hub.hf_raise_for_status(response)
            # A server may ignore the range, and send it all.
            with partial.open("ab" if response.status_code == 206 else "wb") as file:
                for chunk in response.iter_bytes(CHUNK_BYTES):
                    file.write(chunk)
                    report(file.tell())


def _matches(path: Path, etag: str) -> bool:
    """The hub tags large files with their SHA-256, and small ones with their git blob hash."""
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", etag):
        return True  # A mirror's own kind of tag; the size has been checked.
    blob = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    with path.open("rb") as file:
        return (
            hashlib.file_digest(file, "sha256" if len(etag) == 64 else lambda: blob).hexdigest()
            == etag
        )
