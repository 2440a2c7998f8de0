"""Functions that a file imports or calls, and that do not exist."""

import ast
import builtins
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lsr.plan.stubbing import header_for
from lsr.prompt.importable import import_line
from lsr.source.function import Def, Module
from lsr.source.imports import bound_in, is_standard_name
from lsr.workspace.index import Index


@dataclass(frozen=True)
class Missing:
    name: str
    path: Path  # Where it belongs.
    owner: str  # Its class, or "".
    header: str
    user: Path
    # What the file that uses it has yet to import, or "".
    import_line: str

    @property
    def qualname(self) -> str:
        return f"{self.owner}.{self.name}".lstrip(".")

    def is_named_in(self, messages: str) -> bool:
        """As what an import or a call has not found."""
        owner = rf"'{self.owner}' (object )?" if self.owner else r"module '[\w.]+' "
        complaint = rf"(cannot import name|{owner}has no attribute|NameError: name) '{self.name}'"
        module = rf"(No module named|cannot import name) '([\w.]*\.)?{self.path.stem}'"
        return bool(
            re.search(complaint if self.path.exists() else f"{complaint}|{module}", messages)
        )


def missing_in(
    index: Index, path: Path, lines: range, *, all_imports: bool = False
) -> list[Missing]:
    """On these lines, from 1. A file does not load while any of its imports is missing."""
    tree = index.workspace.tree(path)
    return _Finder(index, path, tree).find(lines, all_imports=all_imports) if tree else []


