"""What a person would look at before writing the function, cut to a budget."""

import ast
import copy
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from lsr.core.protocols import PromptContext
from lsr.source.function import Def, Function, Scope

# Gives the parsed workspace module that an import names: (dotted name, leading dots).
ModuleReader = Callable[[str, int], ast.Module | None]

_CHARS_PER_TOKEN = 3.2
_MOST_TESTS = 4
_LONGEST_BODY = 300
# A definition that is far away and shares no word with the task is not worth its tokens.
_LEAST_RANK = 0.2
_STEP = "    "


@dataclass(frozen=True)
class _Piece:
    text: str
    depth: int  # 0 at module level, 1 inside the outermost enclosing scope, and so on.
    rank: float  # Higher goes in first.


def prompt_context_for(
    function: Function, tests: Sequence[str], read: ModuleReader, tokens: int
) -> PromptContext:
    """The signature and docstring always go in; tests, then the nearest context, share the rest."""
    margin = _STEP * len(function.parents)
    signature = _indented(_header(function.node), margin)
    docstring = _indented(_quoted(function.docstring), margin + _STEP) if function.docstring else ""
    room = max(tokens * _CHARS_PER_TOKEN - len(signature) - len(docstring), tokens)
    unshown = (test for test in tests if test.removeprefix("assert ") not in function.docstring)
    shown = _fitting(unshown, room * 0.45)[:_MOST_TESTS]
    room -= sum(map(len, shown))

    wanted = _words(" ".join([signature, docstring, *shown]))
    pieces = list(_pieces(function, wanted, read))
    chosen = set()
    for piece in sorted(pieces, key=lambda piece: -piece.rank):
        if len(piece.text) <= room and piece.rank >= _LEAST_RANK:
            chosen.add(piece)
            room -= len(piece.text)
    preamble = ""
    for depth in range(len(function.parents) + 1):
        if depth:
            preamble += _indented(_header(function.parents[depth - 1]), _STEP * (depth - 1))
        for piece in dict.fromkeys(p for p in pieces if p in chosen and p.depth == depth):
            is_import = piece.text.startswith(("import ", "from "))
            preamble += _indented(piece.text, _STEP * depth) + ("" if is_import else "\n")
    if preamble and not preamble.endswith(("\n\n", ":\n")):
        preamble += "\n"
    return PromptContext(
        function.qualname, tuple(shown), preamble, signature, docstring, margin + _STEP
    )


def _fitting(texts: Iterable[str], room: float) -> list[str]:
    kept = []
    for text in dict.fromkeys(texts):
        if len(text) <= room:
            kept.append(text)
            room -= len(text)
    return kept


def _pieces(function: Function, wanted: set[str], read: ModuleReader) -> Iterator[_Piece]:
    def relevance(name: str, node: ast.stmt) -> float:
        words = _words(name)
        nearness = 1 / (2 + abs(node.lineno - function.node.lineno) / 20)
        return 2 * len(words & wanted) / max(len(words), 1) + nearness

    scopes: list[ast.Module | Scope] = [function.module.tree, *function.parents]
    for depth, scope in enumerate(scopes):
        for node in scope.body:
            if node is function.node or node in function.parents:
                continue
            if isinstance(node, ast.Import | ast.ImportFrom):
                if getattr(node, "module", "") != "__future__":
                    yield _Piece(ast.unparse(node), depth, 2.5)
                for helper in _imported_helpers(node, read):
                    yield _Piece(_outline(helper), depth, relevance(helper.name, node) + 0.4)
            elif isinstance(node, Def) and node.name in ("__init__", "__post_init__") and depth:
                yield _Piece(_constructor(node), depth, 5)
            elif isinstance(node, Scope):
                yield _Piece(_outline(node), depth, relevance(node.name, node) + depth)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                name = ast.unparse(node).partition(" ")[0]
                if not name.startswith("__"):
                    yield _Piece(_assignment(node), depth, relevance(name, node) + 3 * depth)


def _imported_helpers(node: ast.Import | ast.ImportFrom, read: ModuleReader) -> Iterator[Scope]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            source = read(node.module or "", node.level)
            for helper in source.body if source else []:
                if isinstance(helper, Scope) and alias.name in (helper.name, "*"):
                    renamed = copy.copy(helper)
                    renamed.name = alias.asname or helper.name
                    yield renamed
            whole = read(f"{node.module or ''}.{alias.name}".lstrip("."), node.level)
        else:
            whole = read(alias.name, 0)
        for helper in whole.body if whole else []:
            if isinstance(helper, Scope) and not helper.name.startswith("_"):
                qualified = copy.copy(helper)
                qualified.name = f"{alias.asname or alias.name}.{helper.name}"
                yield qualified


def _header(node: Scope) -> str:
    bare = copy.copy(node)
    bare.body = [ast.Pass()]
    return ast.unparse(bare).removesuffix("\n    pass")


def _outline(node: Scope) -> str:
    """Short helpers appear whole: a model that is shown empty bodies writes empty bodies."""
    summary = (ast.get_docstring(node) or "").partition("\n")[0]
    parts = [_quoted(summary)] if summary else []
    if isinstance(node, Def):
        code = "\n".join(map(ast.unparse, node.body[1:] if summary else node.body))
        is_worth_showing = 0 < len(code) <= _LONGEST_BODY and "NotImplemented" not in code
        parts.append(code if is_worth_showing and code != "pass" else "...")
    else:
        for member in node.body[:12]:
            if isinstance(member, ast.Assign | ast.AnnAssign):
                parts.append(_assignment(member))
            elif isinstance(member, Def) and member.name == "__init__":
                parts.append(_constructor(member))
            elif isinstance(member, Def) and not member.name.startswith("_"):
                parts.append(_header(member) + " ...")
    return _header(node) + "\n" + _indented("\n".join(parts) or "...", _STEP).rstrip("\n")


def _constructor(node: Def) -> str:
    fields = [
        _assignment(each)
        for each in ast.walk(node)
        if isinstance(each, ast.Assign | ast.AnnAssign) and ast.unparse(each).startswith("self.")
    ]
    return _header(node) + "\n" + _indented("\n".join(fields[:12]) or "...", _STEP).rstrip("\n")


def _assignment(node: ast.stmt) -> str:
    text = ast.unparse(node)
    return text if len(text) <= 200 else text.partition(" = ")[0] + " = ..."


def _quoted(docstring: str) -> str:
    quote = "'''" if '"""' in docstring else '"""'
    return quote + docstring + ("\n" if "\n" in docstring else "") + quote


def _indented(text: str, margin: str) -> str:
    return "".join(f"{margin}{line}\n" if line else "\n" for line in text.split("\n"))


def _words(text: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}", text)}
