"""Tests of the repository that import a module, and that its own project's command does not run."""

import functools
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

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


def siblings_of(index: Index, command: Command, target: Path) -> list[Sibling]:
    root = index.workspace.root
    buffers = index.workspace.buffers
    top = outermost(root)
    if not (top / ".git").exists():
        top = root
    if not command.is_whole_project or (top == root and not command.arguments):
        return []
    repository = Index(Workspace(top, buffers), by_nearest=True)
    places = defaultdict[tuple[Path, Path], list[Path]](list)
    root_of = functools.cache(lambda folder: find_root(find_project(folder / "_", top)))
    for path in sorted({*repository.importing(target), *_naming_its_path(index, target)}):
        if path.is_relative_to(root):
            if not command.covers(path):
                places[root, path.parent].append(path)
        else:
            other = root_of(path.parent)
            # Where there is no package of its own, each folder is run by itself.
            places[other, path.parent if root.is_relative_to(other) else other].append(path)
    found = []
    indexes = {root: index}
    for (other, _), files in places.items():
        theirs = indexes[other] = indexes.get(other) or Index(Workspace(other, buffers))
        if tests := tuple(filter(theirs.is_test_file, files)):
            found.append(Sibling(theirs, tests))
    return found


def _naming_its_path(index: Index, target: Path) -> list[Path]:
    """Test files that may run it as a script."""
    naming = index.files_mentioning(target.stem)
    return [path for path in naming if index.mentions(path, target.parent.name)]
