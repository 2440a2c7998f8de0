"""A call of the function, with what prepares it and what shows its effect."""

import ast
import keyword
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lsr.source.function import Function, decorator_names
from lsr.source.imports import visible_names
from lsr.source.text import parse

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
_OPERATORS |= {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPERATORS |= {"and": "&", "or": "|", "xor": "^"}
_FORMS = {
    **{f"__{name}__": f"({{0}}) {sign} ({{1}})" for name, sign in _OPERATORS.items()},
    **{f"__{name}__": name + "({0})" for name in "len str repr bool abs int float iter".split()},
    **{"__getitem__": "{0}[{1}]", "__contains__": "({1}) in ({0})", "__call__": "{0}({1})"},
    "__neg__": "-({0})",
}


@dataclass(frozen=True)
class Call:
    setup: tuple[str, ...]  # Statements.
    main: str  # An expression, or the assignment of a property.
    then: str = ""  # For a call that gives nothing: an expression for what it changed.

    @property
    def statements(self) -> tuple[str, ...]:
        """The last one is the expression whose value counts."""
        return (*self.setup, self.main, *[self.then] * bool(self.then))

    @property
    def shown(self) -> str:
        return "; ".join(self.statements)


def as_expression(statements: Sequence[str]) -> str:
    """Its value is that of the last statement."""
    parts = []
    for statement in statements:
        match parse(statement).body[0] if " = " in statement else None:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                parts.append(f"({name} := {ast.unparse(value)})")
            case ast.Assign(targets=[ast.Attribute(value=owner, attr=name)], value=value):
                parts.append(f"setattr({ast.unparse(owner)}, {name!r}, {ast.unparse(value)})")
            case _:
                parts.append(statement)
    return f"[{', '.join(parts)}][-1]" if len(parts) > 1 else "".join(parts)


def composed(
    function: Function,
    setup: Sequence[str],
    arguments: Sequence[tuple[str, str, str]],
    changed: Collection[str] = (),
    *,
    is_lazy: bool = False,
) -> Call:
    """`setup` makes `self`. An argument is its parameter, its keyword prefix and its literal."""
    owner = function.qualname.rpartition(".")[0]
    steps = list(setup)
    given = list[str]()
    for name, prefix, literal in arguments:
        steps += [f"{name} = {literal}"] * (name in changed)
        given.append(prefix + (name if name in changed else literal))
    receiver = "self" if setup else owner
    if len(setup) == 1 and not any(each.startswith("self.") for each in changed):
        receiver = steps.pop(0).removeprefix("self = ")
    main = _use(function, receiver, ", ".join(given))
    if isinstance(function.node, ast.AsyncFunctionDef):
        main = f"asyncio.run({main})"
    elif is_lazy:
        main = f"list({main})"
    if function.name == "__init__" and changed:
        main = f"self = {main}"
    elif function.name == "__post_init__":
        main = steps.pop(0) if receiver == "self" else receiver
    shown = [each for each in changed if "." in each or any(each == a[0] for a in arguments)]
    then = ", ".join(shown).join("()" if len(shown) > 1 else ("", ""))
    variable = _variable_for(function, owner)
    *steps, main, then = (_renamed(each, variable) for each in (*steps, main, then))
    return Call(tuple(steps), main, then)


def _use(function: Function, receiver: str, given: str) -> str:
    name = function.name
    decorators = decorator_names(function.node)
    if not receiver:
        return f"{name}({given})"
    if name == "__init__":
        return f"{receiver}({given})"
    if "setter" in decorators:
        return f"{receiver}.{name} = {given}"
    if any(each.endswith("property") for each in decorators):
        return f"{receiver}.{name}"
    if name.startswith("__") and not name.endswith("__") and function.owner:
        name = f"_{function.owner.name.lstrip('_')}{name}"
    return _FORMS.get(name, "{0}.{2}({1})").format(receiver, given, name)


def _variable_for(function: Function, owner: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", owner.rpartition(".")[2]).lower().strip("_")
    return f"the_{name}" if keyword.iskeyword(name) or name in visible_names(function) else name


def _renamed(statement: str, variable: str) -> str:
    tree = parse(statement)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == "self":
            node.id = variable
    return ast.unparse(tree)
