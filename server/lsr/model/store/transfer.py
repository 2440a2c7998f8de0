"""Fetching files of a Hugging Face repository: resumable, and checked against their hashes."""

import hashlib
import re
import shutil
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import utils as hub_utils

from lsr.core.errors import LsrError

# (What is being done, bytes done, bytes in all). It may raise, to cancel.
OnProgress = Callable[[str, int, int], None]
CHUNK_BYTES = 4 << 20
TIMEOUT_SECONDS = 30


def is_connection_error(error: Exception) -> bool:
    """The hub's HTTP client is its own affair, and so are that client's exception types."""
    return type(error).__module__.startswith("http")


class Repository:
    def __init__(self, name: str, on_progress: OnProgress) -> None:
        self.name = name
        self.on_progress = on_progress
        info = hub.HfApi().model_info(name, timeout=TIMEOUT_SECONDS)
        self.files = [sibling.rfilename for sibling in info.siblings or []]
        self._revision = info.sha

    def fetch(self, files: list[str], folder: Path, extra_room: float = 0) -> None:
        """`extra_room` is how many times their size must be left free afterwards."""
        folder.mkdir(parents=True, exist_ok=True)
        urls = [hub.hf_hub_url(self.name, file, revision=self._revision) for file in files]
        facts = [hub.get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS) for url in urls]
        size = sum(fact.size or 0 for fact in facts)
        self._require_room(size * (1 + extra_room), folder)
        for file, url, fact in zip(files, urls, facts, strict=True):
            self._fetch_one(url, fact.size or 0, fact.etag or "", folder / Path(file).name)

    def _require_room(self, size: float, folder: Path) -> None:
        already_there = sum(each.stat().st_size for each in folder.iterdir())
        needed = size - already_there
        free = shutil.disk_usage(folder).free
        if needed > free:
            raise LsrError(
                f"{self.name} needs {needed / 1e9:.1f} GB in {folder.parent}, which has "
                f"{free / 1e9:.1f} GB free",
                "make room, or set LSR_HOME to a larger disk",
            )

    def _fetch_one(self, url: str, size: int, etag: str, path: Path) -> None:
        if path.exists():
            return
        # hf_hub_download starts over in each new process, so the partial file is ours to keep.
        version = re.sub("[^0-9a-f]", "", etag)[:12]
        partial = path.with_name(f"{path.name}.{version}.part")
        partial.touch()
        _complete(url, partial, size, lambda done: self.on_progress(path.name, done, size))
        if partial.stat().st_size < size:
            raise OSError(f"{path.name} ended early")
        if not _matches(partial, etag):
            partial.unlink()
            raise LsrError(f"{path.name} arrived damaged (wrong checksum)", "pull it again")
        partial.rename(path)


def _complete(url: str, partial: Path, size: int, report: Callable[[int], None]) -> None:
    """A connection that drops is made again, for as long as each one brings more."""
    while True:
        had = partial.stat().st_size
        if had and had >= size:
            return
        try:
            _append(url, partial, report)
            return
        except Exception as error:
            if not is_connection_error(error) or partial.stat().st_size <= had:
                raise


def _append(url: str, partial: Path, report: Callable[[int], None]) -> None:
    headers = hub_utils.build_hf_headers()  # type: ignore[attr-defined]
    headers |= {"Accept-Encoding": "identity", "Range": f"bytes={partial.stat().st_size}-"}
    request = hub.get_session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=TIMEOUT_SECONDS
    )
    with request as response:
        hub.hf_raise_for_status(response)
        # A server may ignore the range, and send it all.
        is_the_rest = response.status_code == HTTPStatus.PARTIAL_CONTENT
        with partial.open("ab" if is_the_rest else "wb") as file:
            for chunk in response.iter_bytes(CHUNK_BYTES):
                file.write(chunk)
                report(file.tell())


def _matches(path: Path, etag: str) -> bool:
    """The hub tags large files with their SHA-256, and small ones with their git blob hash."""
    if re.fullmatch("[0-9a-f]{64}", etag):
        digest = hashlib.sha256()
    elif re.fullmatch("[0-9a-f]{40}", etag):
        digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    else:
        return True  # A mirror's own kind of tag; the size has been checked.
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == etag
