"""Definitions in short, as the model is shown them."""

import ast
import copy

from lsr.source.function import Def, ScopeNode, is_placeholder

STEP = "    "
_LONGEST_BODY = 300
_LONGEST_SUPPORT = 500
_LONGEST_ASSIGNMENT = 200
_MOST_MEMBERS = 12


def is_empty_function(node: ast.stmt) -> bool:
    """These are left out, stubs or not: a model that is shown empty bodies writes empty bodies."""
    return isinstance(node, Def) and is_placeholder(node.body)


def header(node: ScopeNode) -> str:
    bare = copy.copy(node)
    bare.body = [ast.Pass()]
    return ast.unparse(bare).removesuffix("\n    pass")


def whole_if_short(node: ScopeNode) -> str:
    """For what tests use: the point of a fixture or a fake is in its code."""
    text = ast.unparse(node).replace("\n\n", "\n")
    if len(text) <= _LONGEST_SUPPORT:
        return text
    if isinstance(node, ast.ClassDef):
        return definition(node)
    return text[:_LONGEST_SUPPORT] + " ..."


def sketch(node: Def) -> str:
    """Of a helper that is not written yet: a comment, which the model does not take for a body."""
    summary = (ast.get_docstring(node) or "").partition("\n")[0]
    call = header(node).rpartition("def ")[2].removesuffix(":")
    return f"# You may call {call}. {summary}".strip()


def definition(node: ScopeNode, longest_body: int = _LONGEST_BODY) -> str:
    """Short helpers appear whole. Longer ones get no dots, which the model would copy."""
    summary = (ast.get_docstring(node) or "").partition("\n")[0]
    parts = [quoted(summary)] if summary else []
    if isinstance(node, ast.ClassDef):
        parts += _members(node)
    else:
        statements = node.body[1:] if summary else node.body
        code = "\n".join(map(ast.unparse, statements))
        if len(code) <= max(longest_body, _LONGEST_BODY):
            parts.append(code)
    return _under_its_header(node, parts)


def _members(node: ast.ClassDef) -> list[str]:
    members = []
    for member in node.body[:_MOST_MEMBERS]:
        if isinstance(member, ast.Assign | ast.AnnAssign):
            members.append(assignment(member))
        elif isinstance(member, Def) and member.name == "__init__":
            members.append(constructor(member))
        elif isinstance(member, Def) and not member.name.startswith("_"):
            is_interface = "Protocol" in header(node) or "abstract" in header(member)
            if is_interface or not is_empty_function(member):
                members.append(f"{header(member)} ...")
    return members


def constructor(node: Def) -> str:
    """With only the lines that set a field."""
    fields = [
        assignment(each)
        for each in ast.walk(node)
        if isinstance(each, ast.Assign | ast.AnnAssign) and ast.unparse(each).startswith("self.")
    ]
    return _under_its_header(node, fields[:_MOST_MEMBERS])


def _under_its_header(node: ScopeNode, parts: list[str]) -> str:
    body = "\n".join(parts) or "..."
    return header(node) + "\n" + indented(body, STEP).rstrip("\n")


def assignment(node: ast.stmt) -> str:
    """A long table is cut to its first rows, which show its shape."""
    text = ast.unparse(node)
    if len(text) <= _LONGEST_ASSIGNMENT:
        return text
    target = text.partition(" = ")[0]
    for rows in (3, 1):
        shortened = ast.unparse(_Shortened(rows).visit(copy.deepcopy(node)))
        value = shortened.partition(" = ")[2].replace("...: ...", "...")
        if len(value) <= _LONGEST_ASSIGNMENT:
            return f"{target} = {value}" if value else text
    return f"{target} = ..."


class _Shortened(ast.NodeTransformer):
    def __init__(self, rows: int) -> None:
        self._rows = rows

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            node.elts = self._cut(node.elts)
        elif isinstance(node, ast.Dict) and self._is_long(node.values):
            node.keys = [*node.keys[: self._rows], ast.Constant(...)]
            node.values = self._cut(node.values)
        return super().generic_visit(node)

    def _is_long(self, items: list[ast.expr]) -> bool:
        """The dots take a place too."""
        return len(items) > self._rows + 1

    def _cut(self, items: list[ast.expr]) -> list[ast.expr]:
        if not self._is_long(items):
            return items
        return [*items[: self._rows], ast.Constant(...)]


def quoted(docstring: str) -> str:
    quote = "'''" if '"""' in docstring else '"""'
    ending = "\n" if "\n" in docstring else ""
    return quote + docstring + ending + quote


def indented(text: str, margin: str) -> str:
    return "".join(f"{margin}{line}\n" if line else "\n" for line in text.split("\n"))
