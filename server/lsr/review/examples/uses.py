"""What a body does with its inputs: which it holds against each other, and which are labels."""

import ast
import functools
from collections import defaultdict
from collections.abc import Container, Iterator

from lsr.review.examples.calls import name_called

Terms = set[float | str]

_KEYED_METHODS = ("get", "pop", "setdefault")
_FILING_METHODS = ("append", "remove", "add", "discard", "index")
_LOOPS = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp


class Uses:
    def __init__(self, body: ast.AST, parameters: Container[str]) -> None:
        """`parameters` are those beside `self`."""
        self._body = body
        self._parameters = parameters
        nodes = list(ast.walk(body))
        comparisons = list(filter(_is_a_comparison, nodes))
        arithmetic = list(filter(_counts_or_indexes, nodes))
        self.comparisons = list(map(_terms_of, comparisons))
        self.arithmetic = list(map(_terms_of, arithmetic))
        self._related = list(map(self._labels_in, [*comparisons, *arithmetic]))

    def compares(self, first: str, second: float | str) -> bool:
        return any({first, second} <= terms for terms in self.comparisons)

    def relates(self, first: str, second: str) -> bool:
        """Whether it compares them, or counts or indexes with both. Each is a place's label."""
        return any({first, second} <= labels for labels in self._related)

    def is_a_label(self, name: str) -> bool:
        """Whether the body only matches it or files it away, and never looks inside."""
        return all(self._label_uses.get(name, [False]))

    @functools.cached_property
    def _label_uses(self) -> dict[str, list[bool]]:
        found = defaultdict[str, list[bool]](list)
        errors = (each for each in ast.walk(self._body) if isinstance(each, ast.Raise))
        in_a_message = {node for error in errors for node in ast.walk(error)}
        for parent in ast.walk(self._body):
            for node in ast.iter_child_nodes(parent):
                if isinstance(node, ast.Name | ast.Attribute):
                    name = node.id if isinstance(node, ast.Name) else node.attr
                    found[name].append(node in in_a_message or _takes_as_a_label(parent, node))
        return found

    def _labels_in(self, expression: ast.AST) -> set[str]:
        """A field of an argument is told from the same field of `self`."""
        labels = set()
        for node in _outside_loops(expression):
            match node:
                case ast.Attribute(value=ast.Name(id=owner), attr=name) if (
                    owner in self._parameters
                ):
                    labels.add(f"{owner}.{name}")
                case ast.Name(id=name) | ast.Attribute(attr=name):
                    labels.update([name, name.lstrip("_")])
        return labels


def _outside_loops(node: ast.AST) -> Iterator[ast.AST]:
    """In `sum(x.price for x in items) - paid`, no single price is held against `paid`."""
    yield node
    if not isinstance(node, _LOOPS):
        for child in ast.iter_child_nodes(node):
            yield from _outside_loops(child)


def _takes_as_a_label(parent: ast.AST, node: ast.AST) -> bool:
    match parent:
        case ast.Compare(comparators=[ast.Constant(value="")]):
            return False
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()]) | ast.Dict():
            return True
        case ast.Compare(left=part, ops=[ast.In() | ast.NotIn()]) | ast.Subscript(slice=part):
            return part is node
        case ast.Call(func=ast.Attribute(attr=method), args=[first, *rest]) if first is node:
            return method in _KEYED_METHODS or (method in _FILING_METHODS and not rest)
    return False


def _is_a_comparison(node: ast.AST) -> bool:
    is_a_limit = isinstance(node, ast.Call) and name_called(node) in ("min", "max")
    return is_a_limit or isinstance(node, ast.Compare)


def _counts_or_indexes(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Sub | ast.Mod | ast.FloorDiv)
    return isinstance(node, ast.Subscript) or (
        isinstance(node, ast.Call) and name_called(node) == "range"
    )


def _terms_of(comparison: ast.AST) -> Terms:
    """The names and the numbers in it."""
    terms: Terms = set()
    signs = (node for node in ast.walk(comparison) if isinstance(node, ast.UnaryOp))
    negated = [node.operand for node in signs if isinstance(node.op, ast.USub)]
    # The 2 of `n % 2 == 0` is no bound.
    parts = (node for node in ast.walk(comparison) if isinstance(node, ast.BinOp | ast.Subscript))
    inner = {each for part in parts if part is not comparison for each in ast.walk(part)}
    for node in ast.walk(comparison):
        if node in inner and isinstance(node, ast.Constant):
            continue
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name):
                terms.update([name, name.lstrip("_")])
            case ast.Constant(value=int(number) | float(number)) if 1 < number < 1e18:
                terms.add(-number if node in negated else number)
    return terms
