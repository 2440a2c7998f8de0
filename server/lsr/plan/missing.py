"""Functions that a file imports or calls, and that do not exist."""

import ast
import builtins
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lsr.plan.slips import is_a_slip
from lsr.plan.stubbing import header_for
from lsr.prompt.importable import import_line
from lsr.source.function import Def
from lsr.source.importing import Import
from lsr.source.imports import bound_in, is_standard_name
from lsr.workspace.index import Index

# How many folders up to look for a conftest.py.
_CONFTEST_FOLDERS = 3
# How many variables and fixtures to follow from a receiver to its class.
_MOST_STEPS = 3


@dataclass(frozen=True)
class Missing:
    name: str
    path: Path  # Where it belongs.
    owner: str  # Its class, or "".
    header: str
    user: Path
    # What the file that uses it has yet to import, or "".
    import_line: str
    # A name there that is spelt almost like it, or "".
    is_a_slip_for: str = ""

    @property
    def qualname(self) -> str:
        return f"{self.owner}.{self.name}".lstrip(".")

    def is_named_in(self, messages: str) -> bool:
        """Whether these errors name it as what an import or a call has not found."""
        owner = rf"'{self.owner}' (object )?" if self.owner else r"module '[\w.]+' "
        complaint = rf"(cannot import name|{owner}has no attribute|NameError: name) '{self.name}'"
        if not self.path.exists():
            complaint += rf"|(No module named|cannot import name) '([\w.]*\.)?{self.path.stem}'"
        return bool(re.search(complaint, messages))


def missing_in(
    index: Index, path: Path, lines: range, *, all_imports: bool = False
) -> list[Missing]:
    """On these lines, from 1. A file does not load while any of its imports is missing."""
    tree = index.workspace.tree(path)
    if tree is None:
        return []
    return _Finder(index, path, tree).find(lines, all_imports=all_imports)


class _Finder:
    def __init__(self, index: Index, path: Path, tree: ast.Module) -> None:
        self._index = index
        self._path = path
        self._tree = tree
        self._sources = _Sources(index, path, tree)

    def find(self, lines: range, *, all_imports: bool) -> list[Missing]:
        found: list[Missing | None] = []
        for statement in self._tree.body:
            is_wanted_import = all_imports and isinstance(statement, ast.ImportFrom)
            if not (is_wanted_import or _touches(statement, lines)):
                continue
            for node in ast.walk(statement):
                if isinstance(node, ast.ImportFrom) and (all_imports or _touches(node, lines)):
                    found += [self._of_name(each.asname or each.name) for each in node.names]
                elif isinstance(node, ast.Call) and _touches(node.func, lines):
                    found.append(self._of_call(node.func))
        return list({(each.path, each.qualname): each for each in found if each}.values())

    def _of_call(self, called: ast.expr) -> Missing | None:
        if isinstance(called, ast.Name):
            return self._of_name(called.id)
        if not isinstance(called, ast.Attribute):
            return None
        if home := self._sources.module_named(ast.unparse(called.value)):
            return self._of_function(home, called.attr, ast.unparse(called))
        return self._of_method(called)

    def _of_name(self, name: str) -> Missing | None:
        if origin := self._sources.origin_of(name):
            source, name_there = origin
            return self._of_function(source, name_there, name)
        known = {*bound_in(self._tree), *vars(builtins)}
        if name in known or "*" in known or is_standard_name(name):
            return None
        home = self._sources.home_for_a_new_name()
        if home is None:
            return None
        line = "" if home == self._path else import_line(self._index, self._path, home, name)
        return self._of_function(home, name, name, line)

    def _of_function(self, home: Path, name: str, spelling: str, line: str = "") -> Missing | None:
        """`spelling` is how this file calls it, and `line` the import that it has yet to get."""
        if not (self._may_be_a_function(name, spelling) and self._is_lacking(home, name)):
            return None
        calls = [call for call in self._calls() if ast.unparse(call.func) == spelling]
        header = self._header(name, calls, "")
        meant = _probably_meant(name, self._code_in(home))
        return Missing(name, home, "", header, self._path, line, meant)

    def _may_be_a_function(self, name: str, spelling: str) -> bool:
        """A class, a constant, or a value whose attributes are used is none."""
        if name == "*" or name[0].isupper():
            return False
        owners = (node.value for node in ast.walk(self._tree) if isinstance(node, ast.Attribute))
        return spelling not in map(ast.unparse, owners)

    def _is_lacking(self, home: Path, name: str) -> bool:
        tree = self._code_in(home)
        if tree is None and home.exists():
            return False
        is_submodule = home.stem == "__init__" and self._index.resolve(name, 1, home)
        if is_submodule:
            return False
        if tree is None:
            return True
        return {name, "*", "__getattr__"}.isdisjoint(bound_in(tree, enter_scopes=False))

    def _of_method(self, called: ast.Attribute) -> Missing | None:
        name = called.attr
        spelling = self._sources.class_of(called.value)
        home, class_name = self._sources.origin_of(spelling) or (self._path, spelling)
        owner = _class_named(class_name, self._code_in(home))
        if owner is None or _may_have(owner, name):
            return None
        calls = [call for call in self._calls() if getattr(call.func, "attr", "") == name]
        first = "cls" if ast.unparse(called.value) == spelling else "self"
        header = self._header(name, calls, first)
        return Missing(name, home, class_name, header, self._path, "", _probably_meant(name, owner))

    def _code_in(self, path: Path) -> ast.Module | None:
        """None unless it is a readable file of the project's own code."""
        module = self._index.workspace.module(path) if self._index.is_code(path) else None
        return module.tree if module else None

    def _calls(self) -> Iterator[ast.Call]:
        return (node for node in ast.walk(self._tree) if isinstance(node, ast.Call))

    def _header(self, name: str, calls: list[ast.Call], first: str) -> str:
        awaited = (node.value for node in ast.walk(self._tree) if isinstance(node, ast.Await))
        return header_for(name, calls, first, is_async=any(each in calls for each in awaited))


