"""Tests of the repository that import a module, and that its own project's command does not run."""

import functools
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lsr.workspace.command import Command, command_for
from lsr.workspace.files import Workspace
from lsr.workspace.index import Index
from lsr.workspace.roots import find_project, find_root, outermost


@dataclass(frozen=True)
class Sibling:
    """Some test files, and the workspace from which they are run."""

    index: Index
    files: tuple[Path, ...]

    def command(self, *, has_pytest: bool) -> Command:
        names = [self.index.workspace.relative(path) for path in self.files]
        return command_for(self.index, self.files[0], names, has_pytest=has_pytest)


class _Place(NamedTuple):
    """The tests in one folder are run together, from one root."""

    root: Path
    folder: Path


def siblings_of(index: Index, command: Command, target: Path) -> list[Sibling]:
    root = index.workspace.root
    buffers = index.workspace.buffers
    top = outermost(root)
    if not (top / ".git").exists():
        top = root
    if not command.is_whole_project or (top == root and not command.arguments):
        return []
    repository = Index(Workspace(top, buffers), by_nearest=True)
    users = sorted({*repository.importing(target), *_naming_its_path(index, target)})
    left_out = [path for path in users if not (path.is_relative_to(root) and command.covers(path))]
    siblings = []
    indexes = {root: index}
    for place, files in _by_place(left_out, root, top).items():
        if place.root not in indexes:
            indexes[place.root] = Index(Workspace(place.root, buffers))
        theirs = indexes[place.root]
        if tests := tuple(filter(theirs.is_test_file, files)):
            siblings.append(Sibling(theirs, tests))
    return siblings


def _by_place(files: list[Path], root: Path, top: Path) -> dict[_Place, list[Path]]:
    @functools.cache
    def root_of(folder: Path) -> Path:
        if folder.is_relative_to(root):
            return root
        return find_root(find_project(folder / "any.py", top))

    places = defaultdict(list)
    for path in files:
        their_root = root_of(path.parent)
        # Where there is no project of their own, each folder is run by itself.
        folder = path.parent if root.is_relative_to(their_root) else their_root
        places[_Place(their_root, folder)].append(path)
    return places


def _naming_its_path(index: Index, target: Path) -> list[Path]:
    """Test files that may run it as a script."""
    naming = index.test_files_mentioning(target.stem)
    return [path for path in naming if index.mentions(path, target.parent.name)]
