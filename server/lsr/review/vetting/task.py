"""What the task itself says: its docstring, and the calls that its tests make."""

import ast
import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from lsr.source.function import Function
from lsr.source.lines import comments_in
from lsr.source.text import parse, with_unix_newlines

# Base cases such as `if n == 0: return 1` are honest, so their values never count.
ORDINARY = frozenset(
    map(repr, [0, 1, 2, -1, 0.0, 1.0, "", " ", b"", [], (), {}, set(), None, True, False])
)


@dataclass(frozen=True)
class TestedCall:
    """Each value as `literal` gives it. The answer is "" if it is not known."""

    __test__ = False

    arguments: tuple[str, ...]
    answer: str = ""

    @classmethod
    def of(cls, arguments: Iterable[str], answer: str = "") -> "TestedCall":
        """From expressions."""
        return cls(tuple(map(_normal, arguments)), _normal(answer))


def literal(node: ast.AST | None) -> str | None:
    """One spelling for each value that is written out."""
    if isinstance(node, ast.Call | ast.Attribute) and ast.unparse(node)[0].isupper():
        has_variable = any(isinstance(n, ast.Name) and n.id.islower() for n in ast.walk(node))
        return None if has_variable else ast.unparse(node)  # An enum's member, or a `Decimal`.
    try:
        return repr(ast.literal_eval(node)) if isinstance(node, ast.expr) else None
    except (ValueError, TypeError, RecursionError):
        return None


def _normal(expression: str) -> str:
    with contextlib.suppress(SyntaxError, IndexError):
        return literal(getattr(parse(expression).body[0], "value", None)) or expression
    return expression


def calls_in(name: str, tests: Iterable[str]) -> list[TestedCall]:
    """By reading the tests alone."""
    calls = []
    for test in tests:
        with contextlib.suppress(SyntaxError):
            nodes = list(ast.walk(parse(test)))
            compared = {n.left: n.comparators[0] for n in nodes if isinstance(n, ast.Compare)}
            for node in nodes:
                if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == name:
                    given = [*node.args, *(each.value for each in node.keywords)]
                    answer = literal(compared.get(node)) or ""
                    calls.append(TestedCall.of(map(ast.unparse, given), answer))
    return calls


class Prose:
    """The docstring without its examples, and the comments in the function."""

    def __init__(self, function: Function) -> None:
        without_doctests = re.sub(r"(?m)^\s*>>>.*(\n.*\S.*)*", "", function.docstring)
        lines = [line for line in without_doctests.splitlines() if f"{function.name}(" not in line]
        own = with_unix_newlines(function.module.text[slice(*function.span)])
        self._text = "\n".join([*lines, *comments_in(own)]).lower()

    def names(self, value: str) -> bool:
        """`value` is as `literal` gives it."""
        word = value.strip("'\"").lower()
        if value[:1].isupper():
            word = word.rpartition(".")[2]
        return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w|\.\d)", self._text))

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", self._text))
