"""Taking needless imports out of a body, and putting the user's comments back in."""

import ast
import sys
from collections.abc import Iterator

from lsr.prompt.comments import is_reminder
from lsr.source.function import Function
from lsr.source.importing import Import
from lsr.source.imports import missing_imports, variables_in, visible_names
from lsr.source.lines import comments_in, reindent
from lsr.source.merging import Merge
from lsr.source.text import LineIndex, parse


def with_imports_on_top(function: Function, body: str) -> str:
    """Without the imports that the file has or will get, or that nothing uses. All else stays."""
    while shorter := _without_one_import(function, body):
        body = shorter
    return body


def with_users_comments(function: Function, body: str) -> str:
    """A comment goes back beside its line if that is still there, and otherwise to the top."""
    has_them_all = set(function.comments) <= set(comments_in(body))
    if not (function.is_stub or has_them_all):
        body = reindent(Merge(function.body, body).text())
    kept = comments_in(body)
    lost = [each for each in function.comments if each not in kept and not is_reminder(each)]
    return "".join(f"{comment}\n" for comment in lost) + body


def _without_one_import(function: Function, body: str) -> str | None:
    """Only of the body's own block: one in a `try` or under a condition is there for a reason."""
    block = parse(body).body
    if len(block) < 2:
        return None
    users_lines = {line.strip() for line in function.body.splitlines()}
    index = LineIndex(body)
    for statement in block:
        if not isinstance(statement, Import):
            continue
        lines = [index.line(number) for number in _lines_of(statement)]
        has_its_lines_to_itself = "\n".join(lines) == ast.get_source_segment(body, statement)
        if has_its_lines_to_itself and lines[0] not in users_lines:
            rest = _without(body, statement)
            if _is_needless(function, statement, rest):
                return rest
    return None


def _is_needless(function: Function, statement: Import, rest: str) -> bool:
    """Whether the file has this import, LSR would add it by itself, or nothing uses it."""
    if isinstance(statement, ast.ImportFrom) and statement.level:
        return False
    at_the_top = (node for node in function.module.tree.body if isinstance(node, Import))
    supplied = {line for node in at_the_top for _, line in _bindings(node)}
    supplied.update(missing_imports(function, rest))
    meaningful = variables_in(parse(rest)) | visible_names(function)
    for name, line in _bindings(statement):
        # Any other module may be imported for what it does on loading.
        is_unused = name not in meaningful and _is_standard(line)
        if line not in supplied and not is_unused:
            return False
    return True


def _is_standard(import_line: str) -> bool:
    _keyword, module, *_ = import_line.split()
    return module.partition(".")[0] in sys.stdlib_module_names


def _bindings(node: Import) -> Iterator[tuple[str, str]]:
    """Each name that it binds, with a line that imports only that."""
    start = f"from {'.' * node.level}{node.module} " if isinstance(node, ast.ImportFrom) else ""
    for alias in node.names:
        yield alias.asname or alias.name.partition(".")[0], f"{start}import {ast.unparse(alias)}"


def _lines_of(statement: ast.stmt) -> range:
    return range(statement.lineno - 1, statement.end_lineno or statement.lineno)


def _without(body: str, statement: ast.stmt) -> str:
    """The comments above it go too, and so does a blank line that would set nothing apart."""
    lines = body.split("\n")
    span = _lines_of(statement)
    start = span.start
    end = span.stop
    while start and lines[start - 1].lstrip().startswith("#"):
        start -= 1
    follows_code = start > 0 and lines[start - 1].strip()
    precedes_a_blank_line = end < len(lines) - 1 and not lines[end].strip()
    if precedes_a_blank_line and not follows_code:
        end += 1
    return reindent("\n".join(lines[:start] + lines[end:]))
