"""What an editor needs beyond the public API. Nothing here runs workspace code."""

import contextlib
import random
from pathlib import Path

from lsr.api.client import Client
from lsr.core.cancel import Cancel
from lsr.core.errors import LsrError, Stopped
from lsr.core.protocols import Notify, Prompt
from lsr.core.settings import Settings
from lsr.plan.missing import missing_in
from lsr.prompt.gathering import context_by_reading
from lsr.search.steps import drive
from lsr.search.writer import Writer
from lsr.session.suggest import Suggester
from lsr.session.target import Target, function_of
from lsr.source.diff import edits_between
from lsr.source.edit import compiling_start, edits_for
from lsr.source.function import Function, Module
from lsr.source.text import Edit, LineIndex
from lsr.workspace.files import LARGEST_SOURCE, id_from_root, read_source, refuse_if_large
from lsr.workspace.roots import find_project, find_root
from lsr.workspace.watcher import Watcher

__all__ = [
    "LARGEST_SOURCE",
    "Edit",
    "EditorClient",
    "Function",
    "LineIndex",
    "Module",
    "Watcher",
    "compiling_start",
    "edits_between",
    "edits_for",
    "find_project",
    "find_root",
    "function_of",
    "id_from_root",
    "read_source",
    "refuse_if_large",
]


class EditorClient(Client):
    def __init__(self, notify: Notify) -> None:
        super().__init__(notify)
        self.suggester = Suggester()

    @property
    def is_searching(self) -> bool:
        return self._resources.is_searching

    def function(self, target: Target) -> Function:
        return function_of(target, self._resources.buffers)

    def count_tests(self, root: Path, path: Path, functions: list[Function]) -> list[int]:
        """Those that visibly use each function. Running them may reveal more."""
        with contextlib.suppress(LsrError):
            guesses = self._resources.guesses(root)
            counts = guesses.count_tests(self._resources.buffers, path, functions)
            return [n + (">>>" in f.docstring) for n, f in zip(counts, functions, strict=True)]
        return [0] * len(functions)

    def missing_at(self, root: Path, path: Path, line: int) -> list[str]:
        """The functions that this line, from 1, calls or imports, and that do not exist."""
        with contextlib.suppress(LsrError):
            found = missing_in(self._resources.index(root, path), path, range(line, line + 1))
            return [each.qualname for each in found]
        return []

    def is_test_file(self, root: Path, path: Path) -> bool:
        with contextlib.suppress(LsrError):
            index = self._resources.index(root, path)
            return index.is_test_file(path) and not index.is_code(path)
        return False

    def suggest(self, settings: Settings, text: str, offset: int, cancel: Cancel) -> str:
        with self._resources.turn, contextlib.suppress(Stopped):
            model = self._resources.models.get(settings, cancel)
            return self.suggester.suggest(model, text, offset, cancel)
        return ""

    def read_ahead(self, target: Target, cancel: Cancel) -> None:
        """Evaluate the stub's prompt now, so that a search finds it in the KV cache."""
        index = self._resources.index(target.root, target.path)
        context = context_by_reading(
            index, target.path, self.function(target), target.settings.prompt_tokens
        )
        with self._resources.turn, contextlib.suppress(Stopped):
            writer = Writer(self._resources.models.get(target.settings, cancel), random.Random(0))
            start = drive(writer.place_of(Prompt(context)), cancel)
            drive(writer.learn([start]), cancel)

    def unload_model(self) -> None:
        with self._resources.turn:
            self._resources.models.close()
