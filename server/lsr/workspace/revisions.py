"""Asking git which Python files differ from a revision, and what they held then."""

import os
import subprocess
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.source.text import decode


def earlier_texts(folder: Path, revision: str) -> dict[Path, str]:
    """For each file at or below the folder that differs. A new file's text is ""."""
    if not _git(folder, "rev-parse", "--is-inside-work-tree").startswith(b"true"):
        raise LsrError(f"{folder} is not in a git repository", "name a file or a folder instead")
    commit = _git(
        folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    )
    if not commit and revision != "HEAD":
        raise LsrError(f"git knows no revision {revision}", "name a commit, a branch or a tag")
    listing = ["ls-files", "-z", "--others", "--exclude-standard"]
    if not commit:  # Nothing has been committed yet.
        listing.append("--cached")
    texts = {folder / name: "" for name in _names(_git(folder, *listing, "--", "*.py"))}
    if commit:
        texts |= _changed_since(folder, commit.decode().strip())
    return {path.resolve(): text for path, text in texts.items() if path.is_file()}


def _changed_since(folder: Path, commit: str) -> dict[Path, str]:
    words = ["diff", "-z", "--name-status", "--find-renames", "--relative", commit, "--", "*.py"]
    fields = iter(_names(_git(folder, *words)))
    texts = {}
    for status in fields:
        old = next(fields)
        new = next(fields) if status[0] in "RC" else old
        content = b"" if status == "A" else _git(folder, "cat-file", "blob", f"{commit}:./{old}")
        try:
            texts[folder / new] = decode(content, old)
        except LsrError:  # Then all its functions count as changed.
            texts[folder / new] = ""
    return texts


def _names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def _git(folder: Path, *words: str) -> bytes:
    """What it prints, which is nothing if it only finds nothing."""
    try:
        done = subprocess.run(
            ["git", *words],
            cwd=folder,
            env=os.environ | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError as error:
        raise LsrError(f"Cannot run git ({error.strerror})", "install it") from None
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode and complaint and "not a git repository" not in complaint:
        raise LsrError(f"git failed: {complaint.splitlines()[0]}", "mend that first")
    return done.stdout
