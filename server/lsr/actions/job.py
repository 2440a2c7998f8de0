"""What the user asked for: which function, against which tests, with which settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lsr.core.settings import Settings
from lsr.source.function import Function, Module
from lsr.testing.workspace import Workspace


@dataclass(frozen=True)
class Job:
    path: Path
    # A dotted name, or a line that counts from 1.
    locator: str | int
    root: Path
    settings: Settings = field(default_factory=Settings)
    # Paths or node ids, relative to the root.
    tests: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    buffers: Mapping[Path, str] = field(default_factory=dict)

    def function(self) -> Function:
        workspace = Workspace(self.root, self.buffers)
        module = Module(workspace.text(self.path), workspace.relative(self.path))
        return (
            module.named(self.locator)
            if isinstance(self.locator, str)
            else module.at_line(self.locator)
        )
