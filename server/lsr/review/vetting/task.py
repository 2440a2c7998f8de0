"""What the task itself says: its docstring, and the calls that its tests make."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass

from lsr.source.function import Function
from lsr.source.imports import variables_in
from lsr.source.text import parse

# Base cases such as `if n == 0: return 1` are honest, so their values never count.
ORDINARY = frozenset(
    map(repr, [0, 1, 2, -1, 0.0, 1.0, "", " ", b"", [], (), {}, set(), None, True, False])
)


@dataclass(frozen=True)
class TestedCall:
    """Each value as `literal` gives it. The answer is "" if it is not known."""

    __test__ = False  # Not a test class, whatever pytest makes of the name.

    arguments: tuple[str, ...]
    answer: str = ""

    @classmethod
    def of(cls, arguments: Iterable[str], answer: str = "") -> "TestedCall":
        """From expressions, however they are spelt."""
        return cls(tuple(map(_normal, arguments)), _normal(answer))


def literal(node: ast.AST | None) -> str | None:
    """One spelling for each value that is written out, and None for anything else."""
    if not isinstance(node, ast.expr):
        return None
    if isinstance(node, ast.Call | ast.Attribute) and ast.unparse(node)[0].isupper():
        has_variable = any(name.islower() for name in variables_in(node))
        return None if has_variable else ast.unparse(node)  # An enum's member, or a `Decimal`.
    try:
        return repr(ast.literal_eval(node))
    except (ValueError, TypeError, RecursionError):
        return None


def _normal(expression: str) -> str:
    try:
        statement = parse(expression).body[0]
    except (SyntaxError, IndexError):
        return expression
    return literal(getattr(statement, "value", None)) or expression


def calls_in(name: str, tests: Iterable[str]) -> list[TestedCall]:
    """The calls of this function that reading the tests shows."""
    calls = []
    for test in tests:
        try:
            nodes = list(ast.walk(parse(test)))
        except SyntaxError:
            continue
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
        self._text = "\n".join([*lines, *function.comments]).lower()

    def names(self, value: str) -> bool:
        """`value` is as `literal` gives it."""
        word = value.strip("'\"").lower()
        if value[:1].isupper():
            word = word.rpartition(".")[2]
        return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w|\.\d)", self._text))

    def says(self, pattern: str) -> bool:
        return bool(re.search(rf"\b({pattern})\b", self._text))
