"""The places in a call where a value is written out, and putting another value there."""

import ast
import functools
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from lsr.review.examples.calls import Call, arguments_of, name_called
from lsr.source.text import parse

GROUPS = ("list", "tuple", "set", "dict")
NUMBERS = ("int", "float", "Decimal")
TEXTS = ("str", "bytes")


class Place(NamedTuple):
    """What a value is for. It is the same in every call, and for all the items of one list."""

    role: str
    name: str  # Of the parameter or the field, or "".
    is_an_item: bool = False
    # Whether the function is given it directly, and not within another value.
    is_an_argument: bool = False
    # For a field of an object that is given as an argument, that argument's name.
    owner: str = ""

    @property
    def label(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


@dataclass(frozen=True, eq=False)
class Site:
    statement: int  # Which of the call's statements holds it, from 0.
    node: ast.expr
    place: Place
    kind: str  # The name of its type, or "enum" or "date".

    @functools.cached_property
    def value(self) -> Any:
        """Only for a constant."""
        return ast.literal_eval(self.node)

    @functools.cached_property
    def code(self) -> str:
        return ast.unparse(self.node)

    @functools.cached_property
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
    def length(self) -> int:
        """Of a text or a group."""
        return len(self.value if self.kind in TEXTS else self.items)


_Found = Iterator[tuple[ast.expr, Place, str]]


class SiteFinder:
    def __init__(
        self, subject: str, enums: Container[str], parameters_of: Callable[[str], Sequence[str]]
    ) -> None:
        """`subject` is the name by which the function is called."""
        self._subject = subject
        self._enums = enums
        self._parameters_of = parameters_of
        # The roles in which a tuple of two is only a short one, and no pair.
        self.open_ended: set[str] = set()

    def sites_in(self, call: Call) -> list[Site]:
        sites = []
        for number, code in enumerate((*call.setup, call.main)):
            statement = parse(code).body[0]
            name = ""
            if isinstance(statement, ast.Assign):
                name = ast.unparse(statement.targets[0]).rpartition(".")[2].lstrip("_")
            place = Place(name, name, is_an_argument=name in self._parameters_of(self._subject))
            found = self._within(getattr(statement, "value", None), place)
            sites += [Site(number, *each) for each in found]
        return sites

    def _within(self, node: ast.AST | None, place: Place) -> _Found:
        match node:
            case ast.Constant(value=value) | ast.UnaryOp(operand=ast.Constant(value=value)):
                if value is None or type(value) in (bool, int, float, str, bytes):
                    yield node, place, type(value).__name__
            case ast.Attribute(value=owner) if ast.unparse(owner) in self._enums:
                yield node, place, "enum"
            case ast.Call():
                yield from self._within_a_call(node, place)
            case ast.Dict() | ast.List() | ast.Tuple() | ast.Set():
                yield from self._within_a_group(node, place)
            case ast.expr():
                for child in ast.iter_child_nodes(node):
                    yield from self._within(child, place)

    def _within_a_call(self, node: ast.Call, place: Place) -> _Found:
        match node.func, node.args:
            case ast.Name(id="Decimal"), [ast.Constant(value=str(digits))]:
                if digits[-1:].isdigit():
                    yield node, place, "Decimal"
            case ast.Name(id="date" | "datetime"), [
                ast.Constant(),
                ast.Constant(),
                ast.Constant(),
                *_,
            ]:
                yield node, place, "date"
            case ast.Name(id="set"), []:
                yield node, place, "set"
            case ast.Name(id="float" | "UUID" | "timezone" | "range"), _:
                pass  # Nearly any change within these would be invalid, or say nothing.
            case ast.Attribute(attr="astype", value=frame), _:
                yield from self._within(frame, place)
            case ast.Attribute(value=ast.Name(id="numpy" | "pandas")), [data, *_]:
                yield from self._within_an_array(node, data, place)
            case _:
                yield from self._within(node.func, place)
                yield from self._within_arguments(node, place)

    def _within_arguments(self, node: ast.Call, outer: Place) -> _Found:
        callee = name_called(node)
        parameters = dict(enumerate(self._parameters_of(callee)))
        for key, argument in arguments_of(node):
            name = parameters.get(key, "") if isinstance(key, int) else key or ""
            owner = outer.name if outer.is_an_argument else ""
            role = f"{owner}.{callee}({name or key})"
            place = Place(role, name, is_an_argument=callee == self._subject, owner=owner)
            yield from self._within(argument, place)

    def _within_an_array(self, node: ast.Call, data: ast.expr, place: Place) -> _Found:
        """Only its data varies. A data frame's cells are named after their columns."""
        columns = dict(arguments_of(node)).get("columns")
        if not (isinstance(columns, ast.List) and isinstance(data, ast.List)):
            yield from self._within(data, place)
            return
        yield data, place, "list"
        for row in data.elts:
            for column, cell in zip(columns.elts, getattr(row, "elts", ()), strict=False):
                name = ast.unparse(column).strip("'")
                yield from self._within(cell, Place(f"{place.role}[{name}]", name))

    def _within_a_group(
        self, node: ast.Dict | ast.List | ast.Tuple | ast.Set, place: Place
    ) -> _Found:
        items = node.values if isinstance(node, ast.Dict) else node.elts
        fields = None if place.role in self.open_ended else _fields_of(node, place)
        if fields is None:
            yield node, place, type(node).__name__.lower()
            for item in items:
                yield from self._within(item, Place(f"{place.role}[]", place.name, is_an_item=True))
            return
        for number, (name, item) in enumerate(zip(fields, items, strict=True)):
            yield from self._within(item, Place(f"{place.role}[{name or number}]", name))


def _fields_of(node: ast.expr, place: Place) -> list[str] | None:
    """If it is a record, whose values vary and whose shape does not: each field's name, or ""."""
    if isinstance(node, ast.Dict):
        keys = [getattr(key, "value", None) for key in node.keys]
        names = [key for key in keys if isinstance(key, str) and key.isidentifier()]
        is_a_row = place.is_an_item or _is_mixed(node.values)
        return names if names and len(names) == len(keys) and is_a_row else None
    if isinstance(node, ast.Tuple | ast.List):
        is_a_pair = isinstance(node, ast.Tuple) and len(node.elts) == 2
        is_a_row = place.is_an_item and _is_mixed(node.elts)
        return [""] * len(node.elts) if is_a_pair or is_a_row else None
    return None


def _is_mixed(items: Sequence[ast.expr]) -> bool:
    """Whether some are texts and some are not."""
    return len({isinstance(getattr(item, "value", None), str) for item in items}) > 1


def with_value(call: Call, site: Site, code: str) -> Call:
    statements = [*call.setup, call.main]
    old = statements[site.statement].encode()  # Columns count bytes.
    head = old[: site.node.col_offset].decode()
    tail = old[site.node.end_col_offset :].decode()
    statements[site.statement] = head + code + tail
    *setup, main = statements
    return replace(call, setup=tuple(setup), main=main)


def group_of(kind: str, items: Sequence[str]) -> str:
    """A set holds each item once, and a dictionary each key."""
    if kind == "dict":
        items = list({key_of(item): item for item in items}.values())
    if kind == "set":
        items = sorted(set(items))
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
