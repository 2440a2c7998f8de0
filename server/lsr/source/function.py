"""Finding a function in a file's text."""

import ast
import bisect
import difflib
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from lsr.core.errors import LsrError
from lsr.source.lines import bodiless_headers, colon_after, comments_in, reindent
from lsr.source.text import Edit, LineIndex, apply_edits, parse, with_unix_newlines

Def = ast.FunctionDef | ast.AsyncFunctionDef
Scope = Def | ast.ClassDef
_FILLER = " ..."
_SAYS_HOOK = re.compile(
    r"(?i)^(an? )?(\w+ )?(hook|extension point)\b(?= *($|[:,;(-]|(for|that|which|to|called|run)\b))"
    r"|\bsubclass(es)? (may|can|should)\b|\b(for|in|by) (a )?subclass(es)?\b"
    r"|^override\b.* (to|if)\b|^(\w+ )?(to )?be overridden\b|\bunless overridden\b"
)
_IS_A_PROTOCOL = re.compile(r"((typing|typing_extensions|t)\.)?Protocol\b")
_SAYS_IDLE = re.compile(r"(?i)\b(do(es)? nothing|no-?op|intentionally (left )?(empty|blank))\b")
_CONDITION = re.compile(r"(?i)\b(if|when|unless|otherwise|else|or|for|on)\b")


