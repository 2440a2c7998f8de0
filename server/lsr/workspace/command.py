"""The command with which the user would run the project's tests."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lsr.workspace.index import Index


@dataclass(frozen=True)
class Command:
    """`manage.py test` if there is a script, else pytest in the workspace's root."""

    manage: Path | None = None
    arguments: tuple[Path, ...] = ()
    # Test files that pytest would pass over for their names, such as unittest's `tests.py`.
    extra: tuple[Path, ...] = ()


def command_for(index: Index, target: Path, tests: Sequence[str], has_pytest: bool) -> Command:
    workspace = index.workspace
    near = [path for path in index.test_files if path in index.reaching(target)] or index.test_files
    manage = _manage_script(index, target)
    if manage and _uses_django_runner(index, near, has_pytest):
        return Command(manage)
    if tests:
        given = tuple(workspace.root / test.partition("::")[0] for test in tests)
        return Command(None, given, tuple(path for path in given if path.suffix == ".py"))
    config = workspace.config(near)
    # A configuration that lies among the tests is found only by `pytest FOLDER`.
    folder = config.file.parent if config.file else workspace.root
    unusual = filter(config.is_unittest_only, index.test_files)
    extra = (p for p in unusual if p.stem in ("test", "tests") or index.mentions(p, "TestCase"))
    return Command(None, () if folder == workspace.root else (folder,), tuple(extra))


def _manage_script(index: Index, target: Path) -> Path | None:
    scripts = [
        p for p in index.workspace.files if p.name == "manage.py" and index.mentions(p, "django")
    ]
    return min(
        scripts,
        key=lambda path: (-len(os.path.commonpath([path, target])), len(path.parts)),
        default=None,
    )


def _uses_django_runner(index: Index, near: list[Path], has_pytest: bool) -> bool:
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
