"""What an editor does between searches. Nothing here runs workspace code."""

import contextlib
import random
from pathlib import Path

from lsr.core.cancel import Cancel
from lsr.core.errors import Stopped
from lsr.core.protocols import Prompt
from lsr.core.settings import Settings
from lsr.prompt.gathering import context_by_reading
from lsr.prompt.sizing import prompt_size
from lsr.search.steps import drive
from lsr.search.writer import Writer
from lsr.session.definitions import stubs_in
from lsr.session.resources import Resources
from lsr.session.suggest import Suggester
from lsr.session.target import Target, function_of
from lsr.source.function import Module


class Assistant:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self.suggester = Suggester()

    def count_tests_of_stubs(self, root: Path, path: Path, module: Module) -> list[int]:
        stubs = stubs_in(module)
        counts = self._resources.guesses(root).count_tests(self._resources.buffers, path, stubs)
        # A docstring's examples are one more test.
        return [
            count + 1 if ">>>" in stub.docstring else count
            for stub, count in zip(stubs, counts, strict=True)
        ]

    def is_test_file(self, root: Path, path: Path) -> bool:
        index = self._resources.index(root, path)
        return index.is_test_file(path) and not index.is_code(path)

    def suggest(self, settings: Settings, text: str, offset: int, cancel: Cancel) -> str:
        with self._resources.turn, contextlib.suppress(Stopped):
            models = self._resources.models
            model = models.get(settings, cancel)
            if not models.remote or models.remote.completes:
                return self.suggester.suggest(model, text, offset, cancel)
        return ""

    def read_ahead(self, target: Target, cancel: Cancel) -> None:
        resources = self._resources
        index = resources.index(target.root, target.path)
        function = function_of(target, resources.buffers)
        size = prompt_size(target.settings, resources.models.speed(target.settings))
        context = context_by_reading(index, target.path, function, size, target.settings)
        with resources.turn, contextlib.suppress(Stopped):
            model = resources.models.get(target.settings, cancel)
            writer = Writer(model, random.Random(0))
            start = drive(writer.place_of(Prompt(context)), cancel)
            drive(writer.learn([start]), cancel)

    def unload_model(self) -> None:
        with self._resources.turn:
            self._resources.models.close()
