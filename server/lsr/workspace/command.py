"""The command with which the user would run the project's tests."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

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
        places = self.arguments if self.is_whole_project else ()
        return not places or path in self.extra or any(map(path.is_relative_to, places))


def command_for(index: Index, target: Path, tests: Sequence[str], *, has_pytest: bool) -> Command:
    workspace = index.workspace
    near = [path for path in index.test_files if path in index.reaching(target)] or index.test_files
    manage = _manage_script(index, target)
    if manage and _uses_django_runner(index, near, has_pytest=has_pytest):
        return Command(manage, is_whole_project=not tests)
    loaded = tuple(_with_load_tests(index)) if has_pytest else ()
    if tests:
        given = tuple(workspace.root / test.partition("::")[0] for test in tests)
        files = tuple(path for path in given if path.suffix == ".py")
        loaded = tuple(path for path in loaded if any(map(path.is_relative_to, given)))
        return Command(None, given, files, loaded, is_whole_project=False)
    config = workspace.config(near)
    # A configuration that lies among the tests is found only by `pytest FOLDER`.
    folder = config.file.parent if config.file else workspace.root
    folder = _own_folder(index, target, folder) or folder
    unusual = (
        p for p in index.test_files if p.is_relative_to(folder) and config.is_unittest_only(p)
    )
    extra = (p for p in unusual if p.stem in ("test", "tests") or index.mentions(p, "TestCase"))
    loaded = tuple(path for path in loaded if path.is_relative_to(folder))
    return Command(None, () if folder == workspace.root else (folder,), tuple(extra), loaded)


def _with_load_tests(index: Index) -> Iterator[Path]:
    packages = {path.with_name("__init__.py") for path in index.test_files}
    for path in sorted({*index.test_files, *filter(Path.is_file, packages)}):
        if index.mentions(path, "load_tests") and "load_tests" in index.outline(path).defined:
            yield path


def _own_folder(index: Index, target: Path, top: Path) -> Path | None:
    """The target's folder, if it has tests and its modules' names clash with another folder's.

    One process can import only one of two namesakes, so each such folder is tested by itself.
    """
    homes = defaultdict[str, set[Path]](set)
    for path in index.workspace.files:
        if path.suffix == ".py" and path.stem not in _NEVER_IMPORTED_BY_NAME:
            home, name = index.workspace.package_of(path)
            homes[name].add(home)
    home = index.workspace.package_of(target)[0]
    folders = (each for each in (home, *home.parents) if each.is_relative_to(top) and each != top)
    folder = next((f for f in folders if any(p.is_relative_to(f) for p in index.test_files)), None)
    if folder is None:
        return None
    for name, places in homes.items():
        # A namesake that nothing beside it imports never gets in the way.
        used = [each for each in places if _is_loaded(index, each, name)] if len(places) > 1 else []
        if len({each.is_relative_to(folder) for each in used}) == 2:
            return folder
    return None


def _is_loaded(index: Index, home: Path, name: str) -> bool:
    """Whether tests in or below this folder lead to its module or package of this name."""
    for path in (home / f"{name}.py", home / name / "__init__.py"):
        users = index.importing(path) if path.is_file() else ()
        near = home.parent if home.name == "src" else home
        if any(index.is_test_file(each) and each.is_relative_to(near) for each in users):
            return True
        if path.name == "__init__.py" and any(
            p.is_relative_to(path.parent) for p in index.test_files
        ):
            return True
    return False


def _manage_script(index: Index, target: Path) -> Path | None:
    scripts = [
        p for p in index.workspace.files if p.name == "manage.py" and index.mentions(p, "django")
    ]
    return min(
        scripts,
        key=lambda path: (-len(os.path.commonpath([path, target])), len(path.parts)),
        default=None,
    )


def _uses_django_runner(index: Index, near: list[Path], *, has_pytest: bool) -> bool:
    """Unless pytest is set up for Django, or the tests are ones that only pytest finds."""
    workspace = index.workspace
    tests = [name for path in near for name in index.outline(path).tests]
    folders = {f for path in near for f in path.parents if f.is_relative_to(workspace.root)}
    conftests = [folder / "conftest.py" for folder in folders]
    is_set_up = workspace.config(near).sets_up_django or any(
        index.mentions(path, word) for path in conftests for word in ("django", "fixture")
    )
    if has_pytest and is_set_up:
        return False
    is_in_classes = any("::" in name for name in tests) or not tests
    words = ("django", "rest_framework", "TestCase")
    return is_in_classes and any(index.mentions(path, word) for path in near for word in words)
