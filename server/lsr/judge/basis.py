"""Everything that a verdict depends on, besides the body."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from lsr.core.ids import TestId
from lsr.core.paths import expanded
from lsr.core.settings import Settings
from lsr.workspace.pytest_config import CONFIG_FILES
from lsr.workspace.roots import outermost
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
        others = [root / TestId(test).file for test in tests]
        others += _configuration_above(root)
        named = [path, *filter(Path.is_file, others)]
        writable = [(root / expanded(each)).resolve() for each in settings.allow_write]
        version = version_of(root, buffers, named, writable)
        return cls(root, path, tests, exclude, settings.for_tests(), version)

    def changes_beside_target(self, other: "Basis") -> set[Path] | None:
        """The other files that differ, or None if the two are not about the same tests."""
        is_same_file = self.root == other.root and self.path == other.path
        if not is_same_file or self.tests != other.tests or self.settings != other.settings:
            return None
        return self.version.changes_from(other.version) - {self.path}


def _configuration_above(root: Path) -> Iterator[Path]:
    """In a monorepo, pytest also reads these files, where they exist."""
    top = outermost(root)
    for folder in root.parents:
        if folder.is_relative_to(top):
            for name in (*CONFIG_FILES, "conftest.py"):
                yield folder / name
