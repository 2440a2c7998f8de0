"""The project around a file, and the folder from which its tests are run."""

import tempfile
from pathlib import Path

from lsr.workspace.pytest_config import CONFIG_FILES, find_config

_PROJECT_MARKERS = (*CONFIG_FILES, "setup.py", ".git")
_TEST_SIGNS = "test tests testing test_*.py *_test.py conftest.py pytest.ini pytest.toml manage.py"
_ENVIRONMENTS = (".venv", "venv", ".conda", "poetry.lock")
# Where nothing marks a project, its tests are sought in this many folders above the file.
_FOLDERS_SEARCHED = 3


def find_project(file: Path, opened: Path | None = None) -> Path:
    """Where the settings are. `opened` is the editor's folder or the terminal's directory."""
    folders = _folders_above(file)
    for number, folder in enumerate(folders):
        if _holds_any(folder, _PROJECT_MARKERS):
            return _tested_from(folder, above=folders[number + 1 :])
    return _unmarked_project(file, folders, opened)


def _tested_from(marked: Path, above: list[Path]) -> Path:
    """A package of a monorepo may be tested from the repository's top."""
    folders = [marked, *above]
    repository = _repository_among(folders) or marked
    for folder in folders:
        if folder.is_relative_to(repository) and _has_tests(folder):
            return folder
    return marked


def _unmarked_project(file: Path, folders: list[Path], opened: Path | None) -> Path:
    outside_packages = [folder for folder in folders if not (folder / "__init__.py").exists()]
    if opened in outside_packages and _has_tests(opened):
        return opened
    for folder in outside_packages:
        if (folder / "manage.py").is_file():
            return folder
    for folder in outside_packages[:_FOLDERS_SEARCHED]:
        if _has_tests(folder):
            return folder
    if opened in outside_packages:
        return opened
    return outside_packages[0] if outside_packages else file.parent


def find_root(project: Path) -> Path:
    """The project, or the folder of a pytest configuration above it that runs its tests too."""
    if _holds_any(project, _ENVIRONMENTS):
        return project
    config = find_config(outermost(project), project)
    is_covered = config.looks_in(project) or not _has_tests(project)
    return config.folder if config.file and is_covered else project


def outermost(folder: Path) -> Path:
    """The repository around a folder; without one, the last folder short of home or the top."""
    above = _folders_above(folder)
    if repository := _repository_among([folder, *above]):
        return repository
    too_wide = _too_wide(folder)
    for candidate in reversed(above):
        if not any(wide.is_relative_to(candidate) for wide in too_wide):
            return candidate
    return folder


def _repository_among(folders: list[Path]) -> Path | None:
    return next((folder for folder in folders if (folder / ".git").exists()), None)


def _holds_any(folder: Path, names: tuple[str, ...]) -> bool:
    return any((folder / name).exists() for name in names)


def _too_wide(path: Path) -> set[Path]:
    return {Path.home().resolve(), Path(tempfile.gettempdir()).resolve(), Path(path.anchor)}


def _folders_above(path: Path) -> list[Path]:
    too_wide = _too_wide(path)
    return [folder for folder in path.parents if folder not in too_wide]


def _has_tests(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _TEST_SIGNS.split())
