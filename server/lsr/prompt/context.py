"""What a person would look at before writing the function, cut to a budget."""

import ast
import copy
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from lsr.prompt.wording import PromptContext
from lsr.source.function import Def, Function, Scope, is_placeholder
from lsr.source.lines import comments_in

# Gives the parsed workspace module that an import names: (dotted name, leading dots).
ModuleReader = Callable[[str, int], ast.Module | None]
# The project's names that the module lacks, each with its import line and its definition.
Importable = Mapping[str, tuple[str, ast.stmt]]

_CHARS_PER_TOKEN = 3.2
_MOST_TESTS = 4
_LONGEST_BODY = 300
# A definition that is far away and shares no word with the task is not worth its tokens.
_LEAST_RANK = 0.2
# Of the budget, for the first imports, and as much again for the class's fields.
_COMMON_SHARE = 0.25
# Less context than this is as soon read again, and is best seen just above the function.
_LEAST_WORTH_CACHING = 200
_STEP = "    "
_LONGEST_ASSIGNMENT = 200
_NO_HINT = re.compile(
    r"(?i)^(todo|fixme)\b:?\s*(implement( (this|me))?\.?$)?|^(noqa|type:|pragma|pylint:).*"
)


@dataclass(frozen=True)
class _Piece:
    text: str
    depth: int  # 0 at module level, 1 inside the outermost enclosing scope, and so on.
    rank: float  # Higher goes in first.
    is_common: bool = False  # Whether every function of its scope needs it alike.


def prompt_context_for(
    function: Function,
    tests: Sequence[str],
    read: ModuleReader,
    tokens: int,
    project: Importable | None = None,
) -> PromptContext:
    """The signature and docstring always go in; tests, then the nearest context, share the rest."""
    margin = _STEP * len(function.parents)
    signature = _indented(_header(function.node), margin)
    words = "\n".join(filter(None, [function.docstring, *_hints(function)]))
    docstring = _indented(_quoted(words), margin + _STEP) if words else ""
    room = max(tokens * _CHARS_PER_TOKEN - len(signature) - len(docstring), tokens)
    unshown = (test for test in tests if test.removeprefix("assert ") not in function.docstring)
    shown = _fitting(unshown, room * 0.45)[:_MOST_TESTS]
    room -= sum(map(len, shown))

    task = " ".join([signature, docstring, *shown])
    lacking = _lacking(project or {}, set(re.findall(r"\w+", task)))
    pieces = list(dict.fromkeys([*lacking, *_pieces(function, _words(task), read)]))
    common = _common(pieces, tokens * _CHARS_PER_TOKEN * _COMMON_SHARE, room)
    room -= sum(len(piece.text) for piece in common)
    own = set()
    for piece in sorted(pieces, key=lambda piece: -piece.rank):
        if len(piece.text) <= room and piece.rank >= _LEAST_RANK and piece not in common:
            own.add(piece)
            room -= len(piece.text)
    depth = len(function.parents)
    background = ""
    preamble = _as_code(function, [p for p in pieces if p in own or p in common], depth)
    if len(preamble) >= _LEAST_WORTH_CACHING:
        parts = common, [piece for piece in pieces if piece in own]
        background = "".join(
            _as_code(function, part, max(piece.depth for piece in part)) for part in parts if part
        )
        preamble = _as_code(function, [], depth)
    return PromptContext(
        function.qualname, tuple(shown), preamble, signature, docstring, margin + _STEP, background
    )


def _hints(function: Function) -> list[str]:
    """The comments in a stub, other than a bare reminder to write it."""
    start, end = function.span
    texts = comments_in(function.module.text[start:end]) if function.is_stub else []
    return [hint for hint in map(_hint_in, texts) if hint]


def is_reminder(comment: str) -> bool:
    return not _hint_in(comment)


def _hint_in(comment: str) -> str:
    return _NO_HINT.sub("", comment.strip("# \r")).strip()


def _lacking(project: Importable, named: set[str]) -> Iterator[_Piece]:
    for name, (line, node) in project.items():
        if name in named and not _is_stub(node):
            yield _Piece(line, 0, 2.5)
            yield _Piece(_outline(node) if isinstance(node, Scope) else _assignment(node), 0, 2.4)


def _is_stub(node: ast.stmt) -> bool:
    """A model that is shown empty bodies writes empty bodies."""
    is_refusal = isinstance(node, Def) and isinstance(node.body[-1], ast.Raise)
    if is_refusal and "NotImplemented" not in ast.unparse(node):
        return False
    return isinstance(node, Def) and is_placeholder(node.body)


