"""From a body that passes to one that a person would commit."""

import ast
import sys
from collections.abc import Iterator

from lsr.prompt.context import is_reminder
from lsr.source.function import Function
from lsr.source.imports import missing_imports, visible_names
from lsr.source.lines import comments_in, reindent
from lsr.source.merging import Merge
from lsr.source.text import LineIndex, parse, with_unix_newlines


def with_imports_on_top(function: Function, body: str) -> str:
    """Without the imports that the file has or will get, or that nothing uses. All else stays."""
    while shorter := next(_without_an_import(function, body), None):
        body = shorter
    return body


def with_users_comments(function: Function, body: str) -> str:
    start, end = function.span
    comments = comments_in(with_unix_newlines(function.module.text[start:end]))
    if not function.is_stub and not {*comments} <= {*comments_in(body)}:
        body = reindent(Merge(function.body, body).text())
    lost = [each for each in comments if each not in comments_in(body) and not is_reminder(each)]
    return "".join(f"{each}\n" for each in lost) + body


def _without_an_import(function: Function, body: str) -> Iterator[str]:
    """Only of the body's own block: one in a `try` or under a condition is there for a reason."""
    own = {line.strip() for line in function.body.splitlines()}
    index = LineIndex(body)
    block = parse(body).body
    for statement in block if len(block) > 1 else ():
        lines = range(statement.lineno - 1, statement.end_lineno or statement.lineno)
        is_alone = "\n".join(map(index.line, lines)) == ast.get_source_segment(body, statement)
        if is_alone and index.line(lines[0]) not in own:
            shorter = _without(body, statement)
            if _may_move(function, statement, shorter):
                yield shorter


def _may_move(function: Function, statement: ast.stmt, rest: str) -> bool:
    """An import that the file has, that is not used, or that LSR would add by itself."""
    if not isinstance(statement, ast.Import | ast.ImportFrom) or vars(statement).get("level"):
        return False
    above = (node for node in function.module.tree.body if isinstance(node, type(statement)))
    present = {line for node in above for _, line in _bindings(node)}
    present |= {*missing_imports(function, rest)}
    used = {node.id for node in ast.walk(parse(rest)) if isinstance(node, ast.Name)}
    return all(
        line in present
        or (name not in used | visible_names(function) and _is_standard(line.split()[1]))
        for name, line in _bindings(statement)
    )


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def _bindings(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    start = f"from {'.' * node.level}{node.module} " if isinstance(node, ast.ImportFrom) else ""
    for alias in node.names:
        yield alias.asname or alias.name.partition(".")[0], f"{start}import {ast.unparse(alias)}"


def _without(body: str, statement: ast.stmt) -> str:
    lines = body.split("\n")
    first = statement.lineno - 1
    last = statement.end_lineno or statement.lineno
    while first and lines[first - 1].lstrip().startswith("#"):
        first -= 1
    if (
        last < len(lines) - 1
        and not lines[last].strip()
        and not (first and lines[first - 1].strip())
    ):
        last += 1
    return reindent("\n".join(lines[:first] + lines[last:]))