class _Sources:
    """Where the names of one file come from, including files that do not exist yet."""

    def __init__(self, index: Index, path: Path, tree: ast.Module) -> None:
        self._index = index
        self._path = path
        self._tree = tree
        self._conftests = [folder / "conftest.py" for folder in path.parents[:_CONFTEST_FOLDERS]]

    def class_of(self, value: ast.expr, steps: int = 0) -> str:
        """The class of `Cart()`, or of a variable or a fixture that was given one."""
        if isinstance(value, ast.Call):
            return ast.unparse(value.func)
        spelling = ast.unparse(value)
        if spelling[0].isupper() or steps >= _MOST_STEPS:
            return spelling
        for tree in [self._tree, *map(self._index.workspace.tree, self._conftests)]:
            if tree and (given := _given_to(value, tree)):
                return self.class_of(given, steps + 1)
        return ""

    def origin_of(self, name: str) -> tuple[Path, str] | None:
        """The file that a name is imported from, and its name there."""
        importers = [self._path]
        if name[:1].isupper():  # A class may have come through a fixture.
            importers += self._conftests
        for importer in importers:
            for node, alias in _imports(self._index.workspace.tree(importer)):
                if isinstance(node, ast.ImportFrom) and (alias.asname or alias.name) == name:
                    home = self._resolved(node.module or "", node.level, importer)
                    return (home, alias.name) if home else None
        return None

    def module_named(self, spelling: str) -> Path | None:
        for node, alias in _imports(self._tree):
            if (alias.asname or alias.name) != spelling:
                continue
            if isinstance(node, ast.Import):
                return self._resolved(alias.name, 0, self._path)
            name = f"{node.module}.{alias.name}" if node.module else alias.name
            return self._resolved(name, node.level, self._path)
        return None

    def home_for_a_new_name(self) -> Path | None:
        """This file, or the one that these tests are named after or import most from."""
        if self._index.is_code(self._path):
            return self._path
        stem = self._path.stem.removeprefix("test_").removesuffix("_test")
        named = [path for path in self._index.code_files if path.stem == stem]
        imported = list(self._imported_code())
        return max(named or imported, key=imported.count, default=None)

    def _imported_code(self) -> Iterator[Path]:
        """A file comes once for each name that is imported from it."""
        for node, alias in _imports(self._tree):
            if isinstance(node, ast.Import):
                path = self._resolved(alias.name, 0, self._path)
            else:
                path = self._resolved(node.module or "", node.level, self._path)
            if path and (self._index.is_code(path) or not path.exists()):
                yield path

    def _resolved(self, name: str, level: int, importer: Path) -> Path | None:
        def remoteness(path: Path) -> tuple[bool, int]:
            return path.parent != importer.parent, len(path.parts)

        found = [path.resolve() for path in self._index.resolve(name, level, importer)]
        return min(found or self._to_be_made(name, level), key=remoteness, default=None)

    def _to_be_made(self, name: str, level: int) -> list[Path]:
        """A module of a package of the project, or the one that these tests are named after."""
        workspace = self._index.workspace
        package, _, last = name.rpartition(".")
        if package or level:
            found = self._index.resolve(package, level, self._path)
            inits = [path for path in found if path.stem == "__init__"]
            if any(last in bound_in(workspace.tree(path) or self._tree) for path in inits):
                return []
            return [path.with_name(f"{last}.py") for path in inits]
        if self._path.stem != f"test_{last}":
            return []
        src = workspace.root / "src"
        folder = src if src.is_dir() else workspace.root
        return [folder / f"{last}.py"]


def _probably_meant(name: str, scope: ast.AST | None) -> str:
    known = bound_in(scope, enter_scopes=False) if scope else ()
    return next((each for each in known if is_a_slip(name, each)), "")


def _given_to(variable: ast.expr, tree: ast.Module) -> ast.expr | None:
    """What it is assigned, or what the fixture of its name gives. Its own function comes first."""
    spelling = ast.unparse(variable)
    functions = (node for node in ast.walk(tree) if isinstance(node, Def))
    around = [function for function in functions if variable in ast.walk(function)]
    for node in itertools.chain.from_iterable(map(ast.walk, [*around, tree])):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == spelling:
            return node.value
        if isinstance(node, Def) and node.name == spelling:
            for part in ast.walk(node):
                if isinstance(part, ast.Return | ast.Yield | ast.Assign) and part.value:
                    return part.value
    return None


def _class_named(name: str, tree: ast.Module | None) -> ast.ClassDef | None:
    if tree is None:
        return None
    classes = (node for node in tree.body if isinstance(node, ast.ClassDef))
    return next((node for node in classes if node.name == name), None)


def _may_have(owner: ast.ClassDef, name: str) -> bool:
    if owner.bases or name.startswith("__"):  # It may well be inherited.
        return True
    members = set(bound_in(owner, enter_scopes=False))
    for node in ast.walk(owner):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            members.add(node.attr)
    return name in members or "__getattr__" in members


def _imports(tree: ast.Module | None) -> Iterator[tuple[Import, ast.alias]]:
    if tree is None:
        return
    for node in ast.walk(tree):
        if isinstance(node, Import):
            for alias in node.names:
                yield node, alias


def _touches(node: ast.stmt | ast.expr, lines: range) -> bool:
    return node.lineno <= lines[-1] and lines[0] <= (node.end_lineno or node.lineno)
