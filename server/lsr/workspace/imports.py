"""Which files may import which. `sys.path` is not known yet, so every candidate counts."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lsr.workspace.files import Workspace, module_parts

_IMPORT = re.compile(
    r"\bfrom[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\r\n])*)"
    r"|\bimport[ \t]+([\w., \t]+)"
    # A string may name a module too: import_module, pytest_plugins, mock.patch, URL routes.
    r"|[\"']([A-Za-z_][\w.]*)[:\"']"
)


class Import(NamedTuple):
    name: str
    level: int  # The number of leading dots.
    is_a_mere_word: bool = False  # A string without a dot, such as "text".


def _imports_in(text: str) -> frozenset[Import]:
    """Found by a pattern, which is faster than parsing, and works on a broken file too."""
    found = set()
    for dots, base, members, plain, quoted in _IMPORT.findall(text):
        if members:
            submodules = [f"{base}.{name}".lstrip(".") for name in re.findall(r"\w+", members)]
            names = [base, *submodules]
        else:
            names = re.findall(r"[\w.]+", plain or quoted)
        is_a_mere_word = quoted.isidentifier()
        for name in names:
            found |= {Import(each, len(dots), is_a_mere_word) for each in _with_its_packages(name)}
    return frozenset(found)


def _with_its_packages(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _a_word_may_name(file: Path, importer: Path) -> bool:
    """From another project, a module inside a package has a dotted name."""
    home = file.parent.parent if file.name == "__init__.py" else file.parent
    packages = list(itertools.takewhile(_is_a_package, [home, *home.parents]))
    return not packages or importer.is_relative_to(packages[-1].parent)


def _is_a_package(folder: Path) -> bool:
    return (folder / "__init__.py").exists()


class Imports:
    def __init__(self, workspace: Workspace, sources: list[Path], *, by_nearest: bool) -> None:
        self._workspace = workspace
        self._by_nearest = by_nearest
        # Each file is under every name that some sys.path could give it.
        self._modules: dict[str, list[Path]] = defaultdict(list)
        root = workspace.root
        for path in sources:
            parts = [root.name, *module_parts(path.relative_to(root))]
            for start in range(len(parts)):
                self._modules[".".join(parts[start:])].append(path)

    def resolve(self, name: str, level: int, importer: Path) -> list[Path]:
        if level:
            return self._resolve_relative(name, level, importer)
        found = self._modules.get(name, [])
        if not self._by_nearest or len(found) < 2:
            return found
        nearness = {path: len(os.path.commonpath([path, importer])) for path in found}
        nearest = max(nearness.values())
        return [path for path in found if nearness[path] == nearest]

    def _resolve_relative(self, name: str, level: int, importer: Path) -> list[Path]:
        package = importer.parents[min(level, len(importer.parents)) - 1]
        module = package.joinpath(*name.split("."))
        wanted = (module / "__init__.py", module.parent / f"{module.name}.py")
        return [path for path in self._modules.get(module.name, []) if path in wanted]

    def imported_by(self, path: Path) -> set[Path]:
        imports = self._workspace.derived(path, _imports_in) or frozenset()
        return self._files_of(imports, path)

    def imported_in(self, text: str, path: Path) -> set[Path]:
        """By a text that is meant for this file."""
        return self._files_of(_imports_in(text), path)

    def _files_of(self, imports: Iterable[Import], path: Path) -> set[Path]:
        return {
            file
            for each in imports
            for file in self.resolve(each.name, each.level, path)
            if not (self._by_nearest and each.is_a_mere_word) or _a_word_may_name(file, path)
        }

    def importers_among(self, files: Iterable[Path]) -> dict[Path, set[Path]]:
        """For each file, those of these that load it: by an import, a link, or as a conftest."""
        importers = defaultdict(set)
        for path in files:
            for imported in self.imported_by(path):
                importers[imported].add(path)
            if path.is_symlink():
                importers[path.resolve()].add(path)
            for folder in path.parents:
                importers[folder / "conftest.py"].add(path)
        return importers
