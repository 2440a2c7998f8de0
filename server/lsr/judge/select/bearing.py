"""What the source says of a test's ties to a function. In doubt, there is one."""

import ast
import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsr.core.ids import TestId
from lsr.source.function import Def, Function, ScopeNode, decorator_names
from lsr.source.imports import bound_in
from lsr.workspace.index import Index
from lsr.workspace.outline import bound_by, names_in
from lsr_sandbox.messages import CaseRecord

# Any other decorator may hand the function to a framework, which calls it without naming it.
_INERT_DECORATOR = re.compile(
    r"(cached_)?property|setter|(static|class|abstract)method|dataclass|(lru_)?cache|wraps|overload"
    r"|(async)?contextmanager|fixture|parametrize|skip\w*|xfail|asyncio"
)
# With these, a test can reach code that it does not import.
_WAYS_ROUND_IMPORTS = ("subprocess", "django", "runpy")
_CHECK = re.compile(r"(?i)assert\w*|raises|warns|fail|check\w*|verify\w*|expect\w*")
_OUTSIDE_ACCESS = frozenset(
    "open Path exists isfile read_text read_bytes listdir environ getenv connect".split()
)
_INTROSPECTION = frozenset({"inspect", "ast", "dis", "__code__", "__file__"})
_CONTAINERS = {"list", "dict", "set", "defaultdict", "Counter", "deque", "OrderedDict", "Queue"}


def place_of(result: CaseRecord) -> tuple[Path, str]:
    """A test, in the form that `Ties` takes."""
    return Path(result["path"]), TestId(result["key"]).name


class Ties:
    """A test is given by its file and its name in there, or "" for the whole file."""

    def __init__(self, index: Index, path: Path, function: Function) -> None:
        self._index = index
        self._path = path
        self._function = function
        self._reaching = index.reaching(path)

    def may_reach(self, file: Path, name: str) -> bool:
        index = self._index
        if file.is_dir():
            return True
        if not index.workspace.tree(file):
            return file in self._reaching
        if not file.is_relative_to(index.workspace.root):
            return True
        if any(index.mentions(file, word) for word in _WAYS_ROUND_IMPORTS):
            return True
        if file.name == "conftest.py":
            return True
        if file not in self._reaching:
            return False
        if self._is_handed_over:
            return True
        return not self._users.isdisjoint(self._names_in(file, name))

    def uses_state(self, file: Path, name: str) -> bool:
        """Whether it leads to a variable of the project that outlives a call."""
        return not self._stateful.isdisjoint(self._names_in(file, name))

    def body_uses_state(self, body: str) -> bool:
        return not (self._stateful | _OUTSIDE_ACCESS).isdisjoint(re.findall(r"\w+", body))

    def looks_outside(self, file: Path, name: str) -> bool:
        """Whether it may see a file, the environment or a server."""
        return not _OUTSIDE_ACCESS.isdisjoint(self._names_in(file, name))

    def checks_nothing(self, file: Path, name: str) -> bool:
        test = self._index.outline(file).tests.get(name)
        if test is None or any(isinstance(node, ast.Assert) for node in ast.walk(test)):
            return False
        return not any(_CHECK.fullmatch(each.lstrip("_")) for each in names_in(test))

    def inspects(self, file: Path, name: str) -> bool:
        """Whether it looks into the function or its module, as by reading the source."""
        test = self._index.outline(file).tests.get(name)
        if test is None or _INTROSPECTION.isdisjoint(names_in(test)):
            return False
        return not _named_but_not_called(test).isdisjoint({self._function.name, self._path.stem})

    def skips_by_the_result(self, file: Path, line: int) -> bool:
        """Whether the skip on this line is conditional on something that the test has computed."""
        module = self._index.workspace.module(file)
        if module is None:
            return False
        around = [each for each in module.functions if each.first_line <= line <= each.last_line]
        if not around:
            return False
        innermost = around[-1].node
        computed = {*bound_in(innermost), *self._users}
        if innermost.name.startswith("test"):  # Its parameters are fixtures.
            computed -= set(bound_in(innermost.args)) - self._users
        computed.update(self._attributes_with_a_result(module.tree))
        conditions = _conditions(innermost, line)
        return any(not computed.isdisjoint(names_in(each)) for each in conditions)

    def _attributes_with_a_result(self, tree: ast.Module) -> Iterator[str]:
        """Such as `self.result`, assigned in `setUp`."""
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and self._leads_to_the_function(node.value):
                yield from (each.attr for each in node.targets if isinstance(each, ast.Attribute))

    def is_marked_by_the_result(self, file: Path, name: str) -> bool:
        test = self._index.outline(file).tests.get(name)
        marks = test.decorator_list if test else []
        return any(map(self._leads_to_the_function, marks))

    def _leads_to_the_function(self, node: ast.AST) -> bool:
        return not self._users.isdisjoint(names_in(node))

    def _names_in(self, file: Path, name: str) -> frozenset[str]:
        if test := self._index.outline(file).tests.get(name):
            classes = name.split("::")[:-1]
            return names_in(test).union(classes)
        return frozenset(re.findall(r"\w+", self._index.text(file)))

    @functools.cached_property
    def _users(self) -> set[str]:
        """The function's name, and each top-level name whose definition leads to it."""
        function = self._function
        names = {function.name}
        if function.parents:
            outermost = function.parents[0]
            names.add(outermost.name)
        return self._index.spread(names, self._reaching)

    @functools.cached_property
    def _is_handed_over(self) -> bool:
        """Whether a decorator or a top-level call may have given the function to a framework."""
        return any(map(self._hands_it_over, self._statements(self._reaching)))

    def _hands_it_over(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Expr):
            return self._leads_to_the_function(statement)
        if not isinstance(statement, ScopeNode) or statement.name not in self._users:
            return False
        if statement.name.lower().startswith("test"):
            return False
        return any(_is_wrapped(node) for node in ast.walk(statement) if isinstance(node, ScopeNode))

    @functools.cached_property
    def _stateful(self) -> set[str]:
        """The variables that outlive a call, and each top-level name that leads to one."""
        files = {self._path, *self._index.imported_by(self._path)}
        statements = list(self._statements(files))
        classes = {each.name for each in statements if isinstance(each, ast.ClassDef)}
        names = {name for each in statements for name in _variables_in(each, classes)}
        return self._index.spread(names, {*files, *self._reaching})

    def _statements(self, files: Iterable[Path]) -> Iterator[ast.stmt]:
        for path in files:
            if tree := self._index.workspace.tree(path):
                yield from tree.body


