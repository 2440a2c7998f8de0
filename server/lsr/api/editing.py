"""What an editor needs beyond the public API. Nothing here runs workspace code."""

import contextlib
import random
from pathlib import Path

from lsr.api.client import Client
from lsr.api.preparing import guessed_context
from lsr.api.suggest import Suggester
from lsr.api.target import Target, function_of
from lsr.core.errors import LsrError, Stopped
from lsr.core.protocols import Notify, Prompt, ShouldStop
from lsr.core.settings import Settings
from lsr.search.steps import drive
from lsr.search.writer import Writer
from lsr.source.diff import edits_between
from lsr.source.edit import compiling_start, edits_for
from lsr.source.function import Function, Module
from lsr.source.text import Edit, LineIndex
from lsr.workspace.files import LARGEST_SOURCE, id_from_root, read_source, refuse_if_large
from lsr.workspace.missing import missing_in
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
    "id_from_root",
    "read_source",
    "refuse_if_large",
]


class EditorClient(Client):
    def __init__(self, notify: Notify) -> None:
        super().__init__(notify)
        self.suggester = Suggester()

    def function(self, target: Target) -> Function:
        return function_of(target, self.resources.buffers)

    def count_tests(self, root: Path, path: Path, functions: list[Function]) -> list[int]:
        """Those that visibly use each function. Running them may reveal more."""
        with contextlib.suppress(LsrError):
            guesses = self.resources.guesses(root)
            counts = guesses.count_tests(self.resources.buffers, path, functions)
            return [n + (">>>" in f.docstring) for n, f in zip(counts, functions, strict=True)]
        return [0] * len(functions)

    def missing_at(self, root: Path, path: Path, line: int) -> list[str]:
        """The functions that this line, from 1, calls or imports, and that do not exist."""
        with contextlib.suppress(LsrError):
            found = missing_in(self.resources.index(root, path), path, range(line, line + 1))
            return [each.qualname for each in found]
        return []

    def is_test_file(self, root: Path, path: Path) -> bool:
        with contextlib.suppress(LsrError):
            index = self.resources.index(root, path)
            return index.is_test_file(path) and not index.is_code(path)
        return False

    def suggest(self, settings: Settings, text: str, offset: int, should_stop: ShouldStop) -> str:
        with self.resources.turn, contextlib.suppress(Stopped):
            model = self.resources.models.get(settings, should_stop)
            return self.suggester.suggest(model, text, offset, should_stop)
        return ""

    def read_ahead(self, target: Target, should_stop: ShouldStop) -> None:
        """Evaluate the stub's prompt now, so that a search finds it in the KV cache."""
        index = self.resources.index(target.root, target.path)
        context = guessed_context(target, self.function(target), index)
        with self.resources.turn, contextlib.suppress(Stopped):
            writer = Writer(
                self.resources.models.get(target.settings, should_stop), random.Random(0)
            )
            start = drive(writer.place_of(Prompt(context)), should_stop)
            drive(writer.learn([start]), should_stop)

    def unload_model(self) -> None:
        with self.resources.turn:
            self.resources.models.close()
