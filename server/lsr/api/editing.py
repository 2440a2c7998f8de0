"""What an editor needs beyond the public API. Nothing here runs workspace code."""

from pathlib import Path

from lsr.api.client import Client
from lsr.api.files import FunctionText, SourceFile
from lsr.core.cancel import Cancel
from lsr.core.protocols import Notify
from lsr.core.settings import Settings
from lsr.plan.missing import missing_in
from lsr.session.assisting import Assistant
from lsr.session.definitions import text_of
from lsr.session.target import Target, basis_of, function_of
from lsr.workspace.version import unsaved


class EditorClient(Client):
    def __init__(self, notify: Notify) -> None:
        super().__init__(notify)
        self._assistant = Assistant(self._resources)

    @property
    def is_searching(self) -> bool:
        return self._resources.is_searching

    @property
    def unsaved_texts(self) -> dict[Path, str]:
        return unsaved(self._resources.buffers)

    def function(self, target: Target) -> FunctionText:
        """As it is in the buffers."""
        return text_of(function_of(target, self._resources.buffers))

    def state_of(self, target: Target) -> object:
        """It is equal for as long as a verdict on the target holds."""
        return basis_of(target, self._resources.buffers)

    def count_tests_of_stubs(self, root: Path, path: Path, file: SourceFile) -> list[int]:
        """How many visibly use each of `file.stubs()`. Running them may reveal more."""
        return self._assistant.count_tests_of_stubs(root, path, file._module)

    def missing_at(self, root: Path, path: Path, line: int) -> list[str]:
        """The functions that this line, from 1, calls or imports, and that do not exist."""
        index = self._resources.index(root, path)
        return [each.qualname for each in missing_in(index, path, range(line, line + 1))]

    def is_test_file(self, root: Path, path: Path) -> bool:
        return self._assistant.is_test_file(root, path)

    def suggest(self, settings: Settings, text: str, offset: int, cancel: Cancel) -> str:
        """The rest of the line. After a cancel, the whole words so far."""
        return self._assistant.suggest(settings, text, offset, cancel)

    def remembered_suggestion(self, text: str, offset: int) -> str:
        """What is left of the last one, if the user has been typing along it. Needs no model."""
        return self._assistant.suggester.remembered(text, offset)

    def read_ahead(self, target: Target, cancel: Cancel) -> None:
        """Evaluate the stub's prompt now, so that a search finds it in the KV cache."""
        self._assistant.read_ahead(target, cancel)

    def unload_model(self) -> None:
        self._assistant.unload_model()
