"""The environment variables with which tests run."""

import fnmatch
import io
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import dotenv
import dotenv.parser

from lsr.core.errors import LsrError
from lsr.core.paths import expanded
from lsr.core.settings import REMOTE_KEY_VARIABLE, Settings
from lsr.core.text_files import read_text
from lsr.workspace.files import LARGEST_SOURCE
from lsr.workspace.interpreter import user_base

_PASSED_ON = """
    LANG LANGUAGE LC_* TZ USER LOGNAME CI LD_LIBRARY_PATH DYLD_* *_NUM_THREADS
    PYTHONPATH PYTHONHOME PYTHONUTF8 PYTHONUSERBASE PYTHONNOUSERSITE PYENV_*
    PYTHONWARNINGS PYTHONDEVMODE PYTHONOPTIMIZE PYTHONSAFEPATH
    PYTEST_ADDOPTS PYTEST_PLUGINS PYTEST_DISABLE_PLUGIN_AUTOLOAD DJANGO_SETTINGS_MODULE
    SYSTEMROOT WINDIR COMSPEC PATHEXT APPDATA USERNAME LOCALAPPDATA SYSTEMDRIVE
    PROGRAMDATA PROGRAMFILES* OS NUMBER_OF_PROCESSORS PROCESSOR_*
""".split()
# Programs look at these all the time, and no test needs the user's values.
_OF_THE_TERMINAL = re.compile(
    r"_|TERM\w*|\w*COLOR\w*|COLUMNS|LINES|SHELL|SHLVL|(OLD)?PWD|PAGER|EDITOR"
)
_EXAMPLE_FILE = re.compile(r"\.(example|sample|template|dist)$")
_NAMES_A_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH", re.IGNORECASE)
_PASSWORD_IN_A_URL = re.compile(r"://[^/:@\s]*:([^@\s]+)@")
# A quoted word that is very long, or long and with a digit.
_OPAQUE_STRING = re.compile(r"""['"]([^\s'"]{16,}|(?=[^\s'"]*\d)[^\s'"]{8,})['"]""")
# A shorter one may well be an ordinary word of the code.
_SHORTEST_SECRET = 8


def read_env_file(name: str, root: Path) -> dict[str, str]:
    if not name:
        return {}
    path = root / expanded(name)
    if not os.path.isfile(path):
        raise LsrError(f"There is no file {path}", "correct `env_file`, or make it empty")
    try:
        text = read_text(path)
    except OSError as error:
        raise LsrError(
            f"Cannot read {name} ({error.strerror})", "name another file in `env_file`"
        ) from None
    # Without expansion, since ${NAME} would bring in a hidden variable.
    values = dotenv.dotenv_values(stream=io.StringIO(text), interpolate=False)
    variables = {
        key: value.replace("${workspaceFolder}", str(root))
        for key, value in values.items()
        if value is not None
    }
    if any("\0" in key + value for key, value in variables.items()):
        raise LsrError(f"A variable in {name} holds a NUL character", "no process can be given one")
    return variables


def permitted(variables: Mapping[str, str], allowed: tuple[str, ...]) -> dict[str, str]:
    return {name: variables[name] for name in variables if _is_passed_on(name, allowed)}


def _is_passed_on(name: str, allowed: tuple[str, ...]) -> bool:
    patterns = (*_PASSED_ON, *allowed)
    return name != REMOTE_KEY_VARIABLE and any(fnmatch.fnmatch(name, each) for each in patterns)


def hidden_variables(root: Path, passed_on: Iterable[str], from_file: Iterable[str]) -> list[str]:
    """The names that the user's own command may have, and the sandbox lacks."""
    names = {*os.environ, *from_file, *_dot_env(root)}.difference(passed_on)
    return sorted(name for name in names if not _OF_THE_TERMINAL.fullmatch(name))


def _dot_env(root: Path) -> dict[str, str]:
    """Editors and task runners load this file unasked."""
    path = root / ".env"
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_SOURCE:
            return {}
        text = read_text(path)
    except OSError:  # Then the user's own command cannot load it either.
        return {}
    # It may be a script. The parser marks what it cannot read, and does not complain of it.
    lines = dotenv.parser.parse_stream(io.StringIO(text))
    return {line.key: line.value for line in lines if line.key and line.value is not None}


def secret_values(root: Path, settings: Settings) -> tuple[str, ...]:
    """Keys and passwords that a test could read, and so put in a case that a model is shown."""
    variables = [
        *permitted(os.environ, settings.allow_env).items(),
        *read_env_file(settings.env_file, root).items(),
        *_dot_env(root).items(),
    ]
    values = {value for name, value in variables if _NAMES_A_SECRET.search(name)}
    values.update(found for _, value in variables for found in _PASSWORD_IN_A_URL.findall(value))
    return tuple(sorted(value for value in values if len(value) >= _SHORTEST_SECRET))


def may_hold_a_secret(text: str) -> bool:
    """It errs towards yes."""
    return any(each.search(text) for each in (_NAMES_A_SECRET, _PASSWORD_IN_A_URL, _OPAQUE_STRING))


def secret_files(root: Path, settings: Settings, module: str) -> list[str]:
    """Files of variables that a body may not read, unless the text of its module shows a need."""
    if re.search(r"\.env\b|dotenv|env_file", module):
        return []
    found = [path for path in root.glob(".env*") if not _EXAMPLE_FILE.search(path.name)]
    if settings.env_file:
        found.append(root / expanded(settings.env_file))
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
    _add_for_this_system(environment, python)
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


def _add_for_this_system(environment: dict[str, str], python: Path) -> None:
    # Packages from `pip install --user` live in the real home, or on Windows under APPDATA.
    base = "" if sys.platform == "win32" else user_base(python)
    if base:
        environment.setdefault("PYTHONUSERBASE", base)
    if sys.platform == "win32":  # numpy commits memory for each thread, against the job's limit.
        environment.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Without any such variable urllib asks macOS, which can crash a forked child.
    has_proxy_variable = any(name.lower().endswith("_proxy") for name in environment)
    if sys.platform == "darwin" and not has_proxy_variable:
        environment["no_proxy"] = "*"
