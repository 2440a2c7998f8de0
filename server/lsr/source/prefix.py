"""Reasoning about the first lines of a body, before the rest is written."""

import ast
import re

from lsr.source.function import Function, decorator_names
from lsr.source.lines import PhysicalLine, rows
from lsr.source.text import parse

# The sandbox defines this. Calling it means: what happens next depends on unwritten lines.
_MARKER = "__lsr_unwritten__()"
_MAY_GENERATE = re.compile(r"yield|generat|iter|contextmanager|fixture", re.IGNORECASE)
_GIVES_A_RESULT = ast.Return | ast.Yield | ast.YieldFrom


def close_prefix(prefix: str) -> str | None:
    """The prefix with a marker wherever later lines could go; None if it cannot be closed yet."""
    statements = [row for row in rows(prefix) if row.starts_statement]
    if not statements or statements[-1].text.lstrip().startswith("@"):
        return None
    latest = _latest_of_each_open_block(statements)
    keywords = {re.split(r"\W", row.text.strip())[0] for row in latest}
    if keywords & {"try", "except", "finally", "match"}:
        return None
    # An `else` may belong to a `try`, whose `finally` could still change the result.
    if "else" in keywords and re.search(r"^\s*try\b", prefix, re.MULTILINE):
        return None
    indents = [row.indent for row in latest]
    opens_a_block = re.search(r":[ \t]*(#.*)?\n\Z", prefix)
    if opens_a_block:
        indents.append(indents[-1] + "    ")
    return prefix + "".join(f"{indent}{_MARKER}\n" for indent in reversed(indents))


def _latest_of_each_open_block(statements: list[PhysicalLine]) -> list[PhysicalLine]:
    """The outermost comes first."""
    latest: list[PhysicalLine] = []
    for row in statements:
        latest = [outer for outer in latest if len(outer.indent) < len(row.indent)]
        latest.append(row)
    return latest


def may_yet_yield(function: Function, prefix: str) -> bool:
    """A later `yield` changes what the earlier lines do, so their failures prove nothing."""
    returns = ast.unparse(function.node.returns) if function.node.returns else ""
    hints = " ".join([function.name, returns, *decorator_names(function.node)])
    return bool(
        _MAY_GENERATE.search(hints)
        or re.search(r"\b(yields?|generator|iterator)\b", function.docstring, re.IGNORECASE)
        or re.search(r"\byield\b|\breturn( None)?[ \t]*(#.*)?$", prefix, re.MULTILINE)
    )


def is_fragment(function: Function, body: str) -> bool:
    """Whether a body that compiles stops short: on a name just set, or with no result."""
    tree = parse(body)
    last = tree.body[-1]
    if any(isinstance(node, ast.Global | ast.Nonlocal) for node in ast.walk(tree)):
        return False
    if isinstance(last, ast.Assign) and all(isinstance(each, ast.Name) for each in last.targets):
        return True
    if isinstance(last, ast.Raise) or not function.promises_a_value:
        return False
    return not any(isinstance(node, _GIVES_A_RESULT) for node in ast.walk(tree))


def canonical(code: str, visible: frozenset[str]) -> str:
    """One spelling for code that differs only in layout, comments and its new variables' names.

    `visible` holds the names that mean something already, such as the parameters.
    """
    try:
        tree = parse(code)
    except SyntaxError:
        return code
    nodes = list(ast.walk(tree))
    kept = set(visible)
    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal):
            kept.update(node.names)
        elif isinstance(node, ast.arg):
            kept.add(node.arg)
        elif isinstance(node, ast.FunctionDef):
            kept.add(node.name)
    names = [node for node in nodes if isinstance(node, ast.Name)]
    stored = (name.id for name in names if isinstance(name.ctx, ast.Store))
    new_variables = dict.fromkeys(name for name in stored if name not in kept)
    numbers = {name: f"<{number}>" for number, name in enumerate(new_variables)}
    for name in names:
        name.id = numbers.get(name.id, name.id)
    return ast.dump(tree)
