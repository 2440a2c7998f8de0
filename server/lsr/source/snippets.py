"""The Python statements in a chat reply, wherever they stand among its prose and fences."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from lsr.source.imports import bound_in
from lsr.source.lines import reindent, rows
from lsr.source.text import LineIndex, parse

FENCE = re.compile(r"^[ \t]*(```|~~~)", re.MULTILINE)
# Only what may define or fill something. Each other line is passed over without parsing.
_MAY_BE_CODE = re.compile(
    r"[ \t]*(@\w|(async|def|class|import|from|for|while|if|try|with)\b"
    r"|[\w, ()]+(:[^=\n]+)?[-+*|]?=|\w+[\[.])"
)
_GOES_ON = re.compile(r"\s*(else|elif|except|finally)\b")


@dataclass(frozen=True, eq=False)
class Snippet:
    """One statement, unindented."""

    text: str
    tree: ast.Module
    # How many fences stand above it.
    block: int

    @property
    def node(self) -> ast.stmt:
        return self.tree.body[0]


def snippets_in(reply: str) -> Iterator[Snippet]:
    at = 0
    block = 0
    while at < len(reply):
        if FENCE.match(reply, at):
            block += 1
        elif _MAY_BE_CODE.match(reply, at):
            written = _statement_at_the_start(reply[at:])
            if snippet := _parsed(written, block):
                yield snippet
                at += len(written)
                continue
        at = reply.find("\n", at) + 1 or len(reply)


def _statement_at_the_start(text: str) -> str:
    """With its decorators and all its clauses, and without the comments below it."""
    end = 0
    length = 0
    margin = None
    is_decorated = False
    for row in rows(text):
        if FENCE.match(row.text) and not row.in_string:
            break
        if row.starts_statement and (margin is None or len(row.indent) <= margin):
            if margin is not None and not (is_decorated or _GOES_ON.match(row.text)):
                break
            margin = len(row.indent)
            is_decorated = row.text.lstrip().startswith("@")
        length += len(row.text)
        if row.starts_statement or row.continues:
            end = length
    return text[:end]


def _parsed(written: str, block: int) -> Snippet | None:
    text = reindent(written.rstrip().removesuffix("```"))
    try:
        tree = parse(text)
    except SyntaxError:
        return None
    return Snippet(text, tree, block) if tree.body else None


def text_of(node: ast.stmt, index: LineIndex) -> str:
    """With its decorators, and unindented."""
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return reindent(index.text[index.starts[first - 1] : index.end_of_last_line(node)])


def defined_by(node: ast.stmt) -> set[str]:
    return set(bound_in(ast.Module([node], []), enter_scopes=False))
