"""The settings, and the layers that they come from. A bad value warns and falls back."""

import dataclasses
import math
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsr.core.paths import user_config_file

DEFAULT_MODEL = "qwen2.5-coder-1.5b"
STRATEGIES = (
    *("lsr", "lsr-paper", "l-mcts", "tsr-mcts", "pg-td"),
    *("reflexion", "best-of-n", "top-p", "beam", "greedy"),
)
# The key is no setting, so that it ends up in no settings file.
REMOTE_KEY_VARIABLE = "LSR_REMOTE_KEY"
BACKENDS = ("auto", "cpu", "cuda", "metal", "rocm", "vulkan")


@dataclass(frozen=True)
class Settings:
    model: str = DEFAULT_MODEL
    strategy: str = "lsr"
    budget: float = 60.0
    prompt_tokens: int = 600
    test_timeout: float = 5.0
    discovery_timeout: float = 60.0
    suggestions: bool = True
    suggestion_deadline: float = 1.0
    idle_unload: float = 600.0
    backend: str = "auto"
    gpu_layers: int = -1
    batch: int = 0
    threads: int = 0
    fork: bool = True
    python: str = ""
    allow_network: bool = False
    allow_read: tuple[str, ...] = ()
    allow_write: tuple[str, ...] = ()
    allow_env: tuple[str, ...] = ()
    remote_url: str = ""
    remote_model: str = ""


# A cloned repository must not be able to loosen the sandbox or send code elsewhere.
USER_ONLY = frozenset(
    {"python", "remote_url", "remote_model"}
    | {"allow_network", "allow_read", "allow_write", "allow_env"}
)
_CHOICES = {"strategy": STRATEGIES, "backend": BACKENDS}
_RANGES = {"gpu_layers": (-1, 999), "batch": (0, 64), "threads": (0, 512)}
_RANGES["prompt_tokens"] = (0, 2500)
_DEFAULTS = dataclasses.asdict(Settings())

Warn = Callable[[str], None]


def problem_with(name: str, value: object) -> str:
    """What the value must be, or "" if it is valid."""
    default = _DEFAULTS[name]
    if name in _CHOICES:
        return "" if value in _CHOICES[name] else "one of " + ", ".join(_CHOICES[name])
    if isinstance(default, bool):
        return "" if isinstance(value, bool) else "true or false"
    if isinstance(default, int):
        low, high = _RANGES[name]
        valid = type(value) is int and low <= value <= high
        return "" if valid else f"a whole number from {low} to {high}"
    if isinstance(default, float):
        valid = not isinstance(value, bool) and isinstance(value, int | float)
        return "" if valid and 0 < value < math.inf else "a number of seconds above 0"  # type: ignore[operator]
    if isinstance(default, tuple):
        valid = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
        return "" if valid else "a list of strings"
    return "" if isinstance(value, str) else "a string"


def overridden(
    settings: Settings, values: object, origin: str, warn: Warn, *, trusted: bool = True
) -> Settings:
    if not isinstance(values, Mapping):
        warn(f"{origin}: expected a table of settings; ignoring it.")
        return settings
    changes: dict[str, Any] = {}
    for key, value in values.items():
        name = re.sub("[A-Z]", lambda hump: "_" + hump[0].lower(), key).replace("-", "_")
        if name not in _DEFAULTS:
            warn(f"{origin}: there is no setting {key!r}; ignoring it.")
        elif name in USER_ONLY and not trusted:
            warn(f"{origin}: a workspace cannot set {key}; set it in {user_config_file()}.")
        elif problem := problem_with(name, value):
            warn(f"{origin}: {key} must be {problem}; using {getattr(settings, name)!r}.")
        else:
            changes[name] = tuple(value) if isinstance(value, list) else value
    return dataclasses.replace(settings, **changes)


def load_settings(root: Path | None, warn: Warn) -> Settings:
    """Defaults, then the user's file, `[tool.lsr]`, and the user's table for this workspace."""
    user_file = user_config_file()
    user = _read_toml(user_file, warn)
    workspaces = user.pop("workspace", {})
    settings = overridden(Settings(), user, str(user_file), warn)
    if root is None:
        return settings
    project = root / "pyproject.toml"
    tools = _read_toml(project, warn).get("tool")
    if isinstance(tools, dict) and "lsr" in tools:
        settings = overridden(settings, tools["lsr"], str(project), warn, trusted=False)
    for folder, values in workspaces.items() if isinstance(workspaces, dict) else ():
        if root.is_relative_to(Path(folder).expanduser().resolve()):
            settings = overridden(settings, values, str(user_file), warn)
    return settings


def _read_toml(path: Path, warn: Warn) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        warn(f"{path} cannot be read ({error}); ignoring its settings.")
        return {}
