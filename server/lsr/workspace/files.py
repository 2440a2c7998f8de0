"""A project's files, with unsaved buffers laid over them. Nothing here runs workspace code."""

import ast
import itertools
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lsr.core.errors import LsrError
from lsr.core.ids import TestId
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
    given = TestId(test)
    return given.in_file(_relative(locate(given.file), root))


def is_there(path: Path, buffers: Mapping[Path, str]) -> bool:
    return path.is_file() or isinstance(buffers.get(path), NewFile)


def _relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def module_parts(relative: Path) -> tuple[str, ...]:
    """The parts of a module's dotted name, from its path below the folder it is imported from."""
    parts = relative.with_suffix("").parts
    return parts[:-1] if parts[-1] == "__init__" else parts


def shared_depth(first: Path, second: Path) -> int:
    """How many leading parts two paths have in common."""
    return len(Path(os.path.commonpath([first, second])).parts)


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
    try:
        with os.scandir(root) as entries:
            links = [Path(each.path) for each in entries if each.is_symlink() and each.is_dir()]
    except OSError:
        return []
    return [link for link in sorted(links) if _leads_to_tests_outside(link, root)]


def _leads_to_tests_outside(link: Path, root: Path) -> bool:
    real = link.resolve()
    is_too_wide = root.is_relative_to(real) or Path.home().is_relative_to(real)
    if real.is_relative_to(root) or is_too_wide or is_ignored_folder(link):
        return False
    return any(any(link.glob(pattern)) for pattern in ("test_*.py", "*_test.py", "conftest.py"))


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
        seen += len(folders) + len([each for each in files if each.endswith(".py")])
        if seen > MOST_FILES:
            raise LsrError(
                f"{root} holds more than {MOST_FILES:,} folders and Python files",
                "put a pyproject.toml and the tests in the project's own folder",
            )
        yield from (folder / each for each in files)


class Stamp(NamedTuple):
    """Changes whenever a file may have."""

    modified: int
    changed: int  # This also shows a change after which the other time was restored.
    size: int
    device: int
    inode: int


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return Stamp(
        status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_dev, status.st_ino
    )


class NewFile(str):
    """The buffer of a file that is yet to be made. That of a deleted file brings nothing back."""

    __slots__ = ()


def _module_of(text: str) -> Module:
    return Module(text, "")


class _Derived(NamedTuple):
    """What a function has made of a file, and the file's stamp at that time."""

    stamp: object
    value: Any


class Workspace:
    def __init__(self, root: Path, buffers: Mapping[Path, str] | None = None) -> None:
        self.root = root
        self.buffers = dict(buffers or {})
        self._derived: dict[tuple[Path, object], _Derived] = {}
        self._files: list[Path] | None = None

    def rescan(self) -> None:
        self._files = None

    @property
    def files(self) -> list[Path]:
        """The Python files, and the text files that may hold doctests."""
        files = self._files  # Another thread may call `rescan` meanwhile.
        if files is None:
            files = sorted({*filter(is_source, walk(self.root)), *self.new_files})
            self._files = files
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
        """The file's functions, or None if it is unreadable or broken."""
        return self.derived(path, _module_of)

    def derived(self, path: Path, derive: Callable[[str], T]) -> T | None:
        """What `derive` makes of the file's text. Only the latest text's result is kept."""
        stamp = self.stamp(path)
        known = self._derived.get((path, derive))
        if known is None or known.stamp != stamp:
            try:
                known = _Derived(stamp, derive(self.text(path)))
            except (LsrError, SyntaxError):
                known = _Derived(stamp, None)
            self._derived[path, derive] = known
        value: T | None = known.value
        return value

    def config(self, near: list[Path] | None = None) -> PytestConfig:
        """The configuration that pytest would use for these paths."""
        start = Path(os.path.commonpath(near)) if near else self.root
        return find_config(self.root, start)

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
        base, _ = self.package_of(path)
        # A relative import that climbs past the last __init__.py shows a namespace package.
        if self._most_leading_dots(path) >= len(path.relative_to(base).parts):
            base = self.root / "src" if path.is_relative_to(self.root / "src") else self.root
        return base, ".".join(module_parts(path.relative_to(base)))

    def _most_leading_dots(self, path: Path) -> int:
        tree = self.tree(path) if path.is_relative_to(self.root) else None
        if tree is None:
            return 0
        levels = [node.level for node in tree.body if isinstance(node, ast.ImportFrom)]
        return max(levels, default=0)
