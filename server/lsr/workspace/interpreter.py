"""Choosing the user's interpreter, and the environment in which it runs tests."""

import contextlib
import fnmatch
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.settings import REMOTE_KEY_VARIABLE

_PASSED_ON = [
    *("LANG", "LANGUAGE", "LC_*", "TZ", "USER", "LOGNAME", "CI", "LD_LIBRARY_PATH", "DYLD_*"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUTF8", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYENV_*"),
    *("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"),
    *("DJANGO_SETTINGS_MODULE", "SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "APPDATA"),
]
# Programs look at these all the time, and no test needs the user's values.
_OF_THE_TERMINAL = re.compile(
    r"_|TERM\w*|\w*COLOR\w*|COLUMNS|LINES|SHELL|SHLVL|(OLD)?PWD|PAGER|EDITOR"
)


def find_interpreter(chosen: str, root: Path) -> Path:
    if chosen:
        path = Path(chosen).expanduser()
        found = _python_in(path) if path.is_dir() else shutil.which(path)
        if not found:
            raise LsrError(
                f"The interpreter {chosen} does not exist or cannot be run",
                "choose your project's Python",
                "interpreter",
            )
        return _real_program(Path(found).absolute(), root)
    nearby = [folder / name for folder in (root, *root.parents[:2]) for name in (".venv", "venv")]
    conda = (
        os.environ.get("CONDA_PREFIX") if os.environ.get("CONDA_DEFAULT_ENV") != "base" else None
    )
    for prefix in (
        os.environ.get("VIRTUAL_ENV"),
        conda,
        *nearby[:2],
        root / "env",
        root / ".conda",
    ):
        if prefix and (found := _python_in(Path(prefix))):
            return found
    if (root / "poetry.lock").exists() and (poetry := shutil.which("poetry")):
        answer = _output([poetry, "env", "info", "--path"], root)
        if answer and (found := _python_in(Path(answer))):
            return found
    for prefix in nearby[2:]:
        if found := _python_in(prefix):
            return found
    # No environment anywhere: prefer a Python that has pytest.
    on_path = [Path(each) for name in ("python3", "python") if (each := shutil.which(name))]
    everyone = [*on_path, Path(sys.executable)]
    probe = "import importlib.util as u; print(u.find_spec('pytest') or '')"
    with_pytest = (each for each in everyone if _output([str(each), "-I", "-c", probe], root))
    return _real_program(next(with_pytest, everyone[0]), root)


def _python_in(prefix: Path) -> Path | None:
    places = (prefix / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((place.absolute() for place in places if place.is_file()), None)


def _real_program(python: Path, root: Path) -> Path:
    """A version manager's shim needs the real home folder, which the sandbox replaces."""
    if python.parent.name != "shims":
        return python
    return Path(
        _output([str(python), "-I", "-c", "import sys; print(sys.executable)"], root) or python
    )


def _output(command: list[str], folder: Path) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=20,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""


def _is_passed_on(name: str, allowed: tuple[str, ...]) -> bool:
    patterns = (*_PASSED_ON, *allowed)
    return name != REMOTE_KEY_VARIABLE and any(fnmatch.fnmatch(name, each) for each in patterns)


def hidden_variables(root: Path, environment: Mapping[str, str]) -> list[str]:
    """The names that the user's own command may have, and the sandbox's `environment` lacks."""
    names = set(os.environ)
    with contextlib.suppress(OSError):  # Editors and task runners load this file.
        dotenv = (root / ".env").read_text("utf-8-sig", errors="replace")
        names.update(re.findall(r"(?m)^(?:export +)?(\w+) *=", dotenv))
    return sorted(n for n in names - environment.keys() if not _OF_THE_TERMINAL.fullmatch(n))


def sandbox_environment(python: Path, scratch: Path, allowed: tuple[str, ...]) -> dict[str, str]:
    """The interpreter's environment activated, with none of the user's secrets."""
    environment = {name: os.environ[name] for name in os.environ if _is_passed_on(name, allowed)}
    prefix = python.parent.parent if python.parent.name in ("bin", "Scripts") else python.parent
    programs = [python.parent]
    if (prefix / "conda-meta").is_dir():
        environment["CONDA_PREFIX"] = str(prefix)
        programs.append(prefix / "Library" / "bin")
    elif (prefix / "pyvenv.cfg").is_file():
        environment["VIRTUAL_ENV"] = str(prefix)
    if sys.platform == "linux":  # Packages from `pip install --user` live in the real home.
        environment.setdefault("PYTHONUSERBASE", str(Path.home() / ".local"))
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