class Module:
    """A parsed file. `text` has a filler wherever `original` has a `def` with no body yet."""

    def __init__(self, original: str, name: str) -> None:
        self.original = original
        self.name = name
        self.text = original
        self._fillers: list[int] = []
        while True:
            try:
                self.tree = parse(self.text)
                break
            except SyntaxError as error:
                self._fill_absent_body(error)
        self.index = LineIndex(self.text)

    def _fill_absent_body(self, error: SyntaxError) -> None:
        absent = re.search(r"after function definition on line (\d+)", error.msg)
        if not absent:
            version = "{}.{}".format(*sys.version_info)
            raise LsrError(
                f"{self.name} has a syntax error on line {error.lineno or 1} ({error.msg})",
                f"fix "
                f"it, or install LSR under a newer Python than {version} if the syntax is newer",
            )
        # All at once, since a parse for each would be slow with many.
        first = colon_after(self.text, LineIndex(self.text).starts[int(absent[1]) - 1])
        places = [first, *(at for at in bodiless_headers(self.text) if at > first)]
        pieces = [self.text[a:b] for a, b in itertools.pairwise([0, *places, len(self.text)])]
        self.text = _FILLER.join(pieces)
        moved = [at + len(_FILLER) * bisect.bisect(places, at) for at in self._fillers]
        self._fillers = moved + [at + number * len(_FILLER) for number, at in enumerate(places)]

    def original_offset(self, offset: int) -> int:
        return offset - sum(min(len(_FILLER), offset - at) for at in self._fillers if at < offset)

    def edited(self, edits: Iterable[Edit]) -> str:
        """The original, with edits that were made for `text`."""
        at = self.original_offset
        return apply_edits(self.original, [Edit(at(e.start), at(e.end), e.text) for e in edits])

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

    def named(self, name: str) -> "Function":
        found = [function for function in self.functions if function.qualname == name] or [
            function for function in self.functions if function.qualname.endswith("." + name)
        ]
        if len(found) > 1:
            lines = ", ".join(str(function.node.lineno) for function in found)
            raise LsrError(
                f"{name} fits several definitions in {self.name}, on lines {lines}",
                f"choose one as {self.name}:LINE",
            )
        if not found:
            close = difflib.get_close_matches(name, [each.qualname for each in self.functions], 1)
            remedy = f"did you mean {close[0]}?" if close else "write its signature first."
            raise LsrError(f"{self.name} has no function named {name}", f"{remedy}")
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
    parents: tuple[Scope, ...]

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
    def is_stub(self) -> bool:
        """It has only a placeholder for a body, and nothing says that it is meant to stay so."""
        if not is_placeholder(self.statements):
            return False
        bases = [ast.unparse(base) for base in self.owner.bases] if self.owner else []
        # A dispatcher's own body is the case that no implementation covers.
        is_abstract = any(map(_IS_A_PROTOCOL.match, bases)) or any(
            name.startswith(("abstract", "singledispatch")) for name in decorator_names(self.node)
        )
        return not (is_abstract or self._is_a_documented_hook)

    @property
    def _is_a_documented_hook(self) -> bool:
        if self.promises_a_value or any(isinstance(each, ast.Raise) for each in self.statements):
            return False
        comments = comments_in(with_unix_newlines(self.module.text[slice(*self.span)]))
        texts = [" ".join(self.docstring.split()), *(each.lstrip("# ") for each in comments)]
        sentences = [each.strip() for text in texts for each in text.split(".")]
        return any(
            _SAYS_HOOK.search(each) or (_SAYS_IDLE.search(each) and not _CONDITION.search(each))
            for each in sentences
        )

    @property
    def promises_a_value(self) -> bool:
        returns = getattr(self.node.returns, "value", self.node.returns) is not None
        return returns or bool(re.match(r"(?i)(return|yield)s?\b", self.docstring))

    @cached_property
    def header_end(self) -> int:
        return colon_after(self.module.text, self.module.index.start_of(self.node))

    @cached_property
    def is_one_liner(self) -> bool:
        index = self.module.index
        between = self.module.text[self.header_end : index.start_of(self.node.body[0])]
        return not re.search(r"[\r\n]", re.sub(r"\\(\r\n|\r|\n)", "", between))

    @cached_property
    def span(self) -> tuple[int, int]:
        """What a new body replaces: from the end of the docstring's or header's line."""
        index = self.module.index
        end = index.end_of_line(self.last_line - 1)
        if self.is_one_liner:
            return self.header_end, end
        kept = index.end_of(self.docstring_node) if self.docstring_node else self.header_end
        if self.statements and self.statements[0].lineno - 1 == index.line_of(kept):
            return kept, end
        return index.end_of_line(index.line_of(kept)), end

    @cached_property
    def body(self) -> str:
        """The present statements, unindented."""
        if not self.statements:
            return ""
        start, end = self.span
        first = self.module.index.start_of(self.statements[0])
        shares_line = self.module.index.line_of(first) == self.module.index.line_of(start)
        return reindent(with_unix_newlines(self.module.text[first if shares_line else start : end]))

    @cached_property
    def indentation(self) -> tuple[str, str]:
        """The indentation of the body's statements, and the file's step per block."""
        own = self._indent_at(self.node)
        if not self.is_one_liner:
            base = self._indent_at(self.node.body[0])
            return base, base[len(own) :] if base.startswith(own) else "    "
        for node in ast.walk(self.module.tree):
            if isinstance(node, Scope | ast.If | ast.For):
                outer = self._indent_at(node)
                inner = self._indent_at(node.body[0])
                if inner != outer and inner.startswith(outer):
                    return own + inner[len(outer) :], inner[len(outer) :]
        return own + "    ", "    "

    def _indent_at(self, node: ast.stmt) -> str:
        line = self.module.index.line(node.lineno - 1)
        return line[: len(line) - len(line.lstrip(" \t\f"))].rpartition("\f")[2]


def decorator_names(node: Scope) -> list[str]:
    called = (each.func if isinstance(each, ast.Call) else each for each in node.decorator_list)
    return [ast.unparse(each).rpartition(".")[2] for each in called]


def is_placeholder(statements: list[ast.stmt]) -> bool:
    raises = any(
        isinstance(each, ast.Raise) and "NotImplemented" in ast.unparse(each) for each in statements
    )

    def is_empty(statement: ast.stmt) -> bool:
        match statement:
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                return True
            case ast.Raise():
                return "NotImplemented" in ast.unparse(statement)
            # The error's message, and a `yield` that only makes the stub a generator.
            case ast.Assign(targets=[ast.Name()], value=ast.Constant() | ast.JoinedStr()):
                return raises
            case ast.Expr(value=ast.Yield(value=None | ast.Constant())):
                return raises and statement is not statements[0]
        return False

    return all(map(is_empty, statements))


def _definitions(
    node: ast.AST, parents: tuple[Scope, ...]
) -> Iterator[tuple[Def, tuple[Scope, ...]]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Def):
            yield child, parents
        if not isinstance(child, ast.expr):
            yield from _definitions(
                child, (*parents, child) if isinstance(child, Scope) else parents
            )
