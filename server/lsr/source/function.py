"""Finding a function in a file's text."""

import ast
import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from lsr.core.errors import LsrError
from lsr.source.hooks import describes_a_hook
from lsr.source.lines import colon_after, comments_in, indentation_of, reindent
from lsr.source.text import Edit, LineIndex, apply_edits, with_unix_newlines
from lsr.source.unfinished import parse_unfinished

Def = ast.FunctionDef | ast.AsyncFunctionDef
ScopeNode = Def | ast.ClassDef
_PROTOCOL = re.compile(r"((typing|typing_extensions|t)\.)?Protocol\b")
_USUAL_STEP = "    "


@dataclass(frozen=True)
class Identity:
    """Which function of a file. It stays the same while the file is edited."""

    qualname: str
    role: str = ""
    # Among those with the same name and role, such as the branches of an `if`.
    position: int = 0

    def __str__(self) -> str:
        """As in `Box.size (setter)` or `separator (2)`."""
        marks = filter(None, [self.role, str(self.position + 1) if self.position else ""])
        return " ".join([self.qualname, *(f"({mark})" for mark in marks)])


class Module:
    """A parsed file. `text` has a filler wherever `original` has a `def` with no body yet."""

    def __init__(self, original: str, name: str) -> None:
        self.original = original
        self.name = name
        self.tree, self._filled = parse_unfinished(original, name)
        self.text = self._filled.text
        self.index = LineIndex(self.text)

    def original_offset(self, offset: int) -> int:
        return self._filled.original_offset(offset)

    def in_the_original(self, edits: Iterable[Edit]) -> list[Edit]:
        """Edits that were made for `text`, moved to their places in `original`."""
        return [
            Edit(self.original_offset(edit.start), self.original_offset(edit.end), edit.text)
            for edit in edits
        ]

    def edited(self, edits: Iterable[Edit]) -> str:
        """The original, with edits that were made for `text`."""
        return apply_edits(self.original, self.in_the_original(edits))

    @cached_property
    def functions(self) -> list["Function"]:
        return [
            Function(self, node, parents)
            for node, parents in _definitions(self.tree, ())
            if "overload" not in decorator_names(node)
        ]

    @cached_property
    def by_name(self) -> dict[str, list["Function"]]:
        found: dict[str, list[Function]] = {}
        for function in self.functions:
            found.setdefault(function.qualname, []).append(function)
        return found

    @cached_property
    def starting_at(self) -> dict[tuple[int, str], "Function"]:
        """By the first line and the name, as a code object has them."""
        return {(function.first_line, function.name): function for function in self.functions}

    def with_role(self, qualname: str, role: str) -> list["Function"]:
        return [each for each in self.by_name.get(qualname, []) if each.role == role]

    def named(self, name: str) -> "Function":
        found = self.by_name.get(name)
        if not found:
            found = [each for each in self.functions if each.qualname.endswith(f".{name}")]
        if len(found) > 1:
            lines = ", ".join(str(function.node.lineno) for function in found)
            raise LsrError(
                f"{name} fits several definitions in {self.name}, on lines {lines}",
                f"choose one as {self.name}:LINE",
            )
        if not found:
            close = difflib.get_close_matches(name, [each.qualname for each in self.functions], 1)
            remedy = f"did you mean {close[0]}?" if close else "write its signature first."
            raise LsrError(f"{self.name} has no function named {name}", remedy)
        return found[0]

    def at_line(self, line: int) -> "Function":
        """The innermost function on this line, which counts from 1."""
        found = [each for each in self.functions if each.first_line <= line <= each.last_line]
        if not found and 0 < line <= len(self.index.starts):
            # After Enter, the cursor rests on an indented blank line below the function.
            text = self.index.line(line - 1)
            if text and not text.strip():
                found = [each for each in self.functions if each.last_line == line - 1]
        if not found:
            raise LsrError(
                f"Line {line} of {self.name} is outside any function",
                "put the cursor in the function that you want",
            )
        return found[-1]


