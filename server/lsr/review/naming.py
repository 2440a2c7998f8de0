"""How one file spells the classes and functions of other modules."""

import ast
import functools
from collections.abc import Mapping, Sequence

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
        self.imports: dict[str, None] = {}

    def respelled(self, statements: Sequence[str], origins: Origins) -> list[str]:
        """What the file lacks is noted in `imports`, or else imported on the spot."""
        trees = [parse(each) for each in statements]
        names = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)]
        local = frozenset(node.id for node in names if isinstance(node.ctx, ast.Store))
        for node in names:
            if node.id in origins and node.id not in local:
                node.id = self._spelling(node.id, origins[node.id], local)
        return [ast.unparse(tree) for tree in trees]

    def _spell(self, name: str, origin: str, local: frozenset[str]) -> str:
        if origin.rpartition(".")[2] == self._own and name in self._bound:
            return name
        for spelling in self._through_imports(name, origin):
            if spelling.partition(".")[0] not in local:
                return spelling
        if not self._may_import:
            first, _, rest = (f"{origin}.{name}" if origin else name).partition(".")
            return f"__import__({origin or first!r})" + f".{rest}" * bool(rest)
        alias = name
        taken = self._bound | local
        while alias in taken:  # A plain import would rebind a name that other tests use.
            alias += "_"
        start = f"from {origin} " * bool(origin)
        self.imports[f"{start}import {name}" + f" as {alias}" * (alias != name)] = None
        return alias

    def _through_imports(self, name: str, origin: str) -> list[str]:
        found = []
        package = origin.partition(".")[0]
        for node in self._tree.body:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                bound = alias.asname or alias.name
                source = getattr(node, "module", None) or ""
                is_relative = bool(getattr(node, "level", 0))
                is_kin = is_relative or (source or alias.name).partition(".")[0] == package
                whole = f"{source}.{alias.name}".lstrip(".")
                if not origin:
                    found += [bound] * (isinstance(node, ast.Import) and alias.name == name)
                elif isinstance(node, ast.ImportFrom) and alias.name == name and is_kin:
                    found.append(bound)
                elif alias.name == "*":
                    found += [name] * (source == origin and name in self._uses)
                elif (
                    whole == origin
                    or (is_relative and origin.endswith(f".{whole}"))
                    or (is_kin and f"{bound}.{name}" in self._uses)
                ):
                    found.append(f"{bound}.{name}")
        return found

    @functools.cached_property
    def _uses(self) -> set[str]:
        nodes = ast.walk(self._tree)
        return {ast.unparse(node) for node in nodes if isinstance(node, ast.Name | ast.Attribute)}
