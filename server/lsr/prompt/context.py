"""What a person would look at before writing the function, cut to a budget."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence

from lsr.prompt import abridging
from lsr.prompt.abridging import STEP, header, indented
from lsr.prompt.comments import advice_in
from lsr.prompt.excerpts import expected_error
from lsr.prompt.pieces import ModuleReader, Piece, Surroundings, pieces_for_importing
from lsr.prompt.wording import PromptContext
from lsr.source.function import Function, ScopeNode

# The project's names that the module lacks, each with its import line and its definition.
Importable = Mapping[str, tuple[str, ast.stmt]]

_CHARS_PER_TOKEN = 3.2
LEFT_OUT = "\n[...]\n"
# A docstring may take this many times the budget, before it loses its middle.
_LONGEST_DOCSTRING = 1.5
_SHORTEST_CUT = 3000
_ITS_START = 0.7
# There is one case for so many tokens of the budget. Feedback brings those that a body fails.
_TOKENS_PER_CASE = 200
_FEWEST_CASES = 4
_MOST_ERRORS = 12
# A helper is shown whole if it takes no more than this share of the budget.
_HELPER_SHARE = 0.16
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
    support: Mapping[str, ScopeNode] | None = None,
) -> PromptContext:
    """The signature and docstring always go in; tests, then the nearest context, share the rest.

    `support` has the fixtures, fakes and helpers of the tests, by their names.
    """
    depth = len(function.parents)
    indent = STEP * (depth + 1)
    signature = indented(header(function.node), STEP * depth)
    budget = tokens * _CHARS_PER_TOKEN
    docstring = _docstring_with_advice(function, max(_LONGEST_DOCSTRING * budget, _SHORTEST_CUT))
    room = max(budget - len(signature) - len(docstring), budget / 2)

    untold = [test for test in tests if test.removeprefix("assert ") not in function.docstring]
    shown = _cases(untold, room * _TESTS_SHARE, max(_FEWEST_CASES, tokens // _TOKENS_PER_CASE))
    shown = _fitting(_support_for(shown, support or {}), room * _TESTS_SHARE) + shown
    room -= sum(map(len, shown))

    task = " ".join([signature, docstring, *shown])
    pieces = _all_pieces(function, task, read, project or {}, int(_HELPER_SHARE * budget))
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


def _docstring_with_advice(function: Function, longest: float) -> str:
    words = function.docstring
    if len(words) > longest:
        start = int(longest * _ITS_START)
        words = words[:start] + LEFT_OUT + words[start - int(longest) :]
    return "\n".join(filter(None, [words, *advice_in(function)]))


def _cases(tests: list[str], room: float, most: int) -> list[str]:
    """Each error that the tests require is shown once, whatever the room: none can be guessed."""
    errors: dict[str, str] = {}
    for test in sorted(tests, key=len):
        errors.setdefault(expected_error(test), test)
    errors.pop("", None)
    others = [test for test in tests if not expected_error(test)]
    # Without any case, the model would have to guess the form of the result.
    shown = _fitting(others, room)[:most] or _fitting(sorted(others, key=len)[:1], 2 * room)
    required = set(list(errors.values())[:_MOST_ERRORS])
    return shown + [test for test in dict.fromkeys(tests) if test in required]


def _support_for(shown: list[str], support: Mapping[str, ScopeNode]) -> list[str]:
    """The definitions that those tests name, and then the ones that those name."""
    texts: dict[str, str] = {}
    pending = list(shown)
    while pending:
        words = re.findall(r"\w+", pending.pop(0))
        for name in words + (["setUp"] if "self" in words and not texts else []):
            if name in support and name not in texts:
                texts[name] = abridging.whole_if_short(support[name])
                pending.append(texts[name])
    return list(texts.values())


def _all_pieces(
    function: Function, task: str, read: ModuleReader, project: Importable, longest_body: int
) -> list[Piece]:
    named = set(re.findall(r"\w+", task))
    pieces: list[Piece] = []
    for name, (line, node) in project.items():
        if name in named:
            pieces += pieces_for_importing(line, node)
    pieces += Surroundings(function, task, read, longest_body).pieces()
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
