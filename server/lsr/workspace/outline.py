"""What one file defines and tests, arranged so that a question about a name is quick."""

import ast
import weakref
from collections import defaultdict

from lsr.source.function import Def, ScopeNode

_NAME_FIELDS = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg", ast.alias: "name"}
# Weak, so that the tree of an edited text is not kept for its sake.
_names = weakref.WeakKeyDictionary[ast.AST, frozenset[str]]()
_outlines = weakref.WeakKeyDictionary[ast.Module, "Outline"]()


def names_in(node: ast.AST) -> frozenset[str]:
    """Every identifier that a piece of code mentions, parameters (and so fixtures) included."""
    names = _names.get(node)
    if names is None:
        named = (each for each in ast.walk(node) if type(each) in _NAME_FIELDS)
        names = frozenset(getattr(each, _NAME_FIELDS[type(each)]) for each in named)
        _names[node] = names
    return names


def bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ScopeNode):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return set()
    stores = (each for each in ast.walk(statement) if isinstance(each, ast.Name))
    return {each.id for each in stores if isinstance(each.ctx, ast.Store)}


class Outline:
    def __init__(self, statements: list[ast.stmt]) -> None:
        self.defined = {node.name for node in statements if isinstance(node, ScopeNode)}
        self.imported: dict[str, ast.ImportFrom] = {}
        # For each name, the top-level names that are defined with it or stand for it.
        self.users: dict[str, set[str]] = defaultdict(set)
        # By their names within the file, such as `TestCart::test_total`.
        self.tests: dict[str, Def] = {}
        self._tests_by_name_used: dict[str, list[str]] = defaultdict(list)
        for node in statements:
            if isinstance(node, ast.ImportFrom):
                self._add_import(node)
            elif bound := bound_by(node):
                for name in names_in(node):
                    self.users[name] |= bound
        self._add_tests("", statements)

    def tests_using(self, names: set[str]) -> dict[str, Def]:
        """The tests that mention any of these names, in the file's order."""
        using = {test for name in names for test in self._tests_by_name_used.get(name, [])}
        in_order = sorted(using, key=lambda test: self.tests[test].lineno)
        return {test: self.tests[test] for test in in_order}

    def _add_import(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            self.imported.setdefault(alias.name, node)
            if alias.asname:
                self.users[alias.name].add(alias.asname)

    def _add_tests(self, prefix: str, statements: list[ast.stmt]) -> None:
        for node in statements:
            if isinstance(node, ast.ClassDef):
                self._add_tests(f"{prefix}{node.name}::", node.body)
            elif isinstance(node, Def) and node.name.startswith("test"):
                self.tests[prefix + node.name] = node
                for name in names_in(node):
                    self._tests_by_name_used[name].append(prefix + node.name)


_EMPTY = Outline([])


def outline_of(tree: ast.Module | None) -> Outline:
    if tree is None:
        return _EMPTY
    if tree not in _outlines:
        _outlines[tree] = Outline(tree.body)
    return _outlines[tree]
