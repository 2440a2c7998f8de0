"""Exercism's Python exercises, from a checkout of exercism/python. All their tests are public."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsr.api import LsrError, Mode
from lsr.api.measuring import (
    names_to_write_beside,
    top_level_functions,
    with_docstring,
    with_function_from,
)


@dataclass(frozen=True)
class FolderTask:
    id: str
    name: str
    # The function's file, and the name and text of each file of the folder.
    file: str
    files: tuple[tuple[str, str], ...]
    mode: Mode = "generate"

    def lay_out(self, folder: Path) -> Path:
        for name, text in self.files:
            (folder / name).write_text(text, encoding="utf-8")
        return folder / self.file


class _Folder:
    def __init__(self, path: Path) -> None:
        self.slug = path.name
        self._path = path
        self._roles: dict[str, list[str]] = json.loads(self._read(".meta/config.json"))["files"]
        self.file = self._roles["solution"][0]
        self.stub = self._read(self.file)
        self.functions = top_level_functions(self.stub)
        self.is_concept = path.parent.name == "concept"

    def _read(self, name: str) -> str:
        return (self._path / name).read_text(encoding="utf-8")

    @property
    def tests(self) -> list[str]:
        return [self._read(name) for name in self._roles["test"]]

    @property
    def instructions(self) -> str:
        parts = sorted((self._path / ".docs").glob("instructions*.md"), reverse=True)
        return "\n".join(part.read_text(encoding="utf-8") for part in parts)

    @property
    def exemplar(self) -> str:
        return self._read(self._roles["exemplar"][0])

    def task(self, task_id: str, name: str, text: str) -> FolderTask:
        files = {each.name: self._read(each.name) for each in sorted(self._path.glob("*.py"))}
        files[self.file] = text
        return FolderTask(task_id, name, self.file, tuple(files.items()))


def one_function_exercises(
    checkout: Path, split: slice, on_skip: Callable[[str], None]
) -> Iterator[FolderTask]:
    """The instructions become the docstring, as a user would paste them."""
    for folder in _folders(checkout)[split]:
        if folder.is_concept:
            continue
        ((name, is_stub),) = folder.functions.items()
        others = names_to_write_beside(folder.stub, Path(folder.file).stem, folder.tests)
        if not is_stub:
            on_skip(f"{folder.slug} is left out: its function has a body already.")
        elif others:
            on_skip(f"{folder.slug} is left out: it also needs {', '.join(others[:3])}.")
        else:
            text = with_docstring(folder.stub, name, folder.instructions)
            yield folder.task(f"Exercism/{folder.slug}", name, text)


def documented_stubs(
    checkout: Path, split: slice, _on_skip: Callable[[str], None]
) -> Iterator[FolderTask]:
    """Each stub of a concept exercise, in a file whose other functions are written."""
    for folder in _folders(checkout)[split]:
        if not folder.is_concept:
            continue
        for name, is_stub in folder.functions.items():
            if is_stub:
                text = with_function_from(folder.stub, name, into=folder.exemplar)
                yield folder.task(f"Exercism/{folder.slug}::{name}", name, text)


def _folders(checkout: Path) -> list[_Folder]:
    """The concept exercises, and then the practice exercises that have one function."""
    configurations = sorted(checkout.glob("exercises/*/*/.meta/config.json"))
    if not configurations:
        raise LsrError(
            f"{checkout} has no exercises", "give --data a checkout of exercism/python for this set"
        )
    folders = [_folder_at(each.parent.parent) for each in configurations]
    return [each for each in folders if each.is_concept or _has_one_function(each)]


def _has_one_function(folder: _Folder) -> bool:
    return len(folder.functions) == 1 and "\nclass " not in f"\n{folder.stub}"


def _folder_at(path: Path) -> _Folder:
    try:
        return _Folder(path)
    except (OSError, ValueError, LookupError, SyntaxError) as error:
        raise LsrError(f"Cannot read the exercise {path} ({error})", "check it out again") from None
