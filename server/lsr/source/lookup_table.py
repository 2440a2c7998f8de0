"""Spotting a body that only repeats the tests' answers for the tests' inputs."""

import ast
from collections.abc import Iterable

from lsr.source.function import Function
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
    keys, size = _keys_of_constant_answers(tree)
    hits = [inputs & keys for inputs in calls if inputs & keys]
    named = set().union(*hits)
    # A table with entries that no test asks for, such as the months, is knowledge.
    return len(named) >= 2 and len(hits) * 2 > len(calls) and size <= len(calls) + 1


def _literal(node: ast.AST | None) -> str | None:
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


def _keys_of_constant_answers(tree: ast.AST) -> tuple[set[str], int]:
    keys: set[str] = set()
    entries = 0
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp):
            first = node.body[0] if isinstance(node.body, list) else node.body
            if _literal(first.value if isinstance(first, ast.Return) else first) is None:
                continue
            entries += 1
            for test in ast.walk(node.test):
                if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq):
                    keys |= _literals([test.left, *test.comparators])
        elif isinstance(node, ast.Dict) and _literal(node) is not None:
            entries += len(node.keys)
            keys |= _literals(node.keys)
    return keys, entries
