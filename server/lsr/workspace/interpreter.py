"""Choosing the user's interpreter."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.paths import expanded


def find_interpreter(chosen: str, root: Path) -> Path:
    if chosen:
        path = expanded(chosen)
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
    probe = "import importlib.util as u; print(bool(u.find_spec('pytest')))"
    running = []  # On Windows, python3 is often a stub that only opens the Store.
    for python in everyone:
        answer = _output([str(python), "-I", "-c", probe], root)
        if answer == "True":
            return _real_program(python, root)
        running += [python] if answer else []
    return _real_program((running or everyone)[0], root)


@functools.cache
def user_base(python: Path) -> str:
    """Where `pip install --user` puts packages. On macOS that depends on how Python was built."""
    if sys.platform == "linux":
        return str(Path.home() / ".local")
    return _output(
        [str(python), "-I", "-c", "import site; print(site.getuserbase())"], python.parent
    )


def _python_in(prefix: Path) -> Path | None:
    """Only this system's: a folder that Windows shares with WSL may hold the other's."""
    names = ["Scripts/python.exe", "python.exe"] if os.name == "nt" else ["bin/python"]
    places = (prefix / name for name in names)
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
