"""A project's files, with unsaved buffers laid over them. Nothing here runs workspace code."""

import ast
import contextlib
import itertools
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from lsr.core.errors import LsrError
from lsr.source.function import Module
from lsr.source.text import decode, parse
from lsr.workspace.pytest_config import PytestConfig, find_config

T = TypeVar("T")
LARGEST_SOURCE = 2 << 20
MOST_FILES = 50_000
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


def id_from_root(test: str, root: Path, locate: Callable[[str], Path]) -> str:
    """A test's path or node id as pytest spells it. `locate` finds the file or folder named."""
    name, separator, rest = test.partition("::")
    return _relative(locate(name), root) + separator + rest


def is_there(path: Path, buffers: Mapping[Path, str]) -> bool:
    return path.is_file() or isinstance(buffers.get(path), NewFile)


def _relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def refuse_if_large(name: object, size: int) -> None:
    if size > LARGEST_SOURCE:
        raise LsrError(
            f"{name} is larger than {LARGEST_SOURCE >> 20} MiB, the most that LSR reads",
            "move the function to a smaller module",
        )


def read_source(path: Path) -> bytes:
    try:
        status = path.stat()
        if stat.S_ISFIFO(status.st_mode) or stat.S_ISCHR(status.st_mode):  # It may never end.
            raise LsrError(f"{path} is not a regular file", "name one that is")
        refuse_if_large(path, status.st_size)
        return path.read_bytes()
    except OSError as error:
        raise LsrError(f"Cannot read {path} ({error.strerror})", "check the path") from None


def is_source(path: Path) -> bool:
    return path.suffix in (".py", ".rst", ".txt", ".md")


def linked_tests(root: Path) -> list[Path]:
    """Links at the top of the project to folders of tests that lie outside it."""
    links: list[Path] = []
    with contextlib.suppress(OSError), os.scandir(root) as entries:
        links = [Path(each.path) for each in entries if each.is_symlink() and each.is_dir()]
    return [
        link
        for link in sorted(links)
        if not (link.resolve().is_relative_to(root) or Path.home().is_relative_to(link.resolve()))
        and not (root.is_relative_to(link.resolve()) or is_ignored_folder(link))
        and any(next(link.glob(each), None) for each in ("test_*.py", "*_test.py", "conftest.py"))
    ]


def walk(root: Path) -> Iterator[Path]:
    """Every file of the project, outside environments, build folders and hidden folders."""
    seen = 0
    home = Path.home()
    tops = [root, *linked_tests(root)]
    for name, folders, files in itertools.chain.from_iterable(map(os.walk, tops)):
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


class NewFile(str):
    """The buffer of a file that is yet to be made. That of a deleted file brings nothing back."""

    __slots__ = ()


def _module_of(text: str) -> Module:
    return Module(text, "")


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
            files = self._files = sorted({*filter(is_source, walk(self.root)), *self.new_files})
        return files

    @property
    def new_files(self) -> list[Path]:
        new = (path for path, text in self.buffers.items() if isinstance(text, NewFile))
        return [path for path in new if path.is_relative_to(self.root)]

    def text(self, path: Path) -> str:
        if path in self.buffers:
            refuse_if_large(path, len(self.buffers[path]))
            return self.buffers[path]
        return decode(read_source(path), str(path))

    def stamp(self, path: Path) -> object:
        return self.buffers[path] if path in self.buffers else stamp_of(path)

    def tree(self, path: Path) -> ast.Module | None:
        """The parsed file, or None if it is unreadable or broken."""
        return self.derived(path, parse)

    def module(self, path: Path) -> Module | None:
        """Likewise."""
        return self.derived(path, _module_of)

    def derived(self, path: Path, derive: Callable[[str], T]) -> T | None:
        """What `derive` makes of the file's text. Only the latest text's result is kept."""
        stamp = self.stamp(path)
        known = self._derived.get((path, derive))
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

    def package_of(self, path: Path) -> tuple[Path, str]:
        """The nearest folder above a module that is no package, and its top-level name there."""
        top = path
        while (top.parent / "__init__.py").exists() and top.parent != top:
            top = top.parent
        return top.parent, top.stem

    def import_name(self, path: Path) -> tuple[Path, str]:
        """The folder from which a module is imported, and its dotted name there."""
        base = self.package_of(path)[0]
        tree = self.tree(path) if path.is_relative_to(self.root) else None
        levels = (n.level for n in (tree.body if tree else ()) if isinstance(n, ast.ImportFrom))
        # A relative import that climbs past the last __init__.py shows a namespace package.
        if max(levels, default=0) >= len(path.relative_to(base).parts):
            base = self.root / "src" if path.is_relative_to(self.root / "src") else self.root
        parts = path.relative_to(base).with_suffix("").parts
        return base, ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
