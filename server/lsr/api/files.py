"""What a front end may ask about files. Nothing here runs workspace code."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from lsr.core.paths import expanded
from lsr.core.verdict import Program
from lsr.session import definitions
from lsr.session.definitions import Definition, FunctionText
from lsr.session.target import Target, function_of, parts_of
from lsr.source import diff
from lsr.source.function import Module
from lsr.source.text import Edit
from lsr.workspace import roots
from lsr.workspace.files import id_from_root
from lsr.workspace.watcher import Watcher

__all__ = [
    "Definition",
    "DiskWatch",
    "Edit",
    "FunctionText",
    "SourceFile",
    "edits_between",
    "node_id_of",
    "project_around",
    "read_body",
    "root_of",
    "saved_function",
]


class SourceFile:
    """One text of a Python file, parsed. Lines count from 1."""

    def __init__(self, module: Module) -> None:
        self._module = module

    @classmethod
    def parse(cls, text: str, name: str) -> "SourceFile | None":
        """None if the text is too large or does not parse."""
        module = definitions.parsed(text, name)
        return cls(module) if module else None

    def stubs(self) -> list[Definition]:
        return [definitions.definition_of(stub) for stub in definitions.stubs_in(self._module)]

    def has_several_stubs(self) -> bool:
        return definitions.has_several_stubs(self._module)

    def definition_at(self, line: int) -> Definition | None:
        """The innermost function there."""
        return definitions.definition_at(self._module, line)

    def locator_at(self, line: int) -> str | int:
        """What a `Target` should have for this line: a name if that is clear, else the line."""
        return definitions.locator_at(self._module, line)

    def functions_named(self, name: str) -> list[FunctionText]:
        """A getter and its setter, say, share a name."""
        return [definitions.text_of(each) for each in self._module.by_name.get(name, [])]

    def edits_to_show(self, function: FunctionText, program: Program) -> list[Edit]:
        """For as much of the body as compiles, and then for its imports."""
        return definitions.edits_to_show(self._module, function, program)


class DiskWatch:
    """A hint that files below a folder have changed, so that `Search.progress` should look."""

    def __init__(self, root: Path) -> None:
        self._watcher = Watcher(root)

    def may_have_changed(self) -> bool:
        """Since the last call."""
        return self._watcher.may_have_changed()

    def close(self) -> None:
        self._watcher.close()


def saved_function(target: Target) -> FunctionText:
    """The function as it is on disk."""
    return definitions.text_of(function_of(target, {}))


def read_body(stream: BinaryIO) -> bytes:
    """All of it. One that is too large for a source file is refused."""
    return definitions.read_body(stream)


def edits_between(before: str, after: str) -> list[Edit]:
    """Of whole lines."""
    return diff.edits_between(before, after)


def project_around(path: Path, opened: Path | None) -> Path:
    """The folder with a file's settings. `opened` is the editor's folder."""
    return roots.find_project(path, opened)


def root_of(project: Path) -> Path:
    """The folder from which the project's tests are run."""
    return roots.find_root(project)


def node_id_of(test: str, root: Path, locate: Callable[[str], Path]) -> str:
    """A test as a `Target` lists it. `locate` finds the file or folder that it names."""
    return id_from_root(test, root, locate)


def path_of_target(name: str) -> Path:
    """Without looking at what is there."""
    file, _ = parts_of(name)
    return expanded(file)
