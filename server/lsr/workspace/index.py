"""What reading the workspace, without running it, tells about which tests reach a function."""

import ast
import contextlib
import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.source.function import Def, Function
from lsr.source.text import decode, parse
from lsr.workspace.files import Workspace, read_source
from lsr.workspace.outline import Outline, names_in, outline_of

_IMPORT = re.compile(
    r"\bfrom[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\r\n])*)"
    r"|\bimport[ \t]+([\w., \t]+)"
    # A string may name a module too: import_module, pytest_plugins, mock.patch, URL routes.
    r"|[\"']([A-Za-z_][\w.]*)[:\"']"
)
_TEST_CODE = re.compile(r"/tests?/|/(test_[^/]*|[^/]*_test|tests?|conftest)\.py$")
_LARGEST_SEARCHED = 64 << 20


def _imports_in(text: str) -> frozenset[tuple[str, int]]:
    """(Dotted name, leading dots). Patterns, not a parse: fast, and broken files count too."""
    found = set()
    for dots, base, members, plain, quoted in _IMPORT.findall(text):
        names = [f"{base}.{name}".lstrip(".") for name in re.findall(r"\w+", members)]
        for name in [base, *names] if members else re.findall(r"[\w.]+", plain or quoted):
            parts = name.split(".")
            found |= {(".".join(parts[:end]), len(dots)) for end in range(1, len(parts) + 1)}
    return frozenset(found)


def _called_for_a_value(text: str) -> frozenset[str]:
    nodes = list(ast.walk(parse(text)))
    statements = (node.value for node in nodes if isinstance(node, ast.Expr))
    dropped = {each.value if isinstance(each, ast.Await) else each for each in statements}
    calls = (node.func for node in nodes if isinstance(node, ast.Call) and node not in dropped)
    return frozenset(getattr(each, "attr", getattr(each, "id", "")) for each in calls)


def _words_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


