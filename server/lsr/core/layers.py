"""The layers that settings come from, in their one order.

A bad value in a file or an editor warns and falls back. One that was given outright is an error,
and so is a user's file that cannot be read at all.
"""

import dataclasses
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from lsr.core.errors import LsrError
from lsr.core.paths import expanded, user_config_file
from lsr.core.protocols import Notify
from lsr.core.settings import ABOUT, Settings, problem_with
from lsr.core.text_files import read_text

_EVERY_SCOPE = ("workspace", "editor", "user")


def load_settings(
    root: Path | None = None,
    warn: Notify = lambda _: None,
    editor: Mapping[str, Any] | None = None,
    given: Mapping[str, Any] | None = None,
) -> Settings:
    """The user's file, `[tool.lsr]`, the user's table for `root`, `editor`, and then `given`.

    A list in `given` adds to the one before it.
    """
    user_file = user_config_file()
    user = _read_toml(user_file)
    tables_by_folder = user.pop("workspace", {})
    settings = _overridden(Settings(), user, str(user_file), warn)
    if root is not None:
        settings = _with_project_file(settings, root / "pyproject.toml", warn)
        for table in _tables_for(root, tables_by_folder):
            settings = _overridden(settings, table, str(user_file), warn)
    settings = _with_editor(settings, editor or {}, warn)
    if root is not None:
        settings = _with_absolute_paths(settings, root)
    return _with_given(settings, given or {})


def _with_project_file(settings: Settings, path: Path, warn: Notify) -> Settings:
    try:
        tools = _read_toml(path).get("tool")
    except LsrError as error:
        # Other tools use this file too, and the test runner will refuse it if it must.
        warn(f"{error.cause}; ignoring its settings.")
        return settings
    if not isinstance(tools, dict) or "lsr" not in tools:
        return settings
    return _overridden(settings, tools["lsr"], str(path), warn, scopes=["workspace"])


def _tables_for(root: Path, tables_by_folder: object) -> list[object]:
    """The user's `[workspace.FOLDER]` tables whose folder holds the root."""
    if not isinstance(tables_by_folder, dict):
        return []
    return [
        table
        for folder, table in tables_by_folder.items()
        if root.is_relative_to(expanded(folder).resolve())
    ]


def _with_editor(settings: Settings, editor: Mapping[str, Any], warn: Notify) -> Settings:
    chosen = dict(editor)
    if not chosen.get("python"):  # An editor that has no interpreter to offer sends an empty one.
        chosen.pop("python", None)
    origin = "The editor's LSR settings"
    return _overridden(settings, chosen, origin, warn, scopes=["workspace", "editor"])


def _with_absolute_paths(settings: Settings, root: Path) -> Settings:
    """In a monorepo, the tests may run from a folder further up."""

    def absolute(paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(str(root / expanded(path)) for path in paths)

    return dataclasses.replace(
        settings,
        allow_read=absolute(settings.allow_read),
        allow_write=absolute(settings.allow_write),
    )


def _with_given(settings: Settings, given: Mapping[str, Any]) -> Settings:
    for name, value in given.items():
        if name not in ABOUT:
            raise LsrError(f"There is no setting {name!r}", f"choose from {', '.join(ABOUT)}")
        if problem := problem_with(name, value):
            raise LsrError(f"{name} must be {problem}")
        if isinstance(value, list | tuple):
            value = (*getattr(settings, name), *value)
        settings = dataclasses.replace(settings, **{name: value})
    return settings


def _overridden(
    settings: Settings,
    values: object,
    origin: str,
    warn: Notify,
    scopes: Collection[str] = _EVERY_SCOPE,
) -> Settings:
    if not isinstance(values, Mapping):
        warn(f"{origin}: expected a table of settings; ignoring it.")
        return settings
    changes: dict[str, Any] = {}
    for key, value in values.items():
        name = _in_snake_case(key)
        if name not in ABOUT:
            warn(f"{origin}: there is no setting {key!r}; ignoring it.")
        elif ABOUT[name].scope not in scopes:
            warn(f"{origin}: a workspace cannot set {key}; set it in {user_config_file()}.")
        elif problem := problem_with(name, value):
            warn(f"{origin}: {key} must be {problem}; using {getattr(settings, name)!r}.")
        else:
            changes[name] = tuple(value) if isinstance(value, list) else value
    return dataclasses.replace(settings, **changes)


def _in_snake_case(key: str) -> str:
    """Editors write `testTimeout`, and TOML files often `test-timeout`."""
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key).replace("-", "_")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise LsrError(f"{path} cannot be read ({error})", "correct it") from None
