"""From a body that passes to one that a person would commit."""

import ast
import sys
from collections.abc import Iterator

from lsr.source.context import is_reminder
from lsr.source.effects import only_computes
from lsr.source.function import Def, Function
from lsr.source.imports import missing_imports, visible_names
from lsr.source.lines import comments_in, reindent
from lsr.source.merging import Merge
from lsr.source.text import LineIndex, parse, with_unix_newlines
from lsr.source.warnings import blocks_of

_ENDS = ast.Return | ast.Raise | ast.Continue | ast.Break
_HARMLESS = ast.Constant | ast.Name | ast.List | ast.Tuple | ast.Dict | ast.expr_context


def without_dead_lines(function: Function, body: str) -> str:
    """What can make no difference goes, and so does an import that belongs at the file's top."""
    while shorter := next(_without_a_dead_line(function, body), None):
        body = shorter
    return body


def without_a_special_case(function: Function, body: str) -> Iterator[tuple[str, int]]:
    """Each body that lacks one `if …: return …`, with the line of that return, from 0."""
    for block, at in _removable(function, body) if only_computes(function, body) else ():
        statement = block[at]
        if not isinstance(statement, ast.If) or [*map(type, statement.body)] != [ast.Return]:
            continue
        has_effect = any(isinstance(node, ast.NamedExpr) for node in ast.walk(statement))
        is_alone = statement.lineno < statement.body[0].lineno  # Else it cannot be seen to run.
        if is_alone and not has_effect and (shorter := _without_the_branch(body, block, statement)):
            yield shorter, statement.body[0].lineno - 1


def with_users_comments(function: Function, body: str) -> str:
    start, end = function.span
    comments = comments_in(with_unix_newlines(function.module.text[start:end]))
    if not function.is_stub and not {*comments} <= {*comments_in(body)}:
        body = reindent(Merge(function.body, body).text())
    lost = [each for each in comments if each not in comments_in(body) and not is_reminder(each)]
    return "".join(f"{each}\n" for each in lost) + body


def _without_a_dead_line(function: Function, body: str) -> Iterator[str]:
    nodes = list(ast.walk(parse(body)))
    read = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Store)}
    read |= {name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names}
    read |= {ast.unparse(n.target) for n in nodes if isinstance(n, ast.AugAssign)}
    for block, at in _removable(function, body):
        statement, shorter = block[at], _without(body, block[at])
        is_unreachable = any(isinstance(each, _ENDS) for each in block[:at]) and not any(
            isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(statement)
        )
        is_idle = "locals" not in read and _is_idle(statement, read)
        if len(block) > 1 and (
            is_unreachable or is_idle or _may_move(function, statement, shorter)
        ):
            yield shorter


def _is_idle(statement: ast.stmt, read: set[str]) -> bool:
    match statement:
        case ast.Pass():
            return True
        case ast.Assign(targets=[ast.Name(id=name)]) if name in read:
            return False
        case ast.Assign(targets=[ast.Name()], value=value) | ast.Expr(value=value):
            return all(isinstance(node, _HARMLESS) for node in ast.walk(value))
    return False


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


def _removable(function: Function, body: str) -> Iterator[tuple[list[ast.stmt], int]]:
    """Statements on lines of their own, other than those that the user wrote."""
    own, index = {line.strip() for line in function.body.splitlines()}, LineIndex(body)
    pending = [parse(body).body]
    for block in pending:
        for at, statement in enumerate(block):
            if not isinstance(statement, Def | ast.ClassDef):  # Others may read their names.
                pending += blocks_of(statement)
            line, last = statement.lineno - 1, (statement.end_lineno or 1) - 1
            before = body[index.starts[line] : index.start_of(statement)]
            after = body[index.end_of(statement) : index.end_of_line(last)].strip()
            is_decorated = bool(getattr(statement, "decorator_list", None))
            if not (before.strip() or after[:1] == ";" or is_decorated):
                yield from [(block, at)] * (index.line(line).strip() not in own)


def _without(body: str, statement: ast.stmt) -> str:
    lines = body.split("\n")
    first, last = statement.lineno - 1, statement.end_lineno or statement.lineno
    while first and lines[first - 1].lstrip().startswith("#"):
        first -= 1
    if (
        last < len(lines) - 1
        and not lines[last].strip()
        and not (first and lines[first - 1].strip())
    ):
        last += 1
    return reindent("\n".join(lines[:first] + lines[last:]))


def _without_the_branch(body: str, block: list[ast.stmt], branch: ast.If) -> str:
    lines = body.split("\n")
    first, last = branch.lineno - 1, branch.body[0].end_lineno or 0
    is_elif = lines[first].lstrip().startswith("elif")
    if not branch.orelse:
        return _without(body, branch) if is_elif or len(block) > 1 else ""
    words = ((n, lines[n].lstrip()) for n in range(last, len(lines)))
    at, following = next((n, word) for n, word in words if word.startswith("el"))
    if is_elif:
        kept = lines[at:]
    elif following.startswith("elif"):
        kept = [lines[at].replace("elif", "if", 1), *lines[at + 1 :]]
    elif branch.orelse[0].lineno - 1 > at:
        end, step = branch.end_lineno or 0, branch.orelse[0].col_offset - branch.col_offset
        inner = reindent("\n".join(lines[at + 1 : end]), " " * branch.col_offset, " " * step)
        kept = [inner.removesuffix("\n"), *lines[end:]]
    else:
        return ""
    return reindent("\n".join(lines[:first] + kept))
