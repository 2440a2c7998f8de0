"""The environment variables with which tests run."""

import contextlib
import fnmatch
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import dotenv

from lsr.core.errors import LsrError
from lsr.core.settings import REMOTE_KEY_VARIABLE
from lsr.workspace.interpreter import user_base

_PASSED_ON = [
    *("LANG", "LANGUAGE", "LC_*", "TZ", "USER", "LOGNAME", "CI", "LD_LIBRARY_PATH", "DYLD_*"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUTF8", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYENV_*"),
    *("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"),
    *("DJANGO_SETTINGS_MODULE", "SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "APPDATA"),
    *("USERNAME", "LOCALAPPDATA", "SYSTEMDRIVE", "PROGRAMDATA", "PROGRAMFILES*", "OS"),
    *("NUMBER_OF_PROCESSORS", "PROCESSOR_*"),
]
# Programs look at these all the time, and no test needs the user's values.
_OF_THE_TERMINAL = re.compile(
    r"_|TERM\w*|\w*COLOR\w*|COLUMNS|LINES|SHELL|SHLVL|(OLD)?PWD|PAGER|EDITOR"
)


def read_env_file(name: str, root: Path) -> dict[str, str]:
    """Empty if there is no such file, as for the editor's Python extension."""
    if not name:
        return {}
    try:
        values = dotenv.dotenv_values(root / Path(name).expanduser(), encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise LsrError(f"Cannot read {name} ({error})", "save it as UTF-8") from None
    return {key: value for key, value in values.items() if value is not None}


def _is_passed_on(name: str, allowed: tuple[str, ...]) -> bool:
    patterns = (*_PASSED_ON, *allowed)
    return name != REMOTE_KEY_VARIABLE and any(fnmatch.fnmatch(name, each) for each in patterns)


def hidden_variables(
    root: Path, environment: Mapping[str, str], from_file: Iterable[str]
) -> list[str]:
    """The names that the user's own command may have, and the sandbox's `environment` lacks."""
    names = {*os.environ, *from_file}
    with contextlib.suppress(OSError):  # Editors and task runners load this file.
        text = (root / ".env").read_text("utf-8-sig", errors="replace")
        names.update(re.findall(r"(?m)^(?:export +)?(\w+) *=", text))
    return sorted(n for n in names - environment.keys() if not _OF_THE_TERMINAL.fullmatch(n))


def sandbox_environment(
    python: Path, scratch: Path, allowed: tuple[str, ...], from_file: Mapping[str, str]
) -> dict[str, str]:
    """The interpreter's environment activated, with none of the user's secrets."""
    known = {**os.environ, **from_file}
    if paths := [each["PYTHONPATH"] for each in (from_file, os.environ) if each.get("PYTHONPATH")]:
        known["PYTHONPATH"] = os.pathsep.join(paths)
    environment = {name: known[name] for name in known if _is_passed_on(name, allowed)}
    prefix = python.parent.parent if python.parent.name in ("bin", "Scripts") else python.parent
    programs = [python.parent]
    if (prefix / "conda-meta").is_dir():
        environment["CONDA_PREFIX"] = str(prefix)
        programs.append(prefix / "Library" / "bin")
    elif (prefix / "pyvenv.cfg").is_file():
        environment["VIRTUAL_ENV"] = str(prefix)
    # Packages from `pip install --user` live in the real home, or on Windows under APPDATA.
    if sys.platform != "win32" and (base := user_base(python)):
        environment.setdefault("PYTHONUSERBASE", base)
    if sys.platform == "darwin":  # Asking the system for its proxies can crash a forked child.
        environment.setdefault("no_proxy", "*")
    return {
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"], str(scratch / "tmp")),
        # It outlasts a run, so that a counterexample fails again and does not look flaky.
        "HYPOTHESIS_STORAGE_DIRECTORY": str(scratch / "hypothesis"),
        "PYTHONHASHSEED": "0",
        "MALLOC_ARENA_MAX": "2",  # Each thread's arena would take 64 MiB of the memory limit.
        **environment,
        "PATH": os.pathsep.join([*map(str, programs), os.environ.get("PATH", os.defpath)]),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
