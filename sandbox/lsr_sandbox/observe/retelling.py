"""A running test's statements, with values in place of its variables."""

from __future__ import annotations

import ast
import types
from typing import Any, NamedTuple

from lsr_sandbox.observe.spelling import spelled
from lsr_sandbox.observe.user_code import ignoring_its_errors

_LONGEST_VALUE = 800
# A longer constant of the module reads better under its name.
_LONGEST_CONSTANT = 200
_UNCHANGING = (str, bytes, int, float, bool, tuple, frozenset, type(None))
_WITHOUT_EFFECT = (ast.Subscript, ast.Attribute, ast.BinOp, ast.JoinedStr)


class Retold(NamedTuple):
    node: Any
    # Whether it can be read without the rest of the test.
    stands_alone: bool
    # Whether it uses something that the function has given.
    has_a_result: bool


class Reteller:
    """For one run of one test. `name` is that of the function under test."""

    def __init__(self, name: str, root: str) -> None:
        self._name = name
        self._root = root
        # The expression that made each variable, for as long as nothing has changed its value.
        self._made: dict[str, Retold] = {}
        # The objects that have a history, which their present value would not tell.
        self._changed: dict[str, Any] = {}
        self._frame: Any = None
        self._variables: dict[str, Any] = {}
        self._bound: set[str] = set()
        self._stands_alone = True
        self._has_a_result = False

    def retold(self, node: ast.AST, frame: types.FrameType) -> Retold:
        self._frame = frame
        self._variables = dict(frame.f_locals)
        self._bound = _bound_in(node)
        self._stands_alone = True
        self._has_a_result = False
        told = self._told(node)
        return Retold(told, self._stands_alone, self._has_a_result)

    def note(self, statement: ast.stmt, before: Retold, *, has_called: bool) -> None:
        """What a statement that is no check has done. `before` is how it read before it ran."""
        is_result = has_called or before.has_a_result
        name = _assigned_by(statement)
        for each in _bound_in(statement):
            self._made.pop(each, None)
            if is_result:
                self._made[each] = Retold(ast.Name(each), stands_alone=False, has_a_result=True)
        if name and (is_result or _has_a_call(statement)):
            self._made[name] = Retold(before.node.value, before.stands_alone, is_result)
        if has_called or not name:
            for each in _names_in(statement) - _bound_in(statement):
                # A call whose result is dropped is made for what it does to its arguments.
                self._note_a_change(each, by_the_function=has_called and not name)

    def _note_a_change(self, name: str, *, by_the_function: bool) -> None:
        value = self._variables.get(name)
        if name == "self" or isinstance(value, _UNCHANGING):
            return
        made = self._made.get(name)
        if by_the_function or (made and made.has_a_result) or not self._literal(value):
            self._changed[name] = value
        else:
            self._made.pop(name, None)

    def _told(self, part: Any) -> Any:
        if isinstance(part, list):
            return [self._told(each) for each in part]
        if not isinstance(part, ast.AST) or isinstance(part, ast.Constant):
            return part
        if isinstance(part, ast.Name):
            return part if part.id in self._bound else self._value_of(part)
        if isinstance(part, _WITHOUT_EFFECT) and (value := self._computed(part)):
            return value
        told = type(part)(**{name: self._told(value) for name, value in ast.iter_fields(part)})
        if isinstance(told, ast.Call):
            told.args = [each for argument in told.args for each in _unpacked(argument)]
        return told

    def _value_of(self, name: ast.Name) -> ast.AST:
        code = self._frame.f_code
        if name.id not in (*code.co_varnames, *code.co_cellvars):
            constant = self._frame.f_globals.get(name.id)
            is_data = constant is not None and not callable(constant)
            return (is_data and self._literal(constant, _LONGEST_CONSTANT)) or name
        made = self._made.get(name.id)
        if not self._has_changed(name.id):
            is_known = name.id in self._variables and not (made and made.has_a_result)
            if is_known and (value := self._literal(self._variables[name.id])):
                return value
            if made:
                self._stands_alone &= made.stands_alone
                self._has_a_result |= made.has_a_result
                return made.node  # type: ignore[no-any-return]
            if name.id in code.co_varnames[: code.co_argcount]:  # A fixture, or `self`.
                return name
        self._stands_alone = False
        return name

    def _has_changed(self, name: str) -> bool:
        return name in self._changed and self._changed[name] is self._variables.get(name)

    def _computed(self, part: Any) -> ast.expr | None:
        """The value of `row[0]` or `self.cart`, which says more than the whole that it is from."""
        names = _names_in(part)
        attributes = {node.attr for node in ast.walk(part) if isinstance(node, ast.Attribute)}
        # Looking at the value must not be what calls the function.
        may_call = _has_a_call(part) or self._name in attributes or self._name.startswith("__")
        has_history = any(self._has_changed(name) or self._is_result(name) for name in names)
        if may_call or has_history or names & self._bound or not names & set(self._variables):
            return None
        with ignoring_its_errors():
            code = compile(ast.Expression(part), "<a test>", "eval")
            value = eval(code, self._frame.f_globals, self._variables)
            return None if callable(value) else self._literal(value)
        return None

    def _is_result(self, name: str) -> bool:
        return name in self._made and self._made[name].has_a_result

    def _literal(self, value: Any, longest: int = _LONGEST_VALUE) -> ast.expr | None:
        try:
            return ast.parse(spelled(value, self._root, longest), mode="eval").body
        except (SyntaxError, ValueError):
            return None


def _unpacked(argument: ast.expr) -> list[ast.expr]:
    """`f(*(1, 2))` reads better as `f(1, 2)`."""
    if isinstance(argument, ast.Starred) and isinstance(argument.value, (ast.Tuple, ast.List)):
        return argument.value.elts
    return [argument]


def _assigned_by(statement: ast.stmt) -> str:
    """The one variable that it sets, or ""."""
    if isinstance(statement, ast.AnnAssign) and statement.value:
        return getattr(statement.target, "id", "")
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return getattr(statement.targets[0], "id", "")
    return ""


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _bound_in(node: ast.AST) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    stored = {each.id for each in names if not isinstance(each.ctx, ast.Load)}
    return stored | {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}


def _has_a_call(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Call) for each in ast.walk(node))
