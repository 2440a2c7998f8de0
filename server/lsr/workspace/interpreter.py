"""Choosing the user's interpreter."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.core.paths import expanded

_USUAL_FOLDERS = (".venv", "venv")
_HAS_PYTEST = "import importlib.util as u; print(bool(u.find_spec('pytest')))"


def find_interpreter(chosen: str, root: Path) -> Path:
    if chosen:
        return _real_program(_named(chosen), root)
    for environment in _environments(root):
        if python := _python_in(environment):
            return python
    return _real_program(_best_without_environment(root), root)


def _named(chosen: str) -> Path:
    path = expanded(chosen)
    found = _python_in(path) if path.is_dir() else shutil.which(path)
    if not found:
        raise LsrError(
            f"The interpreter {chosen} does not exist or cannot be run",
            "choose your project's Python",
            "interpreter",
        )
    return Path(found).absolute()


def _environments(root: Path) -> Iterator[Path]:
    """Where the project's environment may be, the likeliest first."""
    if active := os.environ.get("VIRTUAL_ENV"):
        yield Path(active)
    conda = os.environ.get("CONDA_PREFIX")
    if conda and os.environ.get("CONDA_DEFAULT_ENV") != "base":
        yield Path(conda)
    for name in (*_USUAL_FOLDERS, "env", ".conda"):
        yield root / name
    yield from _of_a_tool(root, ".pixi/envs/*", ".hatch/*")
    if of_poetry := _poetrys_environment(root):
        yield Path(of_poetry)
    for folder in root.parents[:2]:
        for name in _USUAL_FOLDERS:
            yield folder / name
    # These come last, since they may hold a copy of the project instead of a link to it.
    yield from _of_a_tool(root, ".tox/*", ".nox/*")


def _of_a_tool(root: Path, *patterns: str) -> Iterator[Path]:
    """A tool makes one for each job. Those with pytest are for tests, or else its default one."""
    folders = [folder for pattern in patterns for folder in sorted(root.glob(pattern))]
    for folder in sorted(folders, key=_unlikeliness):
        python = _python_in(folder)
        if python and _evaluate(python, _HAS_PYTEST, root) == "True":
            yield folder
    yield from (folder for folder in folders if folder.name == "default")


def _unlikeliness(environment: Path) -> list[bool]:
    return [not environment.name.startswith(start) for start in ("test", "default", "py", "dev")]


def _poetrys_environment(root: Path) -> str:
    poetry = shutil.which("poetry") if (root / "poetry.lock").exists() else None
    return _output([poetry, "env", "info", "--path"], root) if poetry else ""


def _best_without_environment(root: Path) -> Path:
    """The first Python that has pytest, or else the first that runs."""
    on_path = [shutil.which(name) for name in ("python3", "python")]
    pythons = [Path(each) for each in on_path if each]
    pythons.append(Path(sys.executable))
    running = []  # On Windows, python3 is often a stub that only opens the Store.
    for python in pythons:
        answer = _evaluate(python, _HAS_PYTEST, root)
        if answer == "True":
            return python
        if answer:
            running.append(python)
    return running[0] if running else pythons[0]


@functools.cache
def user_base(python: Path) -> str:
    """Where `pip install --user` puts packages. On macOS that depends on how Python was built."""
    if sys.platform == "linux":
        return str(Path.home() / ".local")
    return _evaluate(python, "import site; print(site.getuserbase())", python.parent)


def _python_in(prefix: Path) -> Path | None:
    """Only this system's: a folder that Windows shares with WSL may hold the other's."""
    names = ["Scripts/python.exe", "python.exe"] if os.name == "nt" else ["bin/python"]
    places = (prefix / name for name in names)
    return next((place.absolute() for place in places if place.is_file()), None)


def _real_program(python: Path, root: Path) -> Path:
    """A version manager's shim needs the real home folder, which the sandbox replaces."""
    if python.parent.name != "shims":
        return python
    real = _evaluate(python, "import sys; print(sys.executable)", root)
    return Path(real) if real else python


def _evaluate(python: Path, program: str, folder: Path) -> str:
    return _output([str(python), "-I", "-c", program], folder)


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