class Index:
    def __init__(self, workspace: Workspace, *, by_nearest: bool = False) -> None:
        """`by_nearest` takes an import to mean only the nearest of the modules with its name."""
        self.workspace = workspace
        self._by_nearest = by_nearest
        self._reaching: dict[Path, set[Path]] = {}
        self._sources = [path for path in workspace.files if path.suffix == ".py"]
        # Under every name that some sys.path could give it, since sys.path is not known yet.
        self._modules: dict[str, list[Path]] = defaultdict(list)
        for path in self._sources:
            parts = [workspace.root.name, *path.relative_to(workspace.root).with_suffix("").parts]
            parts = parts[:-1] if parts[-1] == "__init__" else parts
            for start in range(len(parts)):
                self._modules[".".join(parts[start:])].append(path)

    def resolve(self, name: str, level: int, importer: Path) -> list[Path]:
        if not level:
            found = self._modules.get(name, [])
            if not self._by_nearest or len(found) < 2:
                return found
            nearness = {path: len(os.path.commonpath([path, importer])) for path in found}
            return [path for path in found if nearness[path] == max(nearness.values())]
        base = importer.parents[min(level, len(importer.parents)) - 1].joinpath(*name.split("."))
        wanted = (base / "__init__.py", base.parent / f"{base.name}.py")
        return [path for path in self._modules.get(base.name, []) if path in wanted]

    def text(self, path: Path) -> str:
        with contextlib.suppress(LsrError):
            return self.workspace.text(path)
        return ""

    def decoding_error(self, path: Path) -> LsrError | None:
        with contextlib.suppress(LsrError):
            data = read_source(path)
            try:
                decode(data, self.workspace.relative(path))
            except LsrError as error:
                return error
        return None

    def mentions(self, path: Path, name: str) -> bool:
        words = self.workspace.derived(path, _words_in)
        if words is not None:
            return name in words
        # A file that is no readable text may still be a test of this very function.
        if not path.is_file():
            return False
        with contextlib.suppress(OSError), path.open("rb") as file:
            data = file.read(_LARGEST_SEARCHED).replace(b"\0", b"")
            return bool(re.search(rb"\b%b\b" % re.escape(name.encode()), data))
        return False

    def files_mentioning(self, name: str) -> list[Path]:
        """Of the test files."""
        by_word, unreadable = self._mentions
        return [*by_word.get(name, ()), *(p for p in unreadable if self.mentions(p, name))]

    @functools.cached_property
    def _mentions(self) -> tuple[dict[str, list[Path]], list[Path]]:
        by_word = defaultdict(list)
        unreadable = []
        for path in self.test_files:
            words = self.workspace.derived(path, _words_in)
            unreadable += [path] if words is None else []
            for word in words or ():
                by_word[word].append(path)
        return by_word, unreadable

    def outline(self, path: Path) -> Outline:
        return outline_of(self.workspace.tree(path))

    @functools.cached_property
    def test_files(self) -> list[Path]:
        config = functools.cache(lambda folder: self.workspace.config([folder]))
        return [
            path
            for path in self.workspace.files
            if (
                config(path.parent).is_test_file(path)
                and (path.suffix == ".py" or ">>>" in self.text(path))
            )
            or (
                path.suffix == ".py"
                and config(path.parent).runs_doctests_in(path)
                and ">>>" in self.text(path)
            )
        ]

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

    def files_with(self, word: str) -> list[Path]:
        return [path for path in self._sources if self.mentions(path, word)]

    def uses_the_value_of(self, name: str) -> bool:
        """Whether some file does anything with what a function of this name gives."""
        found = (
            self.workspace.derived(path, _called_for_a_value) for path in self.files_with(name)
        )
        return any(name in names for names in found if names)

    def imported_by(self, path: Path) -> set[Path]:
        imports = self.workspace.derived(path, _imports_in) or ()
        return {each for name, level in imports for each in self.resolve(name, level, path)}

    @functools.cached_property
    def _importers(self) -> dict[Path, set[Path]]:
        importers = defaultdict(set)
        for path in {*self._sources, *self.test_files}:
            for imported in self.imported_by(path):
                importers[imported].add(path)
            if path.is_symlink():
                importers[path.resolve()].add(path)
            for folder in path.parents:
                importers[folder / "conftest.py"].add(path)
        return importers

    def reaching(self, target: Path) -> set[Path]:
        """The files from which imports or a conftest may lead to the target, itself included."""
        if target not in self._reaching:
            self._reaching[target] = {*self.importing(target), *self._mentions[1]}
        return self._reaching[target]

    def importing(self, target: Path) -> set[Path]:
        """The same, without the test files that cannot be read."""
        reached = {target}
        frontier = [target]
        while frontier:
            fresh = self._importers.get(frontier.pop(), set()) - reached
            reached |= fresh
            frontier += fresh
        return reached

    def nearest_first(self, files: Iterable[Path], target: Path, function: Function) -> list[Path]:
        def distance(path: Path) -> tuple[bool, bool, int, Path]:
            shared = len(Path(os.path.commonpath([path, target])).parts)
            return (
                not self.mentions(path, function.name),
                target.stem not in path.stem,
                -shared,
                path,
            )

        return sorted(files, key=distance)

    def tests_in(self, path: Path) -> Iterator[tuple[str, Def]]:
        """The key and definition of each test function that is written out in the file."""
        file = self.workspace.relative(path)
        return ((f"{file}::{name}", node) for name, node in self.outline(path).tests.items())

    def spread(self, names: set[str], files: Iterable[Path]) -> set[str]:
        """The names, their aliases, and every top-level name whose definition uses one of them."""
        users = [self.outline(path).users for path in files]
        names, fresh = set(names), names
        while fresh := {u for each in users for name in fresh for u in each.get(name, ())} - names:
            names |= fresh
        return names

    def file_names(self, path: Path, target: Path, function: Function) -> bool:
        """Whether the file speaks of this function, and not of a namesake from elsewhere."""
        outer = function.parents[0].name if function.parents else function.name
        folders = (each for each in path.parents if each.is_relative_to(self.workspace.root))
        helpers = (folder / "conftest.py" for folder in folders)
        if not self.mentions(path, function.name):
            return False
        if not (self.mentions(path, outer) or any(self.mentions(p, outer) for p in helpers)):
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
        helpers = [path, *(folder / "conftest.py" for folder in path.parents[:3])]
        if function.owner:
            names = {function.name}
            owners = self.spread({function.owner.name}, helpers)
        else:
            names = owners = self.spread({function.name}, [path])
        outline = self.outline(path)
        file = self.workspace.relative(path)
        using = {test for name in names for test in outline.tests_using.get(name, ())}
        return {
            f"{file}::{test}": outline.tests[test]
            for test in sorted(using, key=lambda test: outline.tests[test].lineno)
            if {*names_in(outline.tests[test]), *test.split("::")[:-1]} & owners
        }

    def known_tests(self, target: Path, function: Function) -> dict[str, Def]:
        """The tests that visibly use the function, by key. Running them may reveal more."""
        files = self.files_mentioning(function.name)
        files += [target] if self.is_test_file(target) else []  # It may be newer than this index.
        return {
            key: node
            for path in files
            if path in self.reaching(target)
            for key, node in self.tests_naming(path, target, function).items()
        }

    def is_test_file(self, path: Path) -> bool:
        return path in self._test_file_set

    @functools.cached_property
    def _test_file_set(self) -> frozenset[Path]:
        return frozenset(self.test_files)
