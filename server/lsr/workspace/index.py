"""What reading the workspace, without running it, tells about which tests reach a function."""

import ast
import contextlib
import functools
import os
import re
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsr.core.errors import LsrError
from lsr.source.function import Def, Function, Scope
from lsr.workspace.files import Workspace

_IMPORT = re.compile(
    r"\bfrom[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\r\n])*)"
    r"|\bimport[ \t]+([\w., \t]+)"
    # A string may name a module too: import_module, pytest_plugins, mock.patch, URL routes.
    r"|[\"']([A-Za-z_][\w.]*)[:\"']"
)
_NAME_FIELDS = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg", ast.alias: "name"}
# Weak, so that the tree of an edited text is not kept for its sake.
_names = weakref.WeakKeyDictionary[ast.AST, frozenset[str]]()


def _imports_in(text: str) -> frozenset[tuple[str, int]]:
    """(Dotted name, leading dots). Patterns, not a parse: fast, and broken files count too."""
    found = set()
    for dots, base, members, plain, quoted in _IMPORT.findall(text):
        names = [f"{base}.{name}".lstrip(".") for name in re.findall(r"\w+", members)]
        for name in [base, *names] if members else re.findall(r"[\w.]+", plain or quoted):
            parts = name.split(".")
            found |= {(".".join(parts[:end]), len(dots)) for end in range(1, len(parts) + 1)}
    return frozenset(found)


def names_in(node: ast.AST) -> frozenset[str]:
    """Every identifier that a piece of code mentions, parameters (and so fixtures) included."""
    if (names := _names.get(node)) is None:
        named = (each for each in ast.walk(node) if type(each) in _NAME_FIELDS)
        names = _names[node] = frozenset(getattr(each, _NAME_FIELDS[type(each)]) for each in named)
    return names


def bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, Scope):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return set()
    stores = (each for each in ast.walk(statement) if isinstance(each, ast.Name))
    return {each.id for each in stores if isinstance(each.ctx, ast.Store)}


class Index:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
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
            return self._modules.get(name, [])
        base = importer.parents[min(level, len(importer.parents)) - 1].joinpath(*name.split("."))
        wanted = (base / "__init__.py", base.parent / f"{base.name}.py")
        return [path for path in self._modules.get(base.name, []) if path in wanted]

    def text(self, path: Path) -> str:
        with contextlib.suppress(LsrError):
            return self.workspace.text(path)
        return ""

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
    def _importers(self) -> dict[Path, set[Path]]:
        importers = defaultdict(set)
        for path in {*self._sources, *self.test_files}:
            for name, level in self.workspace.derived(path, _imports_in) or ():
                for imported in self.resolve(name, level, path):
                    importers[imported].add(path)
            for folder in path.parents:
                importers[folder / "conftest.py"].add(path)
        return importers

    def reaching(self, target: Path) -> set[Path]:
        """The files from which imports or a conftest lead to the target, itself included."""
        reached, frontier = {target}, [target]
        while frontier:
            fresh = self._importers.get(frontier.pop(), set()) - reached
            reached |= fresh
            frontier += fresh
        return reached

    def nearest_first(self, files: Iterable[Path], target: Path, function: Function) -> list[Path]:
        def distance(path: Path) -> tuple[bool, bool, int, Path]:
            shared = len(Path(os.path.commonpath([path, target])).parts)
            return function.name not in self.text(path), target.stem not in path.stem, -shared, path

        return sorted(files, key=distance)

    def tests_in(self, path: Path) -> Iterator[tuple[str, Def]]:
        """The key and definition of each test function that is written out in the file."""
        tree = self.workspace.tree(path)
        pending: list[tuple[str, list[ast.stmt]]] = [
            (self.workspace.relative(path), tree.body if tree else [])
        ]
        for prefix, statements in pending:
            for node in statements:
                if isinstance(node, ast.ClassDef):
                    pending.append((f"{prefix}::{node.name}", node.body))
                elif isinstance(node, Def) and node.name.startswith("test"):
                    yield f"{prefix}::{node.name}", node

    def spread(self, names: set[str], files: Iterable[Path]) -> set[str]:
        """The names, their aliases, and every top-level name whose definition uses one of them."""
        uses: list[tuple[frozenset[str], set[str]]] = []
        for tree in filter(None, map(self.workspace.tree, files)):
            for node in tree.body:
                uses.append((names_in(node), bound_by(node)))
                if isinstance(node, ast.ImportFrom):
                    uses += [(frozenset([a.name]), {a.asname}) for a in node.names if a.asname]
        names = set(names)
        while fresh := {name for used, bound in uses if used & names for name in bound} - names:
            names |= fresh
        return names

    def file_names(self, path: Path, target: Path, function: Function) -> bool:
        """Whether the file speaks of this function, and not of a namesake from elsewhere."""
        outer = function.parents[0].name if function.parents else function.name
        helpers = [
            self.text(folder / "conftest.py")
            for folder in path.parents
            if folder.is_relative_to(self.workspace.root)
        ]
        if not re.search(rf"\b{function.name}\b", self.text(path)):
            return False
        if not any(re.search(rf"\b{outer}\b", text) for text in (self.text(path), *helpers)):
            return False
        tree = self.workspace.tree(path)
        for node in tree.body if tree else []:
            if isinstance(node, ast.ImportFrom) and outer in (alias.name for alias in node.names):
                sources = self.resolve(node.module or "", node.level, path)
                return any(each == target or not self._defines(each, outer) for each in sources)
        return path == target or not self._defines(path, outer)

    def _defines(self, path: Path, name: str) -> bool:
        tree = self.workspace.tree(path)
        return any(
            isinstance(node, Scope) and node.name == name for node in (tree.body if tree else [])
        )

    def tests_naming(self, path: Path, target: Path, function: Function) -> list[str]:
        """The keys of the file's tests that visibly use the function."""
        if not self.file_names(path, target, function):
            return []
        helpers = [path, *(folder / "conftest.py" for folder in path.parents[:3])]
        if function.owner:
            names, owners = {function.name}, self.spread({function.owner.name}, helpers)
        else:
            names = owners = self.spread({function.name}, [path])
        return [
            key
            for key, node in self.tests_in(path)
            if names_in(node) & names and {*names_in(node), *key.split("::")[1:-1]} & owners
        ]

    def known_tests(self, target: Path, function: Function) -> dict[str, Def]:
        """The tests that visibly use the function, by key. Running them may reveal more."""
        files = [path for path in self.test_files if function.name in self.text(path)]
        reaching = self.reaching(target) if files else set()
        return {
            key: node
            for path in files
            if path in reaching
            for naming in [self.tests_naming(path, target, function)]
            for key, node in self.tests_in(path)
            if key in naming
        }
