"""What a person would look at before writing the function, cut to a budget."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence

from lsr.prompt.abridging import STEP, header, indented, quoted
from lsr.prompt.comments import advice_in
from lsr.prompt.pieces import ModuleReader, Piece, Surroundings, pieces_for_importing
from lsr.prompt.wording import PromptContext
from lsr.source.function import Function

# The project's names that the module lacks, each with its import line and its definition.
Importable = Mapping[str, tuple[str, ast.stmt]]

_CHARS_PER_TOKEN = 3.2
_MOST_TESTS = 4
# The tests may take this share of the room that the signature and the docstring leave.
_TESTS_SHARE = 0.45
# The first imports may take this share of the budget, and the class's fields as much again.
_COMMON_SHARE = 0.25
# A definition that is far away and shares no word with the task is not worth its tokens.
_LEAST_RANK = 0.2
# Less context than this is as soon read again, and is best seen just above the function.
_LEAST_WORTH_CACHING = 200


def prompt_context_for(
    function: Function,
    tests: Sequence[str],
    read: ModuleReader,
    tokens: int,
    project: Importable | None = None,
) -> PromptContext:
    """The signature and docstring always go in; tests, then the nearest context, share the rest."""
    depth = len(function.parents)
    indent = STEP * (depth + 1)
    signature = indented(header(function.node), STEP * depth)
    docstring = _docstring_with_advice(function, indent)
    budget = tokens * _CHARS_PER_TOKEN
    room = max(budget - len(signature) - len(docstring), tokens)

    untold = (test for test in tests if test.removeprefix("assert ") not in function.docstring)
    shown = _fitting(untold, room * _TESTS_SHARE)[:_MOST_TESTS]
    room -= sum(map(len, shown))

    task = " ".join([signature, docstring, *shown])
    pieces = _all_pieces(function, task, read, project or {})
    common = _common(pieces, budget * _COMMON_SHARE, room)
    room -= sum(len(piece.text) for piece in common)
    own = _best([piece for piece in pieces if piece not in common], room)

    chosen = {*common, *own}
    preamble = _as_code(function, [piece for piece in pieces if piece in chosen], depth)
    background = ""
    if len(preamble) >= _LEAST_WORTH_CACHING:
        background = _as_background(function, common) + _as_background(function, own)
        preamble = _as_code(function, [], depth)
    return PromptContext(
        function.qualname, tuple(shown), preamble, signature, docstring, indent, background
    )


def _docstring_with_advice(function: Function, indent: str) -> str:
    words = "\n".join(filter(None, [function.docstring, *advice_in(function)]))
    return indented(quoted(words), indent) if words else ""


def _all_pieces(
    function: Function, task: str, read: ModuleReader, project: Importable
) -> list[Piece]:
    named = set(re.findall(r"\w+", task))
    pieces: list[Piece] = []
    for name, (line, node) in project.items():
        if name in named:
            pieces += pieces_for_importing(line, node)
    pieces += Surroundings(function, task, read).pieces()
    return list(dict.fromkeys(pieces))


def _common(pieces: list[Piece], share: float, room: float) -> list[Piece]:
    """Chosen with no regard to the function, so that its neighbours' prompts begin the same."""
    common = [piece for piece in pieces if piece.is_common]
    of_the_class = _first_fitting([piece for piece in common if piece.depth], min(share, room))
    room -= sum(map(len, {piece.text for piece in of_the_class}))
    imports = _first_fitting([piece for piece in common if not piece.depth], min(share, room))
    return imports + of_the_class


def _first_fitting(pieces: list[Piece], room: float) -> list[Piece]:
    """Constructors get their room first. The order stays."""
    constructors_first = sorted(pieces, key=lambda piece: not piece.text.startswith("def "))
    texts = _fitting((piece.text for piece in constructors_first), room)
    return [piece for piece in pieces if piece.text in texts]


def _best(pieces: list[Piece], room: float) -> list[Piece]:
    """The highest ranks get their room first. The order stays."""
    chosen = set()
    for piece in sorted(pieces, key=lambda piece: -piece.rank):
        if len(piece.text) <= room and piece.rank >= _LEAST_RANK:
            chosen.add(piece)
            room -= len(piece.text)
    return [piece for piece in pieces if piece in chosen]


def _fitting(texts: Iterable[str], room: float) -> list[str]:
    kept = []
    for text in dict.fromkeys(texts):
        if len(text) <= room:
            kept.append(text)
            room -= len(text)
    return kept


def _as_background(function: Function, pieces: list[Piece]) -> str:
    if not pieces:
        return ""
    return _as_code(function, pieces, max(piece.depth for piece in pieces))


def _as_code(function: Function, pieces: list[Piece], deepest: int) -> str:
    """With the headers of the scopes around the function, down to this depth."""
    code = ""
    for depth in range(deepest + 1):
        if depth:
            code += indented(header(function.parents[depth - 1]), STEP * (depth - 1))
        for text in dict.fromkeys(piece.text for piece in pieces if piece.depth == depth):
            code += indented(text, STEP * depth)
            if not text.startswith(("import ", "from ")):
                code += "\n"
    if code and not code.endswith(("\n\n", ":\n")):
        code += "\n"
    return code