class _Finder:
    def __init__(self, index: Index, path: Path, tree: ast.Module) -> None:
        self._index = index
        self._path = path
        self._tree = tree

    def find(self, lines: range, *, all_imports: bool) -> list[Missing]:
        found: list[Missing | None] = []
        for statement in self._tree.body:
            is_near = statement.lineno <= lines[-1] and lines[0] <= (statement.end_lineno or 0)
            if not (is_near or (all_imports and isinstance(statement, ast.ImportFrom))):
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
        if home := self._module_named(ast.unparse(called.value)):
            return self._lacking(home, called.attr, ast.unparse(called))
        return self._of_method(called)

    def _of_name(self, name: str) -> Missing | None:
        if origin := self._origin(name):
            return self._lacking(*origin, name)
        known = {*bound_in(self._tree), *vars(builtins)}
        if name in known or "*" in known or is_standard_name(name) or not (home := self._home()):
            return None
        line = "" if home == self._path else import_line(self._index, self._path, home, name)
        return self._lacking(home, name, name, line)

    def _lacking(self, home: Path, name: str, spelling: str, line: str = "") -> Missing | None:
        module = self._index.workspace.module(home) if self._index.is_code(home) else None
        if not (module := module or (None if home.exists() else Module("", ""))):
            return None
        owners = (node.value for node in ast.walk(self._tree) if isinstance(node, ast.Attribute))
        is_no_function = name[0].isupper() or name == "*" or spelling in map(ast.unparse, owners)
        is_submodule = home.stem == "__init__" and self._index.resolve(name, 1, home)
        if (
            is_no_function
            or is_submodule
            or {name, "*", "__getattr__"} & {*bound_in(module.tree, enter_scopes=False)}
        ):
            return None
        calls = [each for each in self._calls() if ast.unparse(each.func) == spelling]
        return Missing(name, home, "", self._header(name, calls, ""), self._path, line)

    def _of_method(self, called: ast.Attribute) -> Missing | None:
        owner = self._class_of(called.value)
        name = called.attr
        home, real = self._origin(owner) or (self._path, owner)
        module = self._index.workspace.module(home) if self._index.is_code(home) else None
        classes = (n for n in (module.tree.body if module else ()) if isinstance(n, ast.ClassDef))
        node = next((each for each in classes if each.name == real), None)
        if node is None or node.bases or name.startswith("__"):  # A base may well have it.
            return None
        stored = (n for n in ast.walk(node) if isinstance(getattr(n, "ctx", None), ast.Store))
        if {name, "__getattr__"} & {
            *bound_in(node, enter_scopes=False),
            *(getattr(n, "attr", "") for n in stored),
        }:
            return None
        calls = [each for each in self._calls() if getattr(each.func, "attr", "") == name]
        first = "cls" if ast.unparse(called.value) == owner else "self"
        return Missing(name, home, real, self._header(name, calls, first), self._path, "")

    def _class_of(self, value: ast.expr, depth: int = 0) -> str:
        """Of `Cart()`, or of a variable or a fixture that was given one."""
        spelling = ast.unparse(value.func if isinstance(value, ast.Call) else value)
        if isinstance(value, ast.Call) or spelling[0].isupper() or depth > 2:
            return spelling
        conftests = (folder / "conftest.py" for folder in self._path.parents[:3])
        for tree in filter(None, [self._tree, *map(self._index.workspace.tree, conftests)]):
            around = (n for n in ast.walk(tree) if isinstance(n, Def) and _holds(n, value))
            for node in itertools.chain(*map(ast.walk, around), ast.walk(tree)):
                if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == spelling:
                    return self._class_of(node.value, depth + 1)
                is_fixture = isinstance(node, Def) and node.name == spelling
                for part in ast.walk(node) if is_fixture else ():
                    if isinstance(part, ast.Return | ast.Yield | ast.Assign) and part.value:
                        return self._class_of(part.value, depth + 1)
        return ""

    def _origin(self, name: str) -> tuple[Path, str] | None:
        """The file that a name is imported from, and its name there."""
        conftests = (folder / "conftest.py" for folder in self._path.parents[:3])
        for path in (self._path, *(conftests if name[:1].isupper() else ())):
            for node, alias in _imports(self._index.workspace.tree(path)):
                if isinstance(node, ast.ImportFrom) and (alias.asname or alias.name) == name:
                    home = self._resolved(node.module or "", node.level, path)
                    return (home, alias.name) if home else None
        return None

    def _module_named(self, spelling: str) -> Path | None:
        for node, alias in _imports(self._tree):
            if (alias.asname or alias.name) == spelling:
                name = f"{getattr(node, 'module', None) or ''}.{alias.name}".lstrip(".")
                return self._resolved(name, getattr(node, "level", 0), self._path)
        return None

    def _home(self) -> Path | None:
        """For a name that is not imported: this file, or the one that these tests are about."""
        if self._index.is_code(self._path):
            return self._path
        sources = [
            self._resolved(
                getattr(node, "module", alias.name) or "", getattr(node, "level", 0), self._path
            )
            for node, alias in _imports(self._tree)
        ]
        stem = self._path.stem.removeprefix("test_").removesuffix("_test")
        named = [path for path in self._index.code_files if path.stem == stem]
        used = [
            path for path in sources if path and (self._index.is_code(path) or not path.exists())
        ]
        return max([*named, *used], key=lambda p: (p in named, used.count(p)), default=None)

    def _resolved(self, name: str, level: int, importer: Path) -> Path | None:
        found = [path.resolve() for path in self._index.resolve(name, level, importer)]
        paths = found or self._to_be_made(name, level)
        return min(
            paths, key=lambda path: (path.parent != importer.parent, len(path.parts)), default=None
        )

    def _to_be_made(self, name: str, level: int) -> list[Path]:
        """A module of a package of the project, or the one that these tests are named after."""
        package, _, last = name.rpartition(".")
        if package or level:
            found = self._index.resolve(package, level, self._path)
            inits = [p for p in found if p.stem == "__init__"]
            is_bound = any(
                last in bound_in(self._index.workspace.tree(p) or self._tree) for p in inits
            )
            return [] if is_bound else [path.with_name(f"{last}.py") for path in inits]
        root = self._index.workspace.root
        is_subject = self._path.stem == f"test_{last}"
        return [(root / "src" if (root / "src").is_dir() else root) / f"{last}.py"] * is_subject

    def _calls(self) -> Iterator[ast.Call]:
        return (node for node in ast.walk(self._tree) if isinstance(node, ast.Call))

    def _header(self, name: str, calls: list[ast.Call], first: str) -> str:
        awaited = (node.value for node in ast.walk(self._tree) if isinstance(node, ast.Await))
        return header_for(name, calls, first, is_async=any(each in calls for each in awaited))


def _imports(tree: ast.Module | None) -> Iterator[tuple[ast.stmt, ast.alias]]:
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from ((node, alias) for alias in node.names)


def _holds(function: Def, value: ast.expr) -> bool:
    return value in ast.walk(function)


def _touches(node: ast.stmt | ast.expr, lines: range) -> bool:
    return node.lineno <= lines[-1] and lines[0] <= (node.end_lineno or node.lineno)
