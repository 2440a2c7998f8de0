"""A project's files, with unsaved buffers laid over them. Nothing here runs workspace code."""

import ast
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from lsr.core.errors import LsrError
from lsr.source.text import decode, parse
from lsr.workspace.pytest_config import PytestConfig, find_config

T = TypeVar("T")
LARGEST_SOURCE = 2 << 20
MOST_FILES = 50_000
_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", ".git")
_IGNORED = {"__pycache__", "node_modules", "site-packages", "venv", "_darcs", "CVS", "htmlcov"}
_BUILD_FOLDERS = {"build", "dist", "_build"}


def is_ignored_folder(folder: Path) -> bool:
    name = folder.name
    return (
        name in _IGNORED
        or name.startswith(".")
        or name.endswith((".egg", ".egg-info"))
        or (name in _BUILD_FOLDERS and not os.path.exists(folder / "__init__.py"))
        or os.path.exists(folder / "pyvenv.cfg")
        or os.path.isdir(folder / "conda-meta")
    )


def find_root(file: Path, opened: Path | None = None) -> Path:
    """The project around a file. `opened` is the editor's folder or the terminal's directory."""
    too_wide = {Path.home().resolve(), Path(tempfile.gettempdir()).resolve(), Path(file.anchor)}
    folders = [folder for folder in file.parents if folder not in too_wide]
    marked = next((f for f in folders if any((f / m).exists() for m in _PROJECT_MARKERS)), None)
    if marked and _has_tests(marked):
        return marked
    outside = [folder for folder in folders if not (folder / "__init__.py").exists()]
    if marked:
        # A package of a monorepo may be tested from the repository's top.
        above = folders[folders.index(marked) :]
        repository = next((folder for folder in above if (folder / ".git").exists()), marked)
        tested = (f for f in above if f.is_relative_to(repository) and _has_tests(f))
        return next(tested, marked)
    if opened in outside and _has_tests(opened):
        return opened
    fallback = opened if opened in outside else next(iter(outside), file.parent)
    return next(filter(_has_tests, outside[:3]), fallback)


def _has_tests(folder: Path) -> bool:
    patterns = ("test", "tests", "testing", "test_*.py", "*_test.py", "conftest.py", "pytest.ini")
    return any(next(folder.glob(pattern), None) for pattern in patterns)


def id_from_root(test: str, root: Path, locate: Callable[[str], Path]) -> str:
    """A test's path or node id as pytest spells it. `locate` finds the file or folder named."""
    name, separator, rest = test.partition("::")
    return _relative(locate(name), root) + separator + rest


def _relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def read_source(path: Path) -> bytes:
    try:
        if path.is_file() and path.stat().st_size > LARGEST_SOURCE:
            raise LsrError(
                f"{path} is larger than {LARGEST_SOURCE >> 20} MiB, the most that LSR reads",
                "move the function to a smaller module",
            )
        return path.read_bytes()
    except OSError as error:
        raise LsrError(f"Cannot read {path} ({error.strerror})", "check the path") from None


def is_source(path: Path) -> bool:
    return path.suffix in (".py", ".rst", ".txt", ".md")


def walk(root: Path) -> Iterator[Path]:
    """Every file of the project, outside environments, build folders and hidden folders."""
    seen, home = 0, Path.home()
    for name, folders, files in os.walk(root):
        folder = Path(name)
        folders[:] = [each for each in folders if not is_ignored_folder(folder / each)]
        if folder == home:  # A script in the home folder does not make it a project.
            folders[:] = [each for each in folders if each in ("test", "tests")]
        seen += len(folders) + sum(each.endswith(".py") for each in files)
        if seen > MOST_FILES:
            raise LsrError(
                f"{root} holds more than {MOST_FILES:,} folders and Python files",
                "put a pyproject.toml and the tests in the project's own folder",
            )
        yield from (folder / each for each in files)


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the file may have. The change time also sees a restored mtime."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_dev, status.st_ino


class Workspace:
    def __init__(self, root: Path, buffers: Mapping[Path, str] | None = None) -> None:
        self.root = root
        self.buffers = dict(buffers or {})
        self._derived: dict[tuple[Path, object], tuple[object, Any]] = {}
        self._files: list[Path] | None = None

    def rescan(self) -> None:
        self._files = None

    @property
    def files(self) -> list[Path]:
        """The Python files, and the text files that may hold doctests."""
        files = self._files
        if files is None:
            files = self._files = sorted(filter(is_source, walk(self.root)))
        return files

    def text(self, path: Path) -> str:
        if path in self.buffers:
            return self.buffers[path]
        return decode(read_source(path), str(path))

    def stamp(self, path: Path) -> object:
        return self.buffers[path] if path in self.buffers else stamp_of(path)

    def tree(self, path: Path) -> ast.Module | None:
        """The parsed file, or None if it is unreadable or broken."""
        return self.derived(path, parse)

    def derived(self, path: Path, derive: Callable[[str], T]) -> T | None:
        """What `derive` makes of the file's text. Only the latest text's result is kept."""
        stamp, known = self.stamp(path), self._derived.get((path, derive))
        if known is None or known[0] != stamp:
            try:
                known = stamp, derive(self.text(path))
            except (LsrError, SyntaxError):
                known = stamp, None
            self._derived[path, derive] = known
        value: T | None = known[1]
        return value

    def config(self, near: list[Path] | None = None) -> PytestConfig:
        return find_config(self.root, Path(os.path.commonpath(near)) if near else self.root)

    def relative(self, path: Path) -> str:
        return _relative(path, self.root)

    def import_name(self, path: Path) -> tuple[Path, str]:
        """The folder from which a module is imported, and its dotted name there."""
        base = path.parent
        while (base / "__init__.py").exists() and base != base.parent:
            base = base.parent
        if base == path.parent and path.is_relative_to(self.root):
            # No __init__.py: a namespace package if it imports its siblings relatively.
            tree = self.tree(path)
            if tree and any(isinstance(node, ast.ImportFrom) and node.level for node in tree.body):
                base = self.root / "src" if path.is_relative_to(self.root / "src") else self.root
        parts = path.relative_to(base).with_suffix("").parts
        return base, ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
