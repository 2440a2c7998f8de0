"""The few facts that LSR needs from a project's pytest configuration, read without running it."""

import configparser
import fnmatch
import functools
import glob
import itertools
import os
import shlex
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lsr.core.text_files import read_text

CONFIG_FILES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)


@dataclass(frozen=True)
class PytestConfig:
    root: Path
    file: Path | None = None
    values: dict[str, Any] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        """The folder from which the configuration's paths count."""
        return self.file.parent if self.file else self.root

    def _words(self, name: str, default: str = "") -> list[str]:
        value = self.values.get(name, default)
        try:
            return shlex.split(value) if isinstance(value, str) else [str(each) for each in value]
        except (ValueError, TypeError):
            return []

    def _option(self, name: str) -> list[str]:
        words = " ".join(self._words("addopts")).replace(f"{name}=", f"{name} ").split()
        return [value for flag, value in itertools.pairwise(words) if flag == name]

    def is_unittest_only(self, path: Path) -> bool:
        """Whether a test file's name fits unittest's pattern, and none of pytest's."""
        is_usual = path.match("test_*.py") or path.match("*_test.py")
        return path.suffix == ".py" and "python_files" not in self.values and not is_usual

    def is_test_file(self, path: Path) -> bool:
        if path.suffix == ".py":
            # The first pattern is unittest's, and takes in pytest's test_*.py.
            patterns = self._words("python_files", "test*.py *_test.py")
        else:
            patterns = self._option("--doctest-glob") or ["test*.txt"]
        return any(path.match(pattern) for pattern in patterns if pattern) and self._collects(path)

    def runs_doctests_in(self, path: Path) -> bool:
        is_script = path.name in ("setup.py", "__main__.py", "conftest.py")
        return (
            "--doctest-modules" in self._words("addopts") and not is_script and self._collects(path)
        )

    def _collects(self, path: Path) -> bool:
        if not path.is_relative_to(self.folder):
            return True
        relative = path.relative_to(self.folder)
        folders = relative.parts[:-1]
        if any(fnmatch.filter(folders, pattern) for pattern in self._words("norecursedirs")):
            return False
        if _is_within(relative, self._option("--ignore") + self._option("--ignore-glob")):
            return False
        return _is_within(relative, self.testpaths)

    @functools.cached_property
    def testpaths(self) -> list[str]:
        """With the real places of linked ones. If none exists, pytest looks everywhere."""
        found = []
        for pattern in self._words("testpaths"):
            found += glob.glob(pattern, root_dir=self.folder, recursive=True)
        real = [os.path.relpath((self.folder / each).resolve(), self.folder) for each in found]
        return [glob.escape(each) for each in (*found, *real)] or ["."]

    def looks_in(self, folder: Path) -> bool:
        """Whether a plain `pytest` would collect from this folder, or from some part of it."""
        if self._collects(folder / "test_any.py"):
            return True
        return any((self.folder / each).is_relative_to(folder) for each in self.testpaths)

    @property
    def doctest_options(self) -> list[str]:
        return self._words("doctest_optionflags", "ELLIPSIS")

    @property
    def sets_up_django(self) -> bool:
        named = {name.upper() for name in self.values}
        return "DJANGO_SETTINGS_MODULE" in named or bool(self._option("--ds"))


def _is_within(relative: Path, patterns: list[str]) -> bool:
    """Whether the path, or a folder above it, fits one of the patterns."""
    lineage = [each.as_posix() for each in (relative, *relative.parents)]
    return any(fnmatch.filter(lineage, Path(pattern).as_posix()) for pattern in patterns)


def find_config(root: Path, start: Path) -> PytestConfig:
    """The nearest one from `start` up to the root."""
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(root)]
    for folder in folders or [root]:
        for name in CONFIG_FILES:
            values = _section(folder / name)
            if values is not None:
                return PytestConfig(root, folder / name, values)
    return PytestConfig(root)


def _section(path: Path) -> dict[str, Any] | None:
    """pytest's settings in the file, or None if pytest would pass it over."""
    if not path.is_file():
        return None
    parse = _toml_section if path.suffix == ".toml" else _ini_section
    try:
        return parse(path.name, read_text(path))
    except (OSError, ValueError, AttributeError, configparser.Error):
        return {}  # pytest will read it too, and say what is wrong with it.


def _toml_section(name: str, text: str) -> dict[str, Any] | None:
    tables = tomllib.loads(text)
    if name != "pyproject.toml":
        return dict(tables.get("pytest", {}))
    table = tables.get("tool", {}).get("pytest")
    return None if table is None else dict(table.get("ini_options", table))


def _ini_section(name: str, text: str) -> dict[str, Any] | None:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    section = "tool:pytest" if name == "setup.cfg" else "pytest"
    if section in parser:
        return dict(parser[section])
    return {} if "pytest" in name else None  # A file of pytest's own counts even if it is empty.
