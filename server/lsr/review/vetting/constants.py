"""Spotting a body that gives the same, where the task needs its arguments."""

import ast
import re

from lsr.review.effects import only_computes
from lsr.review.vetting.task import ORDINARY, Prose, literal
from lsr.source.function import Function, decorator_names
from lsr.source.imports import bound_in
from lsr.source.text import parse

_ALWAYS = r"always|regardless|whatever|unconditionally|for now|by default|is (a )?constant"
# These ask for a fixed outcome without naming it.
_NO_MATTER_WHAT = r"always (succeed|fail|accept|reject|allow|den|pass|match)\w*|does nothing|no-?op"
_CONDITIONAL = r"if|whether|when|unless|otherwise|else|or"
_QUOTES = "'\""
# What a function gives that only checks its input.
_ALL_IS_WELL = ("None", "True", "0")


def constant_line(function: Function, body: str) -> int:
    """The line of its result, from 1; or 0 if it is no such body."""
    tree = parse(body)
    returns = [node for node in ast.walk(tree) if isinstance(node, ast.Return)]
    if not returns or (value := _only_value(function, body, tree, returns)) is None:
        return 0
    if value in _ALL_IS_WELL and any(isinstance(n, ast.Raise | ast.Assert) for n in ast.walk(tree)):
        return 0
    if _is_asked_for(Prose(function), value) or not _needs_input(function, value):
        return 0
    return returns[0].lineno


def _is_asked_for(prose: Prose, value: str) -> bool:
    if prose.says(_CONDITIONAL):
        return prose.says(
            rf"always (returns? |gives? )?\W?{re.escape(value.strip(_QUOTES).lower())}"
        )
    if prose.names(value):
        return value not in ORDINARY or prose.says(_ALWAYS)
    return prose.says(_NO_MATTER_WHAT)


def _only_value(
    function: Function, body: str, tree: ast.Module, returns: list[ast.Return]
) -> str | None:
    """What it always gives, if that is all that it does."""
    nodes = list(ast.walk(tree))
    # A variable that is set once, to a value that is written out.
    stores = [
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    reads = [
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    ]
    fixed = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name) and stores.count(target.id) == reads.count(target.id) == 1
    }
    results = [fixed.get(getattr(each.value, "id", ""), each.value) for each in returns]
    values = {_value_of(result, function, tree) for result in results}
    if not isinstance(tree.body[-1], ast.Return) and not _ends_each_way(tree.body):
        values.add("None")
    statements = ast.unparse(_WithoutResults().visit(parse(body)))
    return values.pop() if len(values) == 1 and only_computes(function, statements) else None


def _value_of(result: ast.expr | None, function: Function, tree: ast.Module) -> str | None:
    if result is None:
        return "None"
    if isinstance(result, ast.Attribute | ast.Name):  # A named constant has a reason of its own.
        is_member = isinstance(result, ast.Attribute) and result.attr.isupper()
        return literal(result) if is_member else None
    if isinstance(result, ast.IfExp):
        both = {_value_of(each, function, tree) for each in (result.body, result.orelse)}
        return both.pop() if len(both) == 1 else None
    variables = {*bound_in(tree), *bound_in(function.node.args)}
    names = {node.id for node in ast.walk(result) if isinstance(node, ast.Name)}
    if not names:
        return literal(result) or ast.unparse(result)
    return (
        literal(result)
        if names.isdisjoint(variables) and isinstance(result, ast.Call) and result.args
        else None
    )


def _ends_each_way(block: list[ast.stmt]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return _ends_each_way(last.body) and _ends_each_way(last.orelse)
    return isinstance(last, ast.Return | ast.Raise)


class _WithoutResults(ast.NodeTransformer):
    def visit_Return(self, node: ast.Return) -> ast.AST:
        return ast.Pass()


def _needs_input(function: Function, value: str) -> bool:
    decorators = decorator_names(function.node)
    if "override" in decorators or "register" in decorators:
        return False  # Its parameters are another's choice.
    names = list(bound_in(function.node.args))
    has_receiver = bool(function.owner) and "staticmethod" not in decorators
    if function.name in ("__exit__", "__aexit__"):
        return False
    if any(not name.startswith("_") for name in names[has_receiver:]):
        return True
    # With nothing but `self`: a label may be fixed, but a measure of its state may not.
    owner = (
        ast.unparse(function.owner) if function.owner and "classmethod" not in decorators else ""
    )
    has_state = bool(re.search(r"\bself\.\w+(: [^=\n]+)? = |(?m:^    \w+: )", owner))
    return has_receiver and has_state and (value in ORDINARY or value[0] not in "'\"")
