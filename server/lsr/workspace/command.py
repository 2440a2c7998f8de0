"""The command with which the user would run the project's tests."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lsr.core.ids import TestId
from lsr.workspace.index import Index

_NEVER_IMPORTED_BY_NAME = ("conftest", "setup", "__main__")


@dataclass(frozen=True)
class Command:
    """`manage.py test` if there is a script, else pytest in the workspace's root."""

    manage: Path | None = None
    arguments: tuple[Path, ...] = ()
    # Test files that pytest would pass over for their names, such as unittest's `tests.py`.
    extra: tuple[Path, ...] = ()
    # Files with a `load_tests`, which pytest passes over, so that unittest runs them too.
    loaded: tuple[Path, ...] = ()
    # Not if the tests are named.
    is_whole_project: bool = True

    def covers(self, path: Path) -> bool:
        """Whether a test file lies where the command looks."""
        if not (self.is_whole_project and self.arguments):
            return True
        return path in self.extra or _is_in_any(path, self.arguments)


def command_for(index: Index, target: Path, tests: Sequence[str], *, has_pytest: bool) -> Command:
    reaching = index.reaching(target)
    near = [path for path in index.test_files if path in reaching] or index.test_files
    manage = _manage_script(index, target)
    if manage and _uses_django_runner(index, near, has_pytest=has_pytest):
        return Command(manage, is_whole_project=not tests)
    loaded = list(_with_load_tests(index)) if has_pytest else []
    if tests:
        return _for_named_tests(index.workspace.root, tests, loaded)
    return _for_the_project(index, target, near, loaded)


def _for_named_tests(root: Path, tests: Sequence[str], loaded: list[Path]) -> Command:
    named = tuple(root / TestId(test).file for test in tests)
    return Command(
        arguments=named,
        extra=tuple(path for path in named if path.suffix == ".py"),
        loaded=tuple(path for path in loaded if _is_in_any(path, named)),
        is_whole_project=False,
    )


def _for_the_project(index: Index, target: Path, near: list[Path], loaded: list[Path]) -> Command:
    config = index.workspace.config(near)
    # A configuration that lies among the tests is found only by `pytest FOLDER`.
    folder = _own_folder(index, target, config.folder) or config.folder
    extra = [
        path
        for path in index.test_files
        if path.is_relative_to(folder)
        and config.is_unittest_only(path)
        and (path.stem in ("test", "tests") or index.mentions(path, "TestCase"))
    ]
    return Command(
        arguments=() if folder == index.workspace.root else (folder,),
        extra=tuple(extra),
        loaded=tuple(path for path in loaded if path.is_relative_to(folder)),
    )


def _is_in_any(path: Path, places: Sequence[Path]) -> bool:
    return any(path.is_relative_to(place) for place in places)


def _with_load_tests(index: Index) -> Iterator[Path]:
    packages = {path.with_name("__init__.py") for path in index.test_files}
    for path in sorted({*index.test_files, *filter(Path.is_file, packages)}):
        if index.mentions(path, "load_tests") and "load_tests" in index.outline(path).defined:
            yield path


def _own_folder(index: Index, target: Path, top: Path) -> Path | None:
    """The target's folder, if it has tests and its modules' names clash with another folder's.

    One process can import only one of two namesakes, so each such folder is tested by itself.
    """
    folder = _nearest_with_tests(index, target, top)
    if folder is None:
        return None
    for name, homes in _homes_by_name(index).items():
        if len(homes) < 2:
            continue
        # A namesake that nothing beside it imports never gets in the way.
        used = [home for home in homes if _is_loaded(index, home, name)]
        inside = [home for home in used if home.is_relative_to(folder)]
        if 0 < len(inside) < len(used):
            return folder
    return None


def _nearest_with_tests(index: Index, target: Path, top: Path) -> Path | None:
    """Of the folders between the target's package and the top."""
    home, _ = index.workspace.package_of(target)
    for folder in (home, *home.parents):
        if top in folder.parents and _holds_tests(index, folder):
            return folder
    return None


def _holds_tests(index: Index, folder: Path) -> bool:
    return any(path.is_relative_to(folder) for path in index.test_files)


def _homes_by_name(index: Index) -> dict[str, set[Path]]:
    """For each top-level module or package, the folders that hold one of that name."""
    homes = defaultdict(set)
    for path in index.workspace.files:
        if path.suffix == ".py" and path.stem not in _NEVER_IMPORTED_BY_NAME:
            home, name = index.workspace.package_of(path)
            homes[name].add(home)
    return homes


def _is_loaded(index: Index, home: Path, name: str) -> bool:
    """Whether tests in or below this folder lead to its module or package of this name."""
    near = home.parent if home.name == "src" else home
    for path in filter(Path.is_file, (home / f"{name}.py", home / name / "__init__.py")):
        users = index.importing(path)
        if any(index.is_test_file(user) and user.is_relative_to(near) for user in users):
            return True
    return _holds_tests(index, home / name)


def _manage_script(index: Index, target: Path) -> Path | None:
    def distance(script: Path) -> tuple[int, int]:
        shared = len(os.path.commonpath([script, target]))
        return -shared, len(script.parts)

    scripts = [
        path
        for path in index.workspace.files
        if path.name == "manage.py" and index.mentions(path, "django")
    ]
    return min(scripts, key=distance, default=None)


def _uses_django_runner(index: Index, near: list[Path], *, has_pytest: bool) -> bool:
    """Unless pytest is set up for Django, or the tests are ones that only pytest finds."""
    if has_pytest and _is_pytest_set_up(index, near):
        return False
    tests = [name for path in near for name in index.outline(path).tests]
    has_only_functions = bool(tests) and not any("::" in name for name in tests)
    if has_only_functions:
        return False
    return _any_mentions(index, near, ["django", "rest_framework", "TestCase"])


def _is_pytest_set_up(index: Index, near: list[Path]) -> bool:
    if index.workspace.config(near).sets_up_django:
        return True
    conftests = {conftest for path in near for conftest in index.conftests_above(path)}
    return _any_mentions(index, conftests, ["django", "fixture"])


def _any_mentions(index: Index, files: Iterable[Path], words: list[str]) -> bool:
    return any(index.mentions(path, word) for path in files for word in words)
