"""Everything that a verdict depends on, besides the body."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lsr.core.settings import Settings
from lsr.workspace.version import Version, version_of


@dataclass(frozen=True)
class Basis:
    root: Path
    path: Path
    tests: tuple[str, ...]
    exclude: tuple[str, ...]
    settings: Settings
    version: Version

    @classmethod
    def now(
        cls,
        root: Path,
        path: Path,
        tests: tuple[str, ...],
        exclude: tuple[str, ...],
        settings: Settings,
        buffers: Mapping[Path, str],
    ) -> "Basis":
        """Take it before reading any file: a change in between then shows in the next one."""
        given = (root / test.partition("::")[0] for test in tests)
        named = [path, *filter(Path.is_file, given)]
        writable = [(root / Path(each).expanduser()).resolve() for each in settings.allow_write]
        version = version_of(root, buffers, named, writable)
        return cls(root, path, tests, exclude, settings.for_tests(), version)
