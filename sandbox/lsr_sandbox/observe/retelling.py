"""A running test's statements, with values in place of its variables.

A statement stands alone only while nothing that came before it can matter. In doubt it does not,
and the test is then shown as it is written.
"""

from __future__ import annotations

import ast
import dataclasses
import types
from typing import Any

from lsr_sandbox.observe import assertions
from lsr_sandbox.observe.spelling import spelled
from lsr_sandbox.observe.user_code import ignoring_its_errors

_LONGEST_VALUE = 800
# A longer constant of the module reads better under its name.
_LONGEST_CONSTANT = 200
_UNCHANGING = (str, bytes, int, float, complex, tuple, frozenset, type(None), types.MethodType)
_WITHOUT_EFFECT = (ast.Subscript, ast.Attribute, ast.BinOp, ast.JoinedStr)
_ONLY_LOOKS = {"len", "isinstance", "type", "str", "repr", "abs", "round", "approx", "print"}


@dataclasses.dataclass
class Retold:
    node: Any = None
    # Whether it can be read without the rest of the test.
    stands_alone: bool = True
    # Whether it uses something that the function has given.
    has_a_result: bool = False
    # The objects in it that a call could change.
    objects: list[Any] = dataclasses.field(default_factory=list)


class Reteller:
    """For one run of one test. `name` is that of the function under test."""

    def __init__(self, name: str, root: str) -> None:
        self._name = name
        self._root = root
        # The expression that made each variable. It says more than a value that is long or random.
        self._made: dict[str, Retold] = {}
        # The objects that a call of the function has had, by their ids.
        self._given: dict[int, Any] = {}
        # Whether a statement has run for its effect.
        self._has_history = False
        self._frame: Any = None
        self._variables: dict[str, Any] = {}
        self._bound: set[str] = set()
        self._retold = Retold()

    def retold(self, node: ast.AST, frame: types.FrameType) -> Retold:
        self._frame = frame
        self._variables = dict(frame.f_locals)
        self._bound = _bound_in(node)
        self._retold = Retold(stands_alone=not self._has_history)
        self._retold.node = self._told(node)
        return self._retold

    def note(self, statement: ast.stmt, before: Retold, *, has_called: bool) -> None:
        """What a statement has done. `before` is how it read before it ran, and may be amended."""
        if has_called:
            before.stands_alone &= not any(id(each) in self._given for each in before.objects)
            self._given.update((id(each), each) for each in before.objects)
        for name in _handed_on(statement) & set(self._made):
            if self._made[name].has_a_result:  # Such as a generator, or a list that is popped.
                self._made[name] = _only_by_name(name)
        if not assertions.is_check(statement):
            self._note_what_it_sets(statement, before, has_called=has_called)

    def _note_what_it_sets(self, statement: ast.stmt, before: Retold, *, has_called: bool) -> None:
        is_result = has_called or before.has_a_result
        for each in _bound_in(statement):
            self._made.pop(each, None)
            if is_result:
                self._made[each] = _only_by_name(each)
        name = _assigned_by(statement)
        if name and (is_result or _has_a_call(statement)):
            self._made[name] = Retold(before.node.value, before.stands_alone, is_result)
        elif _has_an_effect(statement):
            self._has_history = True
            self._made = {
                each: _only_by_name(each) for each, made in self._made.items() if made.has_a_result
            }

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

    def _value_of(self, name: ast.Name) -> Any:
        code = self._frame.f_code
        if name.id not in (*code.co_varnames, *code.co_cellvars):
            constant = self._frame.f_globals.get(name.id)
            is_data = constant is not None and not callable(constant)
            return (is_data and self._literal(constant, _LONGEST_CONSTANT)) or name
        value = self._variables.get(name.id)
        if name.id != "self":
            self._note_an_object(value)
        made = self._made.get(name.id)
        if made and (made.has_a_result or id(value) not in self._given):
            self._retold.stands_alone &= made.stands_alone
            self._retold.has_a_result |= made.has_a_result
            return made.node
        may_hold_the_outcome = self._has_history and id(value) in self._given
        is_known = name.id in self._variables and not may_hold_the_outcome
        if is_known and (literal := self._literal(value)):
            return literal
        is_a_fixture = name.id in code.co_varnames[: code.co_argcount]
        self._retold.stands_alone &= is_a_fixture
        return name

    def _computed(self, part: Any) -> ast.expr | None:
        """The value of `row[0]` or `self.cart`, which says more than the whole that it is from."""
        names = _names_in(part)
        attributes = {node.attr for node in ast.walk(part) if isinstance(node, ast.Attribute)}
        # Looking at the value must not be what calls the function.
        may_call = _has_a_call(part) or self._name in attributes or self._name.startswith("__")
        is_of_values = names & set(self._variables) and not names & {*self._bound, *self._made}
        if may_call or not is_of_values:
            return None
        with ignoring_its_errors():
            code = compile(ast.Expression(part), "<a test>", "eval")
            value = eval(code, self._frame.f_globals, self._variables)
            self._note_an_object(value)
            return None if callable(value) else self._literal(value)
        return None

    def _note_an_object(self, value: Any) -> None:
        if not isinstance(value, _UNCHANGING):
            self._retold.objects.append(value)

    def _literal(self, value: Any, longest: int = _LONGEST_VALUE) -> ast.expr | None:
        try:
            return ast.parse(spelled(value, self._root, longest), mode="eval").body
        except (SyntaxError, ValueError):
            return None


def _only_by_name(result: str) -> Retold:
    return Retold(ast.Name(result), stands_alone=False, has_a_result=True)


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


def _has_an_effect(statement: ast.stmt) -> bool:
    """Beyond giving variables their values."""
    if isinstance(statement, (ast.Import, ast.ImportFrom, ast.Pass, ast.Continue, ast.Break)):
        return False
    if isinstance(statement, ast.Expr):
        return any(map(_may_change_things, ast.walk(statement)))
    if isinstance(statement, (ast.Assign, ast.AnnAssign)):
        parts = (each for each in ast.walk(statement) if isinstance(each, _WITHOUT_EFFECT[:2]))
        return any(isinstance(getattr(each, "ctx", None), ast.Store) for each in parts)
    return True


def _may_change_things(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = assertions.name_of(node)
    return name not in _ONLY_LOOKS and not name.startswith("assert")


def _handed_on(statement: ast.stmt) -> set[str]:
    """The variables that some call in it could change."""
    calls = filter(_may_change_things, ast.walk(statement))
    return {name for call in calls for name in _names_in(call)}


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _bound_in(node: ast.AST) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    stored = {each.id for each in names if not isinstance(each.ctx, ast.Load)}
    return stored | {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}


def _has_a_call(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Call) for each in ast.walk(node))
