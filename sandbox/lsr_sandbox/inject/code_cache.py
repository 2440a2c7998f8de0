"""Compiled modules, kept in scratch: no `__pycache__` can be written, and sessions are many."""

from __future__ import annotations

import contextlib
import hashlib
import marshal
import sys
import types
from collections.abc import Callable
from io import FileIO  # Tests may patch `open`, and import something meanwhile.

from lsr_sandbox.unpatched import os


class CodeCache:
    def __init__(self, scratch: str) -> None:
        self._folder = os.path.join(scratch, "code")
        os.makedirs(self._folder, exist_ok=True)

    def get(self, name: str, source: bytes, make: Callable[[], types.CodeType]) -> types.CodeType:
        """Each name keeps only the code of its latest source."""
        slot = _digest(os.fsencode(f"{name} {sys.hexversion} {sys.flags.optimize}"))
        path = os.path.join(self._folder, slot)
        digest = _digest(source)
        # A run that was killed may have left half a file.
        with contextlib.suppress(OSError, EOFError, ValueError, TypeError), FileIO(path) as old:
            known, code = marshal.loads(old.read())
            if known == digest and isinstance(code, types.CodeType):
                return code
        made = make()
        with contextlib.suppress(OSError, ValueError), FileIO(path, "w") as new:
            new.write(marshal.dumps((digest, made)))
        return made


def _digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()
