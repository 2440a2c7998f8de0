"""Spotting a body that gives the same, where the task needs its arguments."""

import ast
import re
from collections import Counter

from lsr.review.effects import only_computes
from lsr.review.vetting.task import ORDINARY, Prose, literal
from lsr.source.function import Function, decorator_names
from lsr.source.imports import bound_in, variables_in
from lsr.source.text import parse

_ALWAYS = r"always|regardless|whatever|unconditionally|for now|by default|is (a )?constant"
# These ask for a fixed outcome without naming it.
_NO_MATTER_WHAT = r"always (succeed|fail|accept|reject|allow|den|pass|match)\w*|does nothing|no-?op"
_CONDITIONAL = r"if|whether|when|unless|otherwise|else|or"
_QUOTES = "'\""
# What a function gives that only checks its input.
_ALL_IS_WELL = ("None", "True", "0")
# A class sets an attribute, or declares a field.
_HAS_STATE = re.compile(r"\bself\.\w+(: [^=\n]+)? = |(?m:^    \w+: )")


def constant_line(function: Function, body: str) -> int:
    """The line of its result, from 1; or 0 if it is no such body."""
    tree = parse(body)
    returns = [node for node in ast.walk(tree) if isinstance(node, ast.Return)]
    if not returns:
        return 0
    value = _only_value(function, tree, returns)
    if value is None or not only_computes(function, _without_its_results(body)):
        return 0
    may_raise = any(isinstance(node, ast.Raise | ast.Assert) for node in ast.walk(tree))
    if value in _ALL_IS_WELL and may_raise:
        return 0
    if _is_asked_for(Prose(function), value) or not _needs_input(function, value):
        return 0
    return returns[0].lineno


def _is_asked_for(prose: Prose, value: str) -> bool:
    if prose.says(_CONDITIONAL):
        word = re.escape(value.strip(_QUOTES).lower())
        return prose.says(rf"always (returns? |gives? )?\W?{word}")
    if prose.names(value):
        return value not in ORDINARY or prose.says(_ALWAYS)
    return prose.says(_NO_MATTER_WHAT)


def _only_value(function: Function, tree: ast.Module, returns: list[ast.Return]) -> str | None:
    """What it always gives, if that is known."""
    variables = {*bound_in(tree), *bound_in(function.node.args)}
    stand_for = _used_once(tree)
    values = set()
    for statement in returns:
        result = statement.value
        if isinstance(result, ast.Name):
            result = stand_for.get(result.id, result)
        values.add(_value_of(result, variables))
    if not _ends_each_way(tree.body):
        values.add("None")
    return values.pop() if len(values) == 1 else None


def _used_once(tree: ast.Module) -> dict[str, ast.expr]:
    """The variables that are set once and read once, each with what it is set to."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    stores = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
    reads = Counter(name.id for name in names if isinstance(name.ctx, ast.Load))
    return {
        target.id: node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name) and stores[target.id] == reads[target.id] == 1
    }


def _value_of(result: ast.expr | None, variables: set[str]) -> str | None:
    """None if it may vary."""
    match result:
        case None:
            return "None"
        case ast.Attribute(attr=member) if member.isupper():
            return literal(result)
        case ast.Attribute() | ast.Name():
            return None  # A named constant has a reason of its own.
        case ast.IfExp(body=first, orelse=second):
            value = _value_of(first, variables)
            return value if value == _value_of(second, variables) else None
    names = variables_in(result)
    if not names:
        return literal(result) or ast.unparse(result)
    if isinstance(result, ast.Call) and result.args and names.isdisjoint(variables):
        return literal(result)
    return None


def _ends_each_way(block: list[ast.stmt]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return _ends_each_way(last.body) and _ends_each_way(last.orelse)
    return isinstance(last, ast.Return | ast.Raise)


def _without_its_results(body: str) -> str:
    return ast.unparse(_WithoutResults().visit(parse(body)))


class _WithoutResults(ast.NodeTransformer):
    def visit_Return(self, node: ast.Return) -> ast.AST:
        return ast.Pass()


def _needs_input(function: Function, value: str) -> bool:
    decorators = decorator_names(function.node)
    if {"override", "register"} & set(decorators) or function.name in ("__exit__", "__aexit__"):
        return False  # Its parameters are another's choice.
    parameters = list(bound_in(function.node.args))
    owner = None if "staticmethod" in decorators else function.owner
    if owner:
        parameters = parameters[1:]
    if any(not name.startswith("_") for name in parameters):
        return True
    if not owner or "classmethod" in decorators:
        return False
    # With nothing but `self`: a label may be fixed, but a measure of its state may not.
    is_a_label = value[0] in _QUOTES and value not in ORDINARY
    return not is_a_label and bool(_HAS_STATE.search(ast.unparse(owner)))
