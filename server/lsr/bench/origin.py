"""Which code and which machine made a run."""

import contextlib
import functools
import hashlib
import os
import platform
import re
from pathlib import Path

from lsr import __version__


@functools.cache
def revision() -> str:
    """The version, and a digest of the source: the version alone misses a local change."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return f"{__version__}+{digest.hexdigest()[:7]}"


@functools.cache
def machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError):
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = named[1]
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}"
