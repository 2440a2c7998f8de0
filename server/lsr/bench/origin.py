"""Which code and which machine made a run."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import platform
import re
from pathlib import Path

from lsr.api import __version__


@functools.cache
def revision() -> str:
    """The version, and a digest of the source: the version alone misses a local change."""
    digest = hashlib.sha256()
    for package in ("lsr", "lsr_sandbox"):
        for path in _source_files(package):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{__version__}+{digest.hexdigest()[:7]}"


def _source_files(package: str) -> list[Path]:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        return []
    return sorted(Path(spec.origin).parent.rglob("*.py"))


@functools.cache
def machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError):
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = named[1]
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}"
