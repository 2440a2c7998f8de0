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

CONFIG_FILES = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)


@dataclass(frozen=True)
class PytestConfig:
    root: Path
    file: Path | None = None
    values: dict[str, Any] = field(default_factory=dict)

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
            # The third pattern is unittest's.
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
        base = self.file.parent if self.file else self.root
        if not path.is_relative_to(base):
            return True
        lineage = [
            each.as_posix() for each in (path.relative_to(base), *path.relative_to(base).parents)
        ]

        def is_within(patterns: list[str]) -> bool:
            return any(fnmatch.filter(lineage, Path(pattern).as_posix()) for pattern in patterns)

        folders = path.relative_to(base).parts[:-1]
        skipped = any(fnmatch.filter(folders, each) for each in self._words("norecursedirs"))
        ignored = is_within(self._option("--ignore") + self._option("--ignore-glob"))
        return is_within(self.testpaths) and not skipped and not ignored

    @functools.cached_property
    def testpaths(self) -> list[str]:
        """With the real places of linked ones. If none exists, pytest looks everywhere."""
        base = self.file.parent if self.file else self.root
        names = self._words("testpaths")
        found = [each for name in names for each in glob.glob(name, root_dir=base, recursive=True)]
        real = [os.path.relpath((base / each).resolve(), base) for each in found]
        return [glob.escape(each) for each in (*found, *real)] or ["."]

    def looks_in(self, folder: Path) -> bool:
        """Whether a plain `pytest` would collect from this folder, or from some part of it."""
        inside = (self.file.parent if self.file else self.root).joinpath
        return self._collects(folder / "test_any.py") or any(
            inside(each).is_relative_to(folder) for each in self.testpaths
        )

    @property
    def doctest_options(self) -> list[str]:
        return self._words("doctest_optionflags", "ELLIPSIS")

    @property
    def sets_up_django(self) -> bool:
        named = {name.upper() for name in self.values}
        return "DJANGO_SETTINGS_MODULE" in named or bool(self._option("--ds"))


def find_config(root: Path, start: Path) -> PytestConfig:
    for folder in (start, *start.parents) if start.is_relative_to(root) else (root,):
        for name in CONFIG_FILES:
            values = _section(folder / name)
            if values is not None:
                return PytestConfig(root, folder / name, values)
        if folder == root:
            break
    return PytestConfig(root)


def _section(path: Path) -> dict[str, Any] | None:
    if not path.is_file():
        return None
    always: dict[str, Any] | None = {} if "pytest" in path.name else None
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.name == "pyproject.toml":
            table = tomllib.loads(text).get("tool", {}).get("pytest")
            return None if table is None else dict(table.get("ini_options", table))
        if path.suffix == ".toml":
            return dict(tomllib.loads(text).get("pytest", {}))
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        name = "tool:pytest" if path.name == "setup.cfg" else "pytest"
        return dict(parser[name]) if name in parser else always
    except (OSError, ValueError, AttributeError, configparser.Error):
        return {}  # pytest will read it too, and say what is wrong with it.
