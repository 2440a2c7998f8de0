"""Removes what one run has left in the temporary folder and in shared memory, before the next."""

from __future__ import annotations

import contextlib
import os
import shutil

from lsr_sandbox.confine import guard
from lsr_sandbox.messages import Config


class Leftovers:
    def __init__(self, config: Config) -> None:
        self._scratch = config["scratch"]
        self._temporary = os.path.join(self._scratch, "tmp")
        self._namesakes = guard.made_in_shared_memory(self._scratch)
        os.mkdir(self._namesakes)
        # Only under bubblewrap is all the shared memory ours.
        is_private = "bubblewrap" in config["layers"]
        self._shared_listing = guard.SHARED_MEMORY if is_private else self._namesakes
        self._kept_temporary: set[str] = set()
        self._kept_shared: set[str] = set()

    def keep_present(self) -> None:
        """A warm session needs what its imports have made."""
        self._kept_temporary = _names_in(self._temporary)
        self._kept_shared = _names_in(self._shared_listing)

    def keep_nothing(self) -> None:
        self._kept_temporary = set()
        self._kept_shared = set()

    def clear(self) -> None:
        for name in _names_in(self._temporary) - self._kept_temporary:
            _remove(os.path.join(self._temporary, name))
        for name in _names_in(self._shared_listing) - self._kept_shared:
            _remove(os.path.join(guard.SHARED_MEMORY, name))
            _remove(os.path.join(self._namesakes, name))

    def remove_scratch(self) -> None:
        self.keep_nothing()
        self.clear()
        os.chdir(os.path.dirname(self._scratch))
        shutil.rmtree(self._scratch, ignore_errors=True)


def _names_in(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))
    except OSError:  # A test may have removed it.
        return set()


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(OSError):
            os.unlink(path)
