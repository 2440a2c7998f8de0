"""The environment variables with which tests run."""

import contextlib
import fnmatch
import io
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import dotenv

from lsr.core.errors import LsrError
from lsr.core.paths import expanded
from lsr.core.settings import REMOTE_KEY_VARIABLE, Settings
from lsr.workspace.files import read_source
from lsr.workspace.interpreter import user_base

_PASSED_ON = [
    *("LANG", "LANGUAGE", "LC_*", "TZ", "USER", "LOGNAME", "CI", "LD_LIBRARY_PATH", "DYLD_*"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUTF8", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYENV_*"),
    *("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"),
    *("DJANGO_SETTINGS_MODULE", "SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "APPDATA"),
    *("USERNAME", "LOCALAPPDATA", "SYSTEMDRIVE", "PROGRAMDATA", "PROGRAMFILES*", "OS"),
    "PYTHONWARNINGS",
    "PYTHONDEVMODE",
    "PYTHONOPTIMIZE",
    "PYTHONSAFEPATH",
    *("NUMBER_OF_PROCESSORS", "PROCESSOR_*"),
]
# Programs look at these all the time, and no test needs the user's values.
_OF_THE_TERMINAL = re.compile(
    r"_|TERM\w*|\w*COLOR\w*|COLUMNS|LINES|SHELL|SHLVL|(OLD)?PWD|PAGER|EDITOR"
)
_ONLY_A_MODEL = re.compile(r"\.(example|sample|template|dist)$")


def read_env_file(name: str, root: Path) -> dict[str, str]:
    if not name:
        return {}
    path = root / expanded(name)
    if not os.path.isfile(path):
        raise LsrError(f"There is no file {path}", "correct `env_file`, or make it empty")
    try:
        text = path.read_text("utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise LsrError(
            f"Cannot read {name} ({error.strerror})", "name another file in `env_file`"
        ) from None
    if "\0" in text:
        raise LsrError(f"{name} is not UTF-8 text", "save it so, or name another in `env_file`")
    # Without expansion, since ${NAME} would bring in a hidden variable.
    values = dotenv.dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {
        key: value.replace("${workspaceFolder}", str(root))
        for key, value in values.items()
        if value is not None
    }


def permitted(variables: Mapping[str, str], allowed: tuple[str, ...]) -> dict[str, str]:
    return {name: variables[name] for name in variables if _is_passed_on(name, allowed)}


def _is_passed_on(name: str, allowed: tuple[str, ...]) -> bool:
    patterns = (*_PASSED_ON, *allowed)
    return name != REMOTE_KEY_VARIABLE and any(fnmatch.fnmatch(name, each) for each in patterns)


def hidden_variables(root: Path, passed_on: Iterable[str], from_file: Iterable[str]) -> list[str]:
    """The names that the user's own command may have, and the sandbox lacks."""
    names = {*os.environ, *from_file}
    # Editors and task runners load this file. It may be a script, of which dotenv would complain.
    with contextlib.suppress(LsrError):
        text = read_source(root / ".env").decode("utf-8-sig", errors="replace")
        names.update(re.findall(r"(?m)^(?:export +)?(\w+) *=", text))
    return sorted(n for n in names.difference(passed_on) if not _OF_THE_TERMINAL.fullmatch(n))


def secret_files(root: Path, settings: Settings, module: str) -> list[str]:
    """Files of variables that a body may not read, unless the text of its module shows a need."""
    if re.search(r"\.env\b|dotenv|env_file", module):
        return []
    found = [path for path in root.glob(".env*") if not _ONLY_A_MODEL.search(path.name)]
    found += [root / expanded(settings.env_file)] if settings.env_file else []
    allowed = {(root / expanded(path)).resolve() for path in settings.allow_read}
    return [
        str(path) for path in map(Path.resolve, found) if path.is_file() and path not in allowed
    ]


def sandbox_environment(python: Path, scratch: Path, allowed: tuple[str, ...]) -> dict[str, str]:
    """The interpreter's environment activated, with none of the user's secrets."""
    environment = permitted(os.environ, allowed)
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
    # Without any such variable urllib asks macOS, which can crash a forked child.
    if sys.platform == "darwin" and not any(n.lower().endswith("_proxy") for n in environment):
        environment["no_proxy"] = "*"
    return {
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"], str(scratch / "tmp")),
        # It outlasts a run, so that a counterexample fails again and does not look flaky.
        "HYPOTHESIS_STORAGE_DIRECTORY": str(scratch / "hypothesis"),
        "PYTHONHASHSEED": "0",  # So that a seed repeats a search. A plain run has the user's.
        "MALLOC_ARENA_MAX": "2",  # Each thread's arena would take 64 MiB of the memory limit.
        **environment,
        "PATH": os.pathsep.join([*map(str, programs), os.environ.get("PATH", os.defpath)]),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
