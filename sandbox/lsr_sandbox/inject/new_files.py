"""Lets Python import modules that are yet to be saved."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import sys
from collections.abc import Sequence

from lsr_sandbox.unpatched import os


class NewFiles:
    """The last of Python's finders."""

    def __init__(self, paths: list[str]) -> None:
        self._paths = paths

    def find_spec(
        self, name: str, folders: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        _, _, stem = name.rpartition(".")
        for folder in folders or sys.path:
            path = os.path.realpath(os.path.join(folder, f"{stem}.py"))
            if path in self._paths:
                return importlib.util.spec_from_file_location(name, path)
        return None
