"""The project around a file, and the folder from which its tests are run."""

import tempfile
from pathlib import Path

from lsr.workspace.pytest_config import CONFIG_FILES, find_config

_PROJECT_MARKERS = (*CONFIG_FILES, "setup.py", ".git")
_TEST_SIGNS = ("test", "tests", "testing", "test_*.py", "*_test.py", "conftest.py")
_ENVIRONMENTS = (".venv", "venv", ".conda", "poetry.lock")


def find_project(file: Path, opened: Path | None = None) -> Path:
    """Where the settings are. `opened` is the editor's folder or the terminal's directory."""
    folders = _folders_above(file)
    marked = next((f for f in folders if any((f / m).exists() for m in _PROJECT_MARKERS)), None)
    if marked and _has_tests(marked):
        return marked
    outside = [folder for folder in folders if not (folder / "__init__.py").exists()]
    if marked:
        # A package of a monorepo may be tested from the repository's top.
        above = folders[folders.index(marked) :]
        repository = next((folder for folder in above if (folder / ".git").exists()), marked)
        tested = (f for f in above if f.is_relative_to(repository) and _has_tests(f))
        return next(tested, marked)
    if opened in outside and _has_tests(opened):
        return opened
    fallback = opened if opened in outside else next(iter(outside), file.parent)
    django = (folder for folder in outside if (folder / "manage.py").is_file())
    return next(django, None) or next(filter(_has_tests, outside[:3]), fallback)


def find_root(project: Path) -> Path:
    """The project, or the folder of a pytest configuration above it that runs its tests too."""
    if any((project / name).exists() for name in _ENVIRONMENTS):
        return project
    config = find_config(outermost(project), project)
    is_covered = config.looks_in(project) or not _has_tests(project)
    return config.file.parent if config.file and is_covered else project


def outermost(folder: Path) -> Path:
    """The repository around a folder; without one, the last folder short of home or the top."""
    folders = [folder, *_folders_above(folder)]
    if repository := next((each for each in folders if (each / ".git").exists()), None):
        return repository
    too_wide = _too_wide(folder)
    return [folder, *(f for f in folders if not any(w.is_relative_to(f) for w in too_wide))][-1]


def _too_wide(path: Path) -> set[Path]:
    return {Path.home().resolve(), Path(tempfile.gettempdir()).resolve(), Path(path.anchor)}


def _folders_above(path: Path) -> list[Path]:
    too_wide = _too_wide(path)
    return [folder for folder in path.parents if folder not in too_wide]


def _has_tests(folder: Path) -> bool:
    patterns = (*_TEST_SIGNS, "pytest.ini", "pytest.toml", "manage.py")
    return any(next(folder.glob(pattern), None) for pattern in patterns)
