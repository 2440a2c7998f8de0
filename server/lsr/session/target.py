"""What the user asked for: which function, against which tests, with which settings."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lsr.core.errors import LsrError
from lsr.core.ids import TestId
from lsr.core.layers import load_settings
from lsr.core.paths import expanded
from lsr.core.protocols import Notify
from lsr.core.settings import Settings
from lsr.judge.basis import Basis
from lsr.source.function import Function, Module, decorator_names
from lsr.workspace.files import Workspace, id_from_root, is_there
from lsr.workspace.roots import find_project, find_root
from lsr.workspace.saving import from_here

_FORMS = "write PATH::NAME or PATH:LINE"


@dataclass(frozen=True)
class Target:
    """A function and its tests. `Target.find` makes one; the paths here are absolute and real."""

    path: Path
    # A dotted name, a line that counts from 1, or "" for a whole file or folder.
    locator: str | int
    root: Path
    settings: Settings = field(default_factory=Settings)
    # Paths or node ids, relative to the root.
    tests: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @classmethod
    def find(
        cls,
        name: str,
        *,
        tests: Sequence[str] = (),
        exclude: Sequence[str] = (),
        warn: Notify = lambda _: None,
        editor: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> "Target":
        """From `PATH::NAME`, `PATH:LINE` or a path. Other keywords override the settings files.

        `warn` hears of bad values in those files. `editor` has an editor's settings, if any.
        """
        if isinstance(tests, str) or isinstance(exclude, str):
            raise LsrError("`tests` and `exclude` are lists", "put the one name in brackets")
        path, locator = _located(name)
        project = find_project(path / "_" if path.is_dir() else path, Path.cwd().resolve())
        root = find_root(project)
        for test in tests:
            # Tests beside the project, not in it, widen the workspace to hold both.
            given = Path(TestId(test).file).resolve()
            if given.exists() and not given.is_relative_to(root):
                root = Path(os.path.commonpath([root, given]))
                project = root
        return cls(
            path,
            locator,
            root,
            load_settings(project, warn, editor, settings),
            tuple(_from_root(test, root) for test in tests),
            tuple(_from_root(test, root) for test in exclude),
        )


def parts_of(name: str) -> tuple[str, str | int]:
    """A target's path as it is written, and its locator."""
    if named := re.fullmatch(r"(.+?)::(.+)", name):
        return named[1], named[2].replace("::", ".")
    if numbered := re.fullmatch(r"(.+):(\d+)", name):
        return numbered[1], int(numbered[2])
    return name, ""


def _located(name: str) -> tuple[Path, str | int]:
    file, locator = parts_of(name)
    if locator != "":
        return _file(file), locator
    path = expanded(name).resolve()
    if not (name and path.exists()):
        raise LsrError(f"{name} names no function, file or folder", _FORMS)
    if path.is_dir():
        return path, ""
    if _file(name).suffix not in (".py", ".pyw", ""):
        raise LsrError(f"{name} is not a Python file", "name one, or a folder")
    return path, ""


def _file(name: str) -> Path:
    path = expanded(name).resolve()
    if not path.is_file():
        raise LsrError(f"{name} is not a file", "check the path")
    return path


def _from_root(test: str, root: Path) -> str:
    """A path counts from the current directory; an id copied from a result, from the root."""

    def locate(name: str) -> Path:
        path = Path(name) if Path(name).exists() else root / name
        if not path.exists():
            raise LsrError(f"The tests at {name} do not exist", "check the path")
        # pytest names a test in a linked folder by the link.
        spelled = Path(os.path.abspath(path))
        return spelled if spelled.is_relative_to(root) else path.resolve()

    return id_from_root(test, root, locate)


def argument_for(path: Path, function: Function) -> str:
    """As a command in the current folder takes it."""
    if len(function.namesakes) == 1:
        return f"{from_here(path)}::{function.qualname}"
    return f"{from_here(path)}:{function.node.lineno}"


def basis_of(target: Target, buffers: Mapping[Path, str]) -> Basis:
    return Basis.now(
        target.root, target.path, target.tests, target.exclude, target.settings, buffers
    )


def module_of(target: Target, buffers: Mapping[Path, str]) -> Module:
    workspace = Workspace(target.root, buffers)
    return Module(workspace.text(target.path), workspace.relative(target.path))


def function_of(target: Target, buffers: Mapping[Path, str]) -> Function:
    if target.locator == "":
        raise LsrError(f"{os.path.relpath(target.path)} names no function", _FORMS)
    module = module_of(target, buffers)
    locator = target.locator
    return module.named(locator) if isinstance(locator, str) else module.at_line(locator)


def follow(function: Function, target: Target, buffers: Mapping[Path, str]) -> Function:
    """The same function in the present text, wherever it has moved."""
    remedy = "put it back, or start another search"
    if not is_there(target.path, buffers):
        raise LsrError(f"{function.module.name} has been deleted or moved", remedy, "function-gone")
    before = function.module.with_role(function.qualname, function.role)
    now = module_of(target, buffers).with_role(function.qualname, function.role)
    if len(now) != len(before):
        kind = decorator_names(function.node)
        before = [function]
        now = [each for each in now if decorator_names(each.node) == kind]
    if len(now) != len(before):
        cause = f"{function.distinct_name} is no longer in {function.module.name}"
        raise LsrError(cause, remedy, "function-gone")
    return now[before.index(function)]
