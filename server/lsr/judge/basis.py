"""Everything that a verdict depends on, besides the body."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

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
        given = (root / test.partition("::")[0] for test in tests)
        # In a monorepo, pytest also reads these above the workspace.
        top = outermost(root)
        above = (f for f in root.parents if f.is_relative_to(top))
        shared = (folder / name for folder in above for name in (*CONFIG_FILES, "conftest.py"))
        named = [path, *filter(Path.is_file, (*given, *shared))]
        writable = [(root / expanded(each)).resolve() for each in settings.allow_write]
        version = version_of(root, buffers, named, writable)
        return cls(root, path, tests, exclude, settings.for_tests(), version)

    def changes_beside_target(self, other: "Basis") -> set[Path] | None:
        """The other files that differ, or None if the two are not about the same tests."""
        asked = [(each.root, each.path, each.tests, each.settings) for each in (self, other)]
        return (
            self.version.changes_from(other.version) - {self.path} if asked[0] == asked[1] else None
        )