def _named_but_not_called(test: Def) -> set[str]:
    called = {node.func for node in ast.walk(test) if isinstance(node, ast.Call)}
    others = [node for node in ast.walk(test) if node not in called]
    names = {node.id for node in others if isinstance(node, ast.Name)}
    attributes = {node.attr for node in others if isinstance(node, ast.Attribute)}
    return names | attributes


def _is_wrapped(node: ScopeNode) -> bool:
    if any("autouse" in ast.unparse(each) for each in node.decorator_list):
        return True
    return not all(map(_INERT_DECORATOR.fullmatch, decorator_names(node)))


def _variables_in(statement: ast.stmt, classes: set[str]) -> Iterator[str]:
    """Those of a module or a class that this top-level statement defines or declares global."""
    definitions = [statement]
    if isinstance(statement, ast.ClassDef):
        # An annotated member is a field, of which each instance has its own.
        definitions = [each for each in statement.body if not isinstance(each, ast.AnnAssign)]
    for definition in definitions:
        if _defines_a_variable(definition, classes):
            yield from bound_by(definition)
    for node in ast.walk(statement):
        if isinstance(node, ast.Global):
            yield from node.names


def _defines_a_variable(statement: ast.stmt, classes: set[str]) -> bool:
    """As opposed to a constant, to judge by its first value and its name."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return False
    match statement.value:
        case ast.List(elts=[]) | ast.Dict(keys=[]):
            return True
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name in _CONTAINERS or name in classes
        case ast.Constant(value=value):
            return not value and not any(name.isupper() for name in bound_by(statement))
        case ast.List() | ast.Dict() | ast.Set():
            return not any(name.isupper() or name == "__all__" for name in bound_by(statement))
    return False


def _conditions(function: Def, line: int) -> Iterator[ast.AST]:
    """What decides whether this line runs."""

    def holds(node: ast.stmt | ast.ExceptHandler) -> bool:
        return node.lineno <= line <= (node.end_lineno or node.lineno)

    for node in ast.walk(function):
        if isinstance(node, ast.If | ast.While) and holds(node):
            yield node.test
        elif isinstance(node, ast.Match) and holds(node):
            yield node.subject
        elif isinstance(node, ast.Try) and any(map(holds, node.handlers)):
            yield from node.body
