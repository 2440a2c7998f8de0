"""What reading the workspace, without running it, tells about which tests reach a function."""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.source.function import Def, Function
from lsr.source.text import decode
from lsr.workspace.files import Workspace, read_source, shared_depth
from lsr.workspace.imports import Imports
from lsr.workspace.outline import Outline, names_in, outline_of
from lsr.workspace.pytest_config import PytestConfig
from lsr.workspace.words import WordIndex, mentions

_TEST_CODE = re.compile(r"/tests?/|/(test_[^/]*|[^/]*_test|tests?|conftest)\.py$")
# Fixtures that make a class's instances are sought in this many folders above a test.
_FIXTURE_FOLDERS = 3


class Index:
    def __init__(self, workspace: Workspace, *, by_nearest: bool = False) -> None:
        """`by_nearest` takes an import to mean only the nearest of the modules with its name."""
        self.workspace = workspace
        self._sources = [path for path in workspace.files if path.suffix == ".py"]
        self._imports = Imports(workspace, self._sources, by_nearest=by_nearest)
        self._reaching: dict[Path, set[Path]] = {}

    # One file.

    def text(self, path: Path) -> str:
        try:
            return self.workspace.text(path)
        except LsrError:
            return ""

    def decoding_error(self, path: Path) -> LsrError | None:
        try:
            data = read_source(path)
        except LsrError:
            return None
        try:
            decode(data, self.workspace.relative(path))
        except LsrError as error:
            return error
        return None

    def outline(self, path: Path) -> Outline:
        return outline_of(self.workspace.tree(path))

    def mentions(self, path: Path, name: str) -> bool:
        return mentions(self.workspace, path, name)

    def tests_in(self, path: Path) -> Iterator[tuple[str, Def]]:
        """The key and definition of each test function that is written out in the file."""
        file = self.workspace.relative(path)
        return ((f"{file}::{name}", node) for name, node in self.outline(path).tests.items())

    def conftests_above(self, path: Path) -> list[Path]:
        """Where they would be, whether or not they exist."""
        root = self.workspace.root
        return [folder / "conftest.py" for folder in path.parents if folder.is_relative_to(root)]

    # Which files are tests, and which are code.

    @functools.cached_property
    def test_files(self) -> list[Path]:
        config_in = functools.cache(lambda folder: self.workspace.config([folder]))
        files = self.workspace.files
        return [path for path in files if self._holds_tests(path, config_in(path.parent))]

    def _holds_tests(self, path: Path, config: PytestConfig) -> bool:
        if path.suffix != ".py":
            return config.is_test_file(path) and self._has_doctests(path)
        if config.is_test_file(path):
            return True
        return config.runs_doctests_in(path) and self._has_doctests(path)

    def _has_doctests(self, path: Path) -> bool:
        return ">>>" in self.text(path)

    def is_test_file(self, path: Path) -> bool:
        return path in self._test_file_set

    @functools.cached_property
    def _test_file_set(self) -> frozenset[Path]:
        return frozenset(self.test_files)

    @functools.cached_property
    def code_files(self) -> list[Path]:
        """The Python files that are neither tests nor their helpers."""
        root = self.workspace.root
        return [
            path
            for path in self._sources
            if not _TEST_CODE.search(f"/{path.relative_to(root).as_posix()}")
        ]

    def is_code(self, path: Path) -> bool:
        return path in self._code_file_set

    @functools.cached_property
    def _code_file_set(self) -> frozenset[Path]:
        return frozenset(self.code_files)

    def sources_mentioning(self, word: str) -> list[Path]:
        return [path for path in self._sources if self.mentions(path, word)]

    def test_files_mentioning(self, word: str) -> list[Path]:
        return self._test_words.files_with(word)

    @functools.cached_property
    def _test_words(self) -> WordIndex:
        return WordIndex(self.workspace, self.test_files)

    # Which files lead to which.

    def resolve(self, name: str, level: int, importer: Path) -> list[Path]:
        """The files that an import may mean. `level` is the number of its leading dots."""
        return self._imports.resolve(name, level, importer)

    def imported_by(self, path: Path) -> set[Path]:
        return self._imports.imported_by(path)

    def imported_in(self, text: str, path: Path) -> set[Path]:
        return self._imports.imported_in(text, path)

    def importing(self, target: Path) -> set[Path]:
        """The files from which imports or a conftest may lead to the target, itself included."""
        reached = {target}
        frontier = [target]
        while frontier:
            fresh = self._importers.get(frontier.pop(), set()) - reached
            reached |= fresh
            frontier += fresh
        return reached

    @functools.cached_property
    def _importers(self) -> dict[Path, set[Path]]:
        return self._imports.importers_among({*self._sources, *self.test_files})

    def reaching(self, target: Path) -> set[Path]:
        """The same as `importing`, with the test files that cannot be read and so may too."""
        if target not in self._reaching:
            self._reaching[target] = {*self.importing(target), *self._test_words.unreadable}
        return self._reaching[target]

    # Which tests use a function.

    def nearest_first(self, files: Iterable[Path], target: Path, function: Function) -> list[Path]:
        def distance(path: Path) -> tuple[bool, bool, int, Path]:
            return (
                not self.mentions(path, function.name),
                target.stem not in path.stem,
                -shared_depth(path, target),
                path,
            )

        return sorted(files, key=distance)

    def spread(self, names: set[str], files: Iterable[Path]) -> set[str]:
        """The names, their aliases, and every top-level name whose definition uses one of them."""
        outlines = [self.outline(path) for path in files]
        reached = set(names)
        frontier = list(names)
        while frontier:
            name = frontier.pop()
            for outline in outlines:
                fresh = outline.users.get(name, set()) - reached
                reached |= fresh
                frontier += fresh
        return reached

    def file_names(self, path: Path, target: Path, function: Function) -> bool:
        """Whether the file speaks of this function, and not of a namesake from elsewhere."""
        if not self.mentions(path, function.name):
            return False
        outer = function.parents[0].name if function.parents else function.name
        if not any(self.mentions(each, outer) for each in (path, *self.conftests_above(path))):
            return False
        if node := self.outline(path).imported.get(outer):
            return any(
                each.resolve() == target or outer not in self.outline(each).defined
                for each in self.resolve(node.module or "", node.level, path)
            )
        return path == target or outer not in self.outline(path).defined

    def tests_naming(self, path: Path, target: Path, function: Function) -> dict[str, Def]:
        """The file's tests that visibly use the function, by key."""
        if not self.file_names(path, target, function):
            return {}
        if function.owner:
            tests = self._tests_of_method(path, function.name, function.owner.name)
        else:
            tests = self.outline(path).tests_using(self.spread({function.name}, [path]))
        file = self.workspace.relative(path)
        return {f"{file}::{name}": node for name, node in tests.items()}

    def _tests_of_method(self, path: Path, method: str, owner: str) -> dict[str, Def]:
        """Many classes have a method of one name, so a test must also lead to this class."""
        conftests = [folder / "conftest.py" for folder in path.parents[:_FIXTURE_FOLDERS]]
        owners = self.spread({owner}, [path, *conftests])
        tests = {}
        for name, node in self.outline(path).tests_using({method}).items():
            *classes, _ = name.split("::")
            if owners & {*names_in(node), *classes}:
                tests[name] = node
        return tests

    def known_tests(self, target: Path, function: Function) -> dict[str, Def]:
        """The tests that visibly use the function, by key. Running them may reveal more."""
        files = self.test_files_mentioning(function.name)
        if self.is_test_file(target):  # Its text may be newer than this index.
            files.append(target)
        tests = {}
        for path in files:
            if path in self.reaching(target):
                tests.update(self.tests_naming(path, target, function))
        return tests
