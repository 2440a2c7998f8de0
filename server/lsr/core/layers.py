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
    workspaces = user.pop("workspace", {})
    settings = _overridden(Settings(), user, str(user_file), warn)
    if root is not None:
        project = root / "pyproject.toml"
        tools = _tools_in(project, warn)
        if isinstance(tools, dict) and "lsr" in tools:
            settings = _overridden(settings, tools["lsr"], str(project), warn, ["workspace"])
        for folder, values in workspaces.items() if isinstance(workspaces, dict) else ():
            if root.is_relative_to(expanded(folder).resolve()):
                settings = _overridden(settings, values, str(user_file), warn)
    # An editor that has no interpreter to offer sends an empty one.
    chosen = {key: value for key, value in (editor or {}).items() if value or key != "python"}
    origin = "The editor's LSR settings"
    settings = _overridden(settings, chosen, origin, warn, ["workspace", "editor"])
    if root is not None:  # In a monorepo, the tests may run from a folder further up.
        read, write = (
            tuple(str(root / expanded(path)) for path in paths)
            for paths in (settings.allow_read, settings.allow_write)
        )
        settings = dataclasses.replace(settings, allow_read=read, allow_write=write)
    for name, value in (given or {}).items():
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
        name = re.sub("[A-Z]", lambda hump: "_" + hump[0].lower(), key).replace("-", "_")
        if name not in ABOUT:
            warn(f"{origin}: there is no setting {key!r}; ignoring it.")
        elif ABOUT[name].scope not in scopes:
            warn(f"{origin}: a workspace cannot set {key}; set it in {user_config_file()}.")
        elif problem := problem_with(name, value):
            warn(f"{origin}: {key} must be {problem}; using {getattr(settings, name)!r}.")
        else:
            changes[name] = tuple(value) if isinstance(value, list) else value
    return dataclasses.replace(settings, **changes)


def _tools_in(project: Path, warn: Notify) -> object:
    """The file is others' too, and its test runner will say what is wrong with it."""
    try:
        return _read_toml(project).get("tool")
    except LsrError as error:
        warn(f"{error.cause}; ignoring its settings.")
        return None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeError:
        raise LsrError(f"{path} is not UTF-8 text", "save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise LsrError(f"{path} cannot be read ({error})", "correct it") from None