def _common(pieces: list[_Piece], share: float, room: float) -> list[_Piece]:
    """Chosen with no regard to the function, so that its neighbours' prompts begin the same."""
    kept: list[_Piece] = []
    for is_in_class in (True, False):
        found = [p for p in pieces if p.is_common and bool(p.depth) == is_in_class]
        constructors_first = sorted(found, key=lambda piece: not piece.text.startswith("def "))
        texts = _fitting((piece.text for piece in constructors_first), min(share, room))
        kept = [piece for piece in found if piece.text in texts] + kept
        room -= sum(map(len, texts))
    return kept


def _as_code(function: Function, pieces: list[_Piece], deepest: int) -> str:
    """With the headers of the scopes around the function, down to this depth."""
    code = ""
    for depth in range(deepest + 1):
        if depth:
            code += _indented(_header(function.parents[depth - 1]), _STEP * (depth - 1))
        for text in dict.fromkeys(piece.text for piece in pieces if piece.depth == depth):
            is_import = text.startswith(("import ", "from "))
            code += _indented(text, _STEP * depth) + ("" if is_import else "\n")
    return code + ("\n" if code and not code.endswith(("\n\n", ":\n")) else "")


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
            if node is function.node or node in function.parents or _is_stub(node):
                continue
            if isinstance(node, ast.Import | ast.ImportFrom):
                if getattr(node, "module", "") != "__future__":
                    yield _Piece(ast.unparse(node), depth, 2.5, is_common=True)
                for helper in _imported_helpers(node, read):
                    if not _is_stub(helper):
                        yield _Piece(_outline(helper), depth, relevance(helper.name, node) + 0.4)
            elif isinstance(node, Def) and node.name in ("__init__", "__post_init__") and depth:
                yield _Piece(_constructor(node), depth, 5, is_common=True)
            elif isinstance(node, Scope):
                yield _Piece(_outline(node), depth, relevance(node.name, node) + depth)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                name = ast.unparse(node).partition(" ")[0]
                if not name.startswith("__"):
                    rank = relevance(name, node) + 3 * depth
                    yield _Piece(_assignment(node), depth, rank, is_common=depth > 0)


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
    """Short helpers appear whole. Longer ones get no dots, which the model would copy."""
    summary = (ast.get_docstring(node) or "").partition("\n")[0]
    parts = [_quoted(summary)] if summary else []
    if isinstance(node, Def):
        code = "\n".join(map(ast.unparse, node.body[1:] if summary else node.body))
        parts += [code] if len(code) <= _LONGEST_BODY else []
    else:
        for member in node.body[:12]:
            if isinstance(member, ast.Assign | ast.AnnAssign):
                parts.append(_assignment(member))
            elif isinstance(member, Def) and member.name == "__init__":
                parts.append(_constructor(member))
            elif isinstance(member, Def) and not member.name.startswith("_"):
                is_interface = "Protocol" in _header(node) or "abstract" in _header(member)
                parts += [_header(member) + " ..."] * (is_interface or not _is_stub(member))
    return _header(node) + "\n" + _indented("\n".join(parts) or "...", _STEP).rstrip("\n")


def _constructor(node: Def) -> str:
    fields = [
        _assignment(each)
        for each in ast.walk(node)
        if isinstance(each, ast.Assign | ast.AnnAssign) and ast.unparse(each).startswith("self.")
    ]
    return _header(node) + "\n" + _indented("\n".join(fields[:12]) or "...", _STEP).rstrip("\n")


def _assignment(node: ast.stmt) -> str:
    """Of a long table, the first rows, which show its shape."""
    text = ast.unparse(node)
    name, _, value = text.partition(" = ")
    for rows in (3, 1) if len(text) > _LONGEST_ASSIGNMENT else ():
        value = ast.unparse(_Shortened(rows).visit(copy.deepcopy(node))).partition(" = ")[2]
        value = value.replace("...: ...", "...")
        if len(value) <= _LONGEST_ASSIGNMENT:
            break
        value = "..."
    return f"{name} = {value}" if value else text


class _Shortened(ast.NodeTransformer):
    def __init__(self, rows: int) -> None:
        self._rows = rows

    def generic_visit(self, node: ast.AST) -> ast.AST:
        is_table = isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict)
        for field in ("elts", "keys", "values") if is_table else ():
            if len(items := getattr(node, field, [])) > self._rows + 1:
                setattr(node, field, [*items[: self._rows], ast.Constant(...)])
        return super().generic_visit(node)


def _quoted(docstring: str) -> str:
    quote = "'''" if '"""' in docstring else '"""'
    return quote + docstring + ("\n" if "\n" in docstring else "") + quote


def _indented(text: str, margin: str) -> str:
    return "".join(f"{margin}{line}\n" if line else "\n" for line in text.split("\n"))


def _words(text: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}", text)}
