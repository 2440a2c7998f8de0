"""How one file spells the classes and functions of other modules."""

import ast
import functools
from collections.abc import Iterator, Mapping, Sequence

from lsr.source.importing import Import
from lsr.source.imports import bound_in
from lsr.source.text import parse

# For each name, the module that offers it; or "" if it is a module itself.
Origins = Mapping[str, str]


class Naming:
    def __init__(self, tree: ast.Module, own: str, *, may_import: bool) -> None:
        """`own` is the last part of the file's module name."""
        self._tree = tree
        self._own = own
        self._may_import = may_import
        self._bound = set(bound_in(tree, enter_scopes=False))
        self._spelling = functools.cache(self._spell)
        # The lines that the file needs for the spellings so far.
        self.imports: list[str] = []

    def respelled(self, statements: Sequence[str], origins: Origins) -> list[str]:
        """What the file lacks is noted in `imports`, or else imported on the spot."""
        trees = [parse(each) for each in statements]
        names = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)]
        local = frozenset(node.id for node in names if isinstance(node.ctx, ast.Store))
        for node in names:
            if node.id in origins and node.id not in local:
                node.id = self._spelling(node.id, origins[node.id], local)
        # Given a whole module, `ast.unparse` would write a lone string as a docstring.
        return ["\n".join(map(ast.unparse, tree.body)) for tree in trees]

    def _spell(self, name: str, origin: str, local: frozenset[str]) -> str:
        if origin.rpartition(".")[2] == self._own and name in self._bound:
            return name
        for spelling in self._through_imports(name, origin):
            if spelling.partition(".")[0] not in local:
                return spelling
        if self._may_import:
            return self._add_import(name, origin, local)
        return _imported_on_the_spot(name, origin)

    def _add_import(self, name: str, origin: str, local: frozenset[str]) -> str:
        """Gives the name under which it is imported."""
        alias = name
        taken = self._bound | local
        while alias in taken:  # A plain import would rebind a name that other tests use.
            alias += "_"
        line = f"from {origin} import {name}" if origin else f"import {name}"
        if alias != name:
            line += f" as {alias}"
        if line not in self.imports:
            self.imports.append(line)
        return alias

    def _through_imports(self, name: str, origin: str) -> Iterator[str]:
        for node in self._tree.body:
            if not isinstance(node, Import):
                continue
            for alias in node.names:
                if spelling := self._through(node, alias, name, origin):
                    yield spelling

    def _through(self, node: Import, alias: ast.alias, name: str, origin: str) -> str:
        """The spelling that this one import allows, or ""."""
        bound = alias.asname or alias.name
        if not origin:
            return bound if isinstance(node, ast.Import) and alias.name == name else ""
        source = ""
        is_relative = False
        if isinstance(node, ast.ImportFrom):
            source = node.module or ""
            is_relative = node.level > 0
        # A package often offers what one of its modules defines.
        is_same_package = is_relative or _package(source or alias.name) == _package(origin)
        if isinstance(node, ast.ImportFrom) and alias.name == name and is_same_package:
            return bound
        if alias.name == "*":
            return name if source == origin and name in self._uses else ""
        module = f"{source}.{alias.name}".lstrip(".")
        is_the_origin = module == origin or (is_relative and origin.endswith(f".{module}"))
        dotted = f"{bound}.{name}"
        if is_the_origin or (is_same_package and dotted in self._uses):
            return dotted
        return ""

    @functools.cached_property
    def _uses(self) -> set[str]:
        nodes = ast.walk(self._tree)
        return {ast.unparse(node) for node in nodes if isinstance(node, ast.Name | ast.Attribute)}


def _package(module: str) -> str:
    return module.partition(".")[0]


def _imported_on_the_spot(name: str, origin: str) -> str:
    """`__import__` gives the top package, so the rest of the path follows it."""
    dotted = f"{origin}.{name}" if origin else name
    package, dot, rest = dotted.partition(".")
    return f"__import__({origin or package!r}){dot}{rest}"
