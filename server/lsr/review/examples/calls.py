"""A call of the function, with what prepares it and what shows its effect."""

import ast
import keyword
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lsr.source.function import Function, decorator_names
from lsr.source.imports import visible_names
from lsr.source.text import parse
from lsr_sandbox.messages import Argument

_OPERATORS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
    "and": "&", "or": "|", "xor": "^",
}  # fmt: skip
_BUILTINS = "len str repr bool abs int float iter".split()
# How a person would use each special method.
_FORMS = {
    **{f"__{name}__": "({self}) " + sign + " ({given})" for name, sign in _OPERATORS.items()},
    **{f"__{name}__": name + "({self})" for name in _BUILTINS},
    "__getitem__": "{self}[{given}]",
    "__contains__": "({given}) in ({self})",
    "__call__": "{self}({given})",
    "__neg__": "-({self})",
}


@dataclass(frozen=True)
class Call:
    setup: tuple[str, ...]  # Statements.
    main: str  # An expression, or the assignment of a property.
    then: str = ""  # For a call that gives nothing: an expression for what it changed.

    def with_setup(self, setup: tuple[str, ...]) -> "Call":
        """An object that is only made and then used needs no name."""
        if len(setup) == 1 and not self.then:
            name, _, making = setup[0].partition(" = ")
            if self.main.startswith(f"{name}.") and self.main.count(name) == 1:
                return Call((), making + self.main.removeprefix(name))
        return Call(setup, self.main, self.then)

    def refuse_unless_python(self) -> None:
        """Raises `SyntaxError`. A call that comes from a file may be anything."""
        if not all(parse(each).body for each in self.statements):
            raise SyntaxError

    @property
    def statements(self) -> tuple[str, ...]:
        """The last one is the expression whose value counts."""
        if self.then:
            return *self.setup, self.main, self.then
        return *self.setup, self.main

    @property
    def shown(self) -> str:
        return "; ".join(self.statements)


def arguments_of(call: ast.Call) -> list[tuple[int | str | None, ast.expr]]:
    """Each comes with its position or its keyword."""
    return [*enumerate(call.args), *((each.arg, each.value) for each in call.keywords)]


def name_called(call: ast.Call) -> str:
    """The last part of a dotted name. It is "" if what is called has no name."""
    match call.func:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""


def as_expression(statements: Sequence[str]) -> str:
    """Its value is that of the last statement."""
    parts = [_without_assignment(statement) for statement in statements]
    if len(parts) > 1:
        return f"[{', '.join(parts)}][-1]"
    return "".join(parts)


def _without_assignment(statement: str) -> str:
    if " = " not in statement:
        return statement
    match parse(statement).body[0]:
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            return f"({name} := {ast.unparse(value)})"
        case ast.Assign(targets=[ast.Attribute(value=owner, attr=name)], value=value):
            return f"setattr({ast.unparse(owner)}, {name!r}, {ast.unparse(value)})"
    return statement


def composed(
    function: Function,
    setup: Sequence[str],
    arguments: Sequence[Argument],
    changed: Collection[str] = (),
    *,
    is_lazy: bool = False,
) -> Call:
    """`setup` makes `self`. `changed` has the parameters and the attributes to show afterwards."""
    owner = function.qualname.rpartition(".")[0]
    steps = list(setup)
    given = []
    for argument in arguments:
        value = argument["literal"]
        if argument["name"] in changed:  # It needs a name, to be shown afterwards.
            steps.append(f"{argument['name']} = {value}")
            value = argument["name"]
        given.append(argument["prefix"] + value)
    receiver = "self" if setup else owner
    changes_self = any(each.startswith("self.") for each in changed)
    if len(setup) == 1 and not changes_self:
        receiver = steps.pop(0).removeprefix("self = ")

    main = _use(function, receiver, ", ".join(given))
    if isinstance(function.node, ast.AsyncFunctionDef):
        main = f"asyncio.run({main})"
    elif is_lazy:
        main = f"list({main})"
    if function.name == "__init__" and changed:
        main = f"self = {main}"
    elif function.name == "__post_init__":  # Making the object calls it.
        main = steps.pop(0) if receiver == "self" else receiver

    variable = _variable_for(function, owner)
    return Call(
        tuple(_renamed(step, variable) for step in steps),
        _renamed(main, variable),
        _renamed(_showing(changed, arguments), variable),
    )


def _showing(changed: Collection[str], arguments: Sequence[Argument]) -> str:
    """An expression for those that this call has, or ""."""
    parameters = {argument["name"] for argument in arguments}
    shown = [each for each in changed if "." in each or each in parameters]
    listed = ", ".join(shown)
    return f"({listed})" if len(shown) > 1 else listed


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
    if name in _FORMS:
        return _FORMS[name].format(self=receiver, given=given)
    is_mangled = name.startswith("__") and not name.endswith("__")
    if is_mangled and function.owner:
        name = f"_{function.owner.name.lstrip('_')}{name}"
    return f"{receiver}.{name}({given})"


def _variable_for(function: Function, owner: str) -> str:
    """What to call `self`: `shopping_cart` for a `ShoppingCart`."""
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", owner.rpartition(".")[2]).lower().strip("_")
    return f"the_{name}" if keyword.iskeyword(name) or name in visible_names(function) else name


def _renamed(statement: str, variable: str) -> str:
    tree = parse(statement)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == "self":
            node.id = variable
    return ast.unparse(tree)
