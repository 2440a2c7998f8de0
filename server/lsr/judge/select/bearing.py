"""What the source says of a test's ties to a function. In doubt, there is one."""

import ast
import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lsr.source.function import Def, Function, Scope, decorator_names
from lsr.source.imports import bound_in
from lsr.source.text import parse
from lsr.workspace.index import Index
from lsr.workspace.outline import bound_by, names_in

# Any other decorator may hand the function to a framework, which calls it without naming it.
_INERT_DECORATOR = re.compile(
    r"(cached_)?property|setter|(static|class|abstract)method|dataclass|(lru_)?cache|wraps|overload"
    r"|(async)?contextmanager|fixture|parametrize|skip\w*|xfail|asyncio"
)
# With these, a test can reach code that it does not import.
_WAYS_ROUND_IMPORTS = ("subprocess", "django", "runpy")
_CHECK = re.compile(r"(?i)assert\w*|raises|warns|fail|check\w*|verify\w*|expect\w*")
_FILE_ACCESS = {
    *"open Path exists isfile read_text read_bytes listdir environ getenv connect".split()
}
_CONTAINERS = {"list", "dict", "set", "defaultdict", "Counter", "deque", "OrderedDict", "Queue"}


class Ties:
    """A test is given by its file and its name in there, or "" for the whole file."""

    def __init__(self, index: Index, path: Path, function: Function) -> None:
        self._index = index
        self._path = path
        self._function = function
        self._reaching = index.reaching(path)

    def may_reach(self, file: Path, name: str) -> bool:
        index = self._index
        if file.is_dir() or not index.workspace.tree(file):
            return file.is_dir() or file in self._reaching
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
        return not (self._stateful | _FILE_ACCESS).isdisjoint(re.findall(r"\w+", body))

    def looks_outside(self, file: Path, name: str) -> bool:
        return not _FILE_ACCESS.isdisjoint(self._names_in(file, name))

    def checks_nothing(self, file: Path, name: str) -> bool:
        test = self._index.outline(file).tests.get(name)
        if test is None or any(isinstance(node, ast.Assert) for node in ast.walk(test)):
            return False
        return not any(_CHECK.fullmatch(each.lstrip("_")) for each in names_in(test))

    def inspects(self, file: Path, name: str) -> bool:
        """Whether it hands the function itself to something, or looks for its source."""
        test = self._index.outline(file).tests.get(name)
        if test is None:
            return False
        called = {node.func for node in ast.walk(test) if isinstance(node, ast.Call)}
        uses = (n for n in ast.walk(test) if isinstance(n, ast.Name | ast.Attribute))
        named = {getattr(n, "attr", getattr(n, "id", "")) for n in uses if n not in called}
        looks = {"inspect", "ast", "dis", "__code__", "__file__"} & names_in(test)
        return bool(looks) and bool(named & {self._function.name, self._path.stem})

    def skips_by_the_result(self, file: Path, line: int) -> bool:
        """Whether the skip on this line is conditional on something that the test has computed."""
        module = self._index.workspace.module(file)
        around = (
            [f for f in module.functions if f.first_line <= line <= f.last_line] if module else []
        )
        if not around:
            return False
        owner = around[-1].node
        computed = {*bound_in(owner), *self._users}
        if owner.name.startswith("test"):
            computed -= set(bound_in(owner.args)) - self._users
        for node in ast.walk(module.tree) if module else ():  # Such as `self.result`, in `setUp`.
            if isinstance(node, ast.Assign) and not self._users.isdisjoint(names_in(node.value)):
                computed.update(
                    each.attr for each in node.targets if isinstance(each, ast.Attribute)
                )
        return any(not computed.isdisjoint(names_in(each)) for each in _conditions(owner, line))

    def is_marked_by_the_result(self, file: Path, name: str) -> bool:
        test = self._index.outline(file).tests.get(name)
        marks = test.decorator_list if test else []
        return any(not self._users.isdisjoint(names_in(mark)) for mark in marks)

    def _names_in(self, file: Path, name: str) -> frozenset[str]:
        if test := self._index.outline(file).tests.get(name):
            return names_in(test).union(name.split("::")[:-1])
        return frozenset(re.findall(r"\w+", self._index.text(file)))

    @functools.cached_property
    def _users(self) -> set[str]:
        """The function's name, and each top-level name whose definition leads to it."""
        function = self._function
        names = {function.name, *(parent.name for parent in function.parents[:1])}
        return self._index.spread(names, self._reaching)

    @functools.cached_property
    def _is_handed_over(self) -> bool:
        for statement in self._statements(self._reaching):
            if isinstance(statement, Scope) and statement.name in self._users:
                scopes = (node for node in ast.walk(statement) if isinstance(node, Scope))
                if not statement.name.lower().startswith("test") and any(map(_is_wrapped, scopes)):
                    return True
            elif isinstance(statement, ast.Expr) and not self._users.isdisjoint(
                names_in(statement)
            ):
                return True
        return False

    @functools.cached_property
    def _stateful(self) -> set[str]:
        files = {self._path, *self._index.imported_by(self._path)}
        statements = list(self._statements(files))
        classes = {each.name for each in statements if isinstance(each, ast.ClassDef)}
        names: set[str] = set()
        for statement in statements:
            members = statement.body if isinstance(statement, ast.ClassDef) else [statement]
            for member in members:
                is_field = member is not statement and isinstance(member, ast.AnnAssign)
                if not is_field and _starts_out_empty(member, classes):
                    names |= bound_by(member)
            globals_ = (node for node in ast.walk(statement) if isinstance(node, ast.Global))
            names.update(name for node in globals_ for name in node.names)
        return self._index.spread(names, {*files, *self._reaching})

    def _statements(self, files: Iterable[Path]) -> Iterator[ast.stmt]:
        for path in files:
            yield from (self._index.workspace.tree(path) or parse("")).body


def _is_wrapped(node: Scope) -> bool:
    if any("autouse" in ast.unparse(each) for each in node.decorator_list):
        return True
    return not all(map(_INERT_DECORATOR.fullmatch, decorator_names(node)))


def _starts_out_empty(statement: ast.stmt, classes: set[str]) -> bool:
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