@dataclass(frozen=True, eq=False)
class Function:
    module: Module
    node: Def
    parents: tuple[ScopeNode, ...]

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def qualname(self) -> str:
        return ".".join(scope.name for scope in (*self.parents, self.node))

    @property
    def namesakes(self) -> list["Function"]:
        """Itself included. A getter and its setter, say, share a name."""
        return self.module.by_name[self.qualname]

    @property
    def distinct_name(self) -> str:
        return str(self.identity)

    @property
    def identity(self) -> "Identity":
        alike = self.module.with_role(self.qualname, self.role)
        return Identity(self.qualname, self.role, alike.index(self))

    @cached_property
    def role(self) -> str:
        """What tells it from its namesakes: `setter`, `deleter`, an overload's type, or ""."""
        for decorator in self.node.decorator_list:
            match decorator:
                case ast.Attribute(attr="setter" | "deleter" as accessor):
                    return accessor
                case ast.Call(ast.Attribute(attr="register"), [kind]) if self.name == "_":
                    return ast.unparse(kind)
                case ast.Attribute(attr="register") if self.name == "_":
                    parameters = [*self.node.args.posonlyargs, *self.node.args.args]
                    kinds = (each.annotation for each in parameters if each.annotation)
                    return next(map(ast.unparse, kinds), "")
        return ""

    @property
    def first_line(self) -> int:
        return min([self.node.lineno, *(each.lineno for each in self.node.decorator_list)])

    @property
    def last_line(self) -> int:
        return self.node.end_lineno or self.node.lineno

    @property
    def owner(self) -> ast.ClassDef | None:
        parent = self.parents[-1] if self.parents else None
        return parent if isinstance(parent, ast.ClassDef) else None

    @property
    def is_nested(self) -> bool:
        return any(isinstance(parent, Def) for parent in self.parents)

    @property
    def docstring(self) -> str:
        return ast.get_docstring(self.node) or ""

    @property
    def docstring_node(self) -> ast.stmt | None:
        return None if ast.get_docstring(self.node) is None else self.node.body[0]

    @property
    def statements(self) -> list[ast.stmt]:
        return self.node.body[1:] if self.docstring_node else self.node.body

    @cached_property
    def comments(self) -> tuple[str, ...]:
        """Those in the body, each with its `#`."""
        start, end = self.span
        return tuple(comments_in(with_unix_newlines(self.module.text[start:end])))

    @cached_property
    def is_stub(self) -> bool:
        """Whether it has yet to be written. This is LSR's one definition of a stub.

        Its body is a placeholder, and nothing says that it is meant to stay one.
        """
        if not is_placeholder(self.statements):
            return False
        return not (self._is_abstract or self._is_a_documented_hook)

    @property
    def _is_abstract(self) -> bool:
        bases = self.owner.bases if self.owner else []
        if any(_PROTOCOL.match(ast.unparse(base)) for base in bases):
            return True
        # A dispatcher's own body is the case that no implementation covers.
        decorators = decorator_names(self.node)
        return any(name.startswith(("abstract", "singledispatch")) for name in decorators)

    @property
    def _is_a_documented_hook(self) -> bool:
        if self.promises_a_value or any(isinstance(each, ast.Raise) for each in self.statements):
            return False
        return describes_a_hook(self.docstring, self.comments)

    @property
    def promises_a_value(self) -> bool:
        """By its annotation, or by the first word of its docstring."""
        match self.node.returns:
            case None | ast.Constant(value=None):
                return bool(re.match(r"(?i)(return|yield)s?\b", self.docstring))
        return True

    @cached_property
    def header_end(self) -> int:
        return colon_after(self.module.text, self.module.index.start_of(self.node))

    @cached_property
    def is_one_liner(self) -> bool:
        """Whether the body starts on the header's own logical line."""
        body_start = self.module.index.start_of(self.node.body[0])
        between = with_unix_newlines(self.module.text[self.header_end : body_start])
        return "\n" not in between.replace("\\\n", "")

    @cached_property
    def span(self) -> tuple[int, int]:
        """What a new body replaces: from the end of the docstring's or header's line."""
        index = self.module.index
        end = index.end_of_last_line(self.node)
        if self.is_one_liner:
            return self.header_end, end
        kept_end = index.end_of(self.docstring_node) if self.docstring_node else self.header_end
        kept_line = index.line_of(kept_end)
        if self.statements and self.statements[0].lineno - 1 == kept_line:
            return kept_end, end
        return index.end_of_line(kept_line), end

    @cached_property
    def body(self) -> str:
        """The present statements, unindented."""
        if not self.statements:
            return ""
        index = self.module.index
        start, end = self.span
        first_statement = index.start_of(self.statements[0])
        if index.line_of(first_statement) == index.line_of(start):
            start = first_statement
        return reindent(with_unix_newlines(self.module.text[start:end]))

    @cached_property
    def indentation(self) -> tuple[str, str]:
        """The indentation of the body's statements, and the file's step per block."""
        own = self._indent_at(self.node)
        if self.is_one_liner:
            step = self._step_of_the_file()
            return own + step, step
        base = self._indent_at(self.node.body[0])
        step = base.removeprefix(own) if base.startswith(own) else _USUAL_STEP
        return base, step

    def _step_of_the_file(self) -> str:
        for node in ast.walk(self.module.tree):
            if isinstance(node, ScopeNode | ast.If | ast.For):
                outer = self._indent_at(node)
                inner = self._indent_at(node.body[0])
                if inner != outer and inner.startswith(outer):
                    return inner.removeprefix(outer)
        return _USUAL_STEP

    def _indent_at(self, node: ast.stmt) -> str:
        return indentation_of(self.module.index.line(node.lineno - 1))


def decorator_names(node: ScopeNode) -> list[str]:
    called = (each.func if isinstance(each, ast.Call) else each for each in node.decorator_list)
    return [ast.unparse(each).rpartition(".")[2] for each in called]


def is_placeholder(statements: list[ast.stmt]) -> bool:
    """Whether these statements do no work. `Function.is_stub` also asks if that is on purpose."""
    refuses = any(map(_raises_not_implemented, statements))

    def does_no_work(statement: ast.stmt) -> bool:
        match statement:
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                return True
            case ast.Assign(targets=[ast.Name()], value=ast.Constant() | ast.JoinedStr()):
                return refuses  # It is the error's message.
            case ast.Expr(value=ast.Yield(value=None | ast.Constant())):
                return refuses and statement is not statements[0]  # It only makes a generator.
        return _raises_not_implemented(statement)

    return all(map(does_no_work, statements))


def _raises_not_implemented(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Raise) and "NotImplemented" in ast.unparse(statement)


def _definitions(
    node: ast.AST, parents: tuple[ScopeNode, ...]
) -> Iterator[tuple[Def, tuple[ScopeNode, ...]]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Def):
            yield child, parents
        if isinstance(child, ScopeNode):
            yield from _definitions(child, (*parents, child))
        elif not isinstance(child, ast.expr):
            yield from _definitions(child, parents)
