"""What a client sends with a command, and reading it with care."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lsr.api import LsrError, Target
from lsr.api.files import node_id_of
from lsr.lsp.documents import Document, path_of
from lsr.lsp.editor import Editor
from lsr.lsp.progress import ProgressId

# What reading JSON of the wrong shape raises.
_MALFORMED = (KeyError, TypeError, ValueError, OverflowError)


@dataclass(frozen=True)
class CommandRequest:
    editor: Editor
    argument: dict[str, Any]
    progress_id: ProgressId

    async def function_target(self) -> tuple[Document, Target]:
        try:
            document = self.editor.document(str(self.argument["uri"]))
            line = int(self.argument["position"]["line"])
            tests = self._names("tests")
            exclude = self._names("exclude")
        except _MALFORMED:
            raise LsrError(
                'This command takes one argument: {"uri", "position"}, with "tests" as a list.'
            ) from None
        target = await self.editor.function_target(document, line)
        if name := self.argument.get("name"):  # The lines may have moved since the client looked.
            is_clear = document.source and len(document.source.functions_named(str(name))) == 1
            target = replace(target, locator=str(name)) if is_clear else target
        return document, replace(
            target, tests=_node_ids(tests, target.root), exclude=_node_ids(exclude, target.root)
        )

    async def plan_target(self, *, at_position: bool) -> Target:
        """Without a position, the whole file or folder."""
        try:
            uri = str(self.argument["uri"])
            position = self.argument.get("position") if at_position else None
            line = int(position["line"]) if position else None
        except _MALFORMED:
            raise LsrError('This command takes one argument: {"uri", "position"}.') from None
        return await self.editor.plan_target(uri, line)

    def text(self, key: str, default: str | None = None) -> str:
        value = self.argument.get(key, default)
        if not isinstance(value, str):
            raise LsrError(f'This command needs "{key}", as a string.')
        return value

    def results(self) -> list[str]:
        ids = self.argument.get("results")
        if not (isinstance(ids, list) and all(isinstance(each, str) for each in ids)):
            raise LsrError('This command takes one argument: {"results"}, a list of ids.')
        return ids

    def _names(self, key: str) -> list[str]:
        names = self.argument.get(key) or []
        if not isinstance(names, list):
            raise TypeError
        if not all(isinstance(name, str) and "\0" not in name for name in names):
            raise ValueError
        return names


def _node_ids(tests: list[str], root: Path) -> tuple[str, ...]:
    """A test may be given as a URI, an absolute path or a node id."""

    def locate(name: str) -> Path:
        return path_of(name) or (root / name).resolve()

    return tuple(node_id_of(test, root, locate) for test in tests)
