"""The places in a call where a value is written out, and putting another value there."""

import ast
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lsr.review.examples.calls import Call, arguments_of, name_called
from lsr.source.text import parse

COLLECTIONS = ("list", "tuple", "set", "dict")


@dataclass(frozen=True)
class Site:
    statement: int  # Which of the call's statements holds it, from 0.
    node: ast.expr
    # The same argument has the same role in every call: `f(0)`, and `f(0)[]` for its items.
    role: str
    kind: str  # The name of its type, or "enum" or "date".

    @property
    def value(self) -> Any:
        return ast.literal_eval(self.node)

    @property
    def items(self) -> list[str]:
        """As code. A dictionary's are `key: value`."""
        node = self.node
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            return [f"{ast.unparse(key)}: {ast.unparse(value)}" for key, value in pairs if key]
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return [ast.unparse(each) for each in node.elts]
        return []

    @property
    def is_an_item(self) -> bool:
        return self.role.endswith("[]")

    @property
    def is_an_argument(self) -> bool:
        return self.role.endswith(")")


def sites_in(call: Call, enums: Container[str]) -> list[Site]:
    sites = []
    for number, statement in enumerate((*call.setup, call.main)):
        root = getattr(parse(statement).body[0], "value", None)
        sites += [Site(number, node, role, kind) for node, role, kind in _values(root, "", enums)]
    return sites


def _values(
    node: ast.AST | None, role: str, enums: Container[str]
) -> Iterator[tuple[ast.expr, str, str]]:
    """Each comes with its role and its kind."""
    match node:
        case ast.Constant(value=value) | ast.UnaryOp(operand=ast.Constant(value=value)):
            if type(value) in (bool, int, float, str, bytes):
                yield node, role, type(value).__name__
        case ast.Attribute(value=owner) if ast.unparse(owner) in enums:
            yield node, role, "enum"
        case ast.Call(func=ast.Name(id="Decimal"), args=[ast.Constant(value=str())]):
            yield node, role, "Decimal"
        case ast.Call(func=ast.Name(id="date" | "datetime"), args=[_, _, _, *_]):
            yield node, role, "date"
        case ast.Call(func=ast.Name(id="float" | "UUID")):
            pass  # Nearly any change to its text would be invalid.
        case ast.Call():
            yield from _values(node.func, role, enums)
            for key, argument in arguments_of(node):
                yield from _values(argument, f"{name_called(node)}({key})", enums)
        case ast.Dict(values=items) | ast.List(items) | ast.Tuple(items) | ast.Set(items):
            yield node, role, type(node).__name__.lower()
            for item in items:
                yield from _values(item, f"{role}[]", enums)
        case ast.expr():
            for child in ast.iter_child_nodes(node):
                yield from _values(child, role, enums)


def with_value(call: Call, site: Site, code: str) -> Call:
    statements = [*call.setup, call.main]
    old = statements[site.statement].encode()  # Columns count bytes.
    head = old[: site.node.col_offset].decode()
    tail = old[site.node.end_col_offset :].decode()
    statements[site.statement] = head + code + tail
    *setup, main = statements
    return replace(call, setup=tuple(setup), main=main)


def collection_of(kind: str, items: Sequence[str]) -> str:
    listed = ", ".join(items)
    if kind == "list":
        return f"[{listed}]"
    if kind == "tuple":
        return f"({listed},)" if len(items) == 1 else f"({listed})"
    if kind == "set" and not items:
        return "set()"
    return f"{{{listed}}}"


def key_of(dictionary_item: str) -> str:
    return dictionary_item.partition(": ")[0]
