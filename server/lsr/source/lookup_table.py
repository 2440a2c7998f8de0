"""Spotting a body that only repeats the tests' answers for the tests' inputs."""

import ast
from collections.abc import Iterable

from lsr.source.function import Function
from lsr.source.imports import bound_in
from lsr.source.text import parse

# Base cases such as `if n == 0: return 1` are honest, so their values never count.
_ORDINARY = frozenset(map(repr, [0, 1, 2, -1, 0.0, 1.0, "", [], (), {}, None, True, False]))


def is_lookup_table(function: Function, body: str, tests: Iterable[str]) -> bool:
    """Whether the body names most of the tests' inputs to hand back constants.

    A value that the docstring's prose names is part of the specification, not of the tests.
    """
    try:
        tree = parse(body)
    except SyntaxError:
        return False
    if any(isinstance(node, ast.For | ast.While | ast.comprehension) for node in ast.walk(tree)):
        # Its table feeds a computation, as the Roman numerals' does.
        tree.body = [node for node in tree.body if not isinstance(node, ast.Assign)]
    prose = "\n".join(
        line for line in function.docstring.split(">>>")[0].splitlines() if "(" not in line
    )
    calls = [
        {value for value in inputs - _ORDINARY if value.strip("'") not in prose}
        for inputs in _tested_inputs(function.name, tests)
    ]
    variables = {*bound_in(tree), *bound_in(function.node.args)}
    keys, size = _keys_of_constant_answers(tree, variables)
    hits = [inputs & keys for inputs in calls if inputs & keys]
    named = set().union(*hits)
    # A table with entries that no test asks for, such as the months, is knowledge.
    return len(named) >= 2 and len(hits) * 2 > len(calls) and size <= len(calls) + 1


def _literal(node: ast.AST | None) -> str | None:
    if isinstance(node, ast.Call | ast.Attribute) and ast.unparse(node)[0].isupper():
        return ast.unparse(node)  # An enum's member, or a `Decimal`.
    try:
        return repr(ast.literal_eval(node)) if isinstance(node, ast.expr) else None
    except (ValueError, TypeError, RecursionError):
        return None


def _literals(nodes: Iterable[ast.AST | None]) -> set[str]:
    found = set()
    for node in nodes:
        parts = [node, *node.elts] if isinstance(node, ast.Tuple) else [node]
        found |= {value for part in parts if (value := _literal(part)) is not None}
    return found


def _tested_inputs(name: str, tests: Iterable[str]) -> list[set[str]]:
    calls = []
    for test in tests:
        try:
            nodes = list(ast.walk(parse(test)))
        except SyntaxError:
            continue
        for node in nodes:
            if not isinstance(node, ast.Call):
                continue
            called = ast.unparse(node.func).rpartition(".")[2]
            if called == name:
                calls.append(_literals([*node.args, *(each.value for each in node.keywords)]))
            elif called == "parametrize" and len(node.args) > 1:
                calls += [_literals([case]) for case in getattr(node.args[1], "elts", [])]
    return [set(call) for call in {frozenset(call) for call in calls if call}]


def _keys_of_constant_answers(tree: ast.AST, variables: set[str]) -> tuple[set[str], int]:
    def is_constant(answer: ast.AST | None) -> bool:
        value = answer.value if isinstance(answer, ast.Return) else answer
        names = {n.id for n in ast.walk(value) if isinstance(n, ast.Name)} if value else variables
        return isinstance(value, ast.expr) and names.isdisjoint(variables)

    keys: set[str] = set()
    entries = 0
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp):
            if not is_constant(node.body[0] if isinstance(node.body, list) else node.body):
                continue
            entries += 1
            for test in ast.walk(node.test):
                if isinstance(test, ast.Compare) and isinstance(
                    test.ops[0], ast.Eq | ast.In | ast.Is
                ):
                    keys |= _literals([test.left, *test.comparators])
        elif isinstance(node, ast.match_case) and is_constant(node.body[0]):
            entries += 1
            keys |= _literals(n.value for n in ast.walk(node) if isinstance(n, ast.MatchValue))
        elif isinstance(node, ast.Dict) and is_constant(node):
            entries += len(node.keys)
            keys |= _literals(node.keys)
    return keys, entries
